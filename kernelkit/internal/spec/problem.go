package spec

import (
	"context"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators/dataset"
)

// Problem is described in package experiment.
type Problem interface {
	// Generate makes the same samples whenever the settings are the same. It may report its progress.
	Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error)
	// Labels names the quantities, for figures.
	Labels() Labels
}

// Solved is described in package experiment.
type Solved interface {
	Problem
	// SolverError is the mean relative L2 distance of some test targets from a
	// far more accurate solution. A network's error means little below it.
	SolverError(ctx context.Context) (float64, error)
}

// Meshed is described in package experiment.
type Meshed interface {
	Problem
	// WithNodes is the problem with so many nodes along each axis. Its draws are the same functions.
	WithNodes(nodes int) Problem
}

// Labels is described in package experiment.
type Labels struct {
	Axes, Inputs, Params, Targets []string
	// Downwards draws the first axis of a 2D grid from the top, as depth is.
	Downwards bool
	// TargetAxes are those of targets on a grid of their own, or at points of their own.
	TargetAxes []string
}

// Sizes is described in package experiment.
type Sizes struct {
	Train, Validation, Test int
}

// SizesOf is a problem's first setting of type Sizes with its name, or zeros if it has none.
func SizesOf(p Problem) (Sizes, string) {
	for _, field := range setting.Fields(p) {
		if sizes, is := field.Value.(Sizes); is {
			return sizes, field.Name
		}
	}
	return Sizes{}, ""
}
