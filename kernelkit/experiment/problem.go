package experiment

import (
	"context"
	"fmt"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

// Problem is a plain struct of settings that makes a data set.
type Problem interface {
	// Generate makes the same samples whenever the settings are the same. It may report its progress.
	Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error)
	// Labels names the quantities, for figures.
	Labels() Labels
}

// Solved is a problem that knows how accurate its targets are.
type Solved interface {
	Problem
	// SolverError is the mean relative L2 distance of some test targets from a
	// far more accurate solution. A network's error means little below it.
	SolverError(ctx context.Context) (float64, error)
}

// Fractional is a problem in time alone, whose targets solve a linear fractional equation.
type Fractional interface {
	Problem
	// Equation is D u = μu + gain·input for one sample's params: α, or α and σ.
	Equation(params []float64) (e fractional.Equation, gain float64)
	// Sample solves test forcing number draw, counted from 0, for each list of
	// params. They need not be in the data set. A fixed forcing is every draw.
	Sample(ctx context.Context, draw int, params ...[]float64) (dataset.Set, error)
	// VariesForcing is false when every sample has the same input function.
	VariesForcing() bool
}

// Meshed is a problem that can be posed on finer and coarser meshes.
type Meshed interface {
	Problem
	// WithNodes is the problem with so many nodes along each axis. Its draws are the same functions.
	WithNodes(nodes int) Problem
}

// Labels names the axes of the grid, and the channels of each array, with their units.
type Labels struct {
	Axes, Inputs, Params, Targets []string
	// Downwards draws the first axis of a 2D grid from the top, as depth is.
	Downwards bool
}

// Sizes counts the draws in each part of a data set.
type Sizes struct {
	Train, Validation, Test int
}

func (s Sizes) total() int { return s.Train + s.Validation + s.Test }

// generate calls part for each of the three, with a random stream that no other part or seed shares.
func (s Sizes) generate(seed uint64, part func(count int, stream uint64) (dataset.Set, error)) (data dataset.Data, err error) {
	if min(s.Train, s.Validation, s.Test) < 1 {
		return data, fmt.Errorf("the sizes are %+v: each part needs 1 or more", s)
	}
	for i, set := range []*dataset.Set{&data.Train, &data.Validation, &data.Test} {
		if *set, err = part([]int{s.Train, s.Validation, s.Test}[i], 3*seed+uint64(i)); err != nil {
			return dataset.Data{}, err
		}
	}
	return data, nil
}

// testStream is the random stream that generate gives to the test part.
func testStream(seed uint64) uint64 { return 3*seed + 2 }
