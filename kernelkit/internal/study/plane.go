package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/analysis"
)

// Plane is described in package lab.
type Plane struct {
	// Random takes two filter-normalised random directions instead, as
	// [analysis.FilterDirection] makes them. The run then needs no snapshots.
	Random bool
	// Seed draws the random directions.
	Seed uint64
	// A and B are the grid's coordinates, rising. Nil is an even grid with a node at 0,
	// which holds the path with a margin, or for random directions runs from −1 to 1.
	// For a wave experiment at the paper preset it has the authors' spacing of 2.5,
	// and covers their region, [−90, 20] × [−50, 50], as well as the path.
	A, B []float64
	// Points is the number of nodes along an axis that is nil, 5 or more. Zero is
	// 7 at smoke, 21 at quick, 25 at long and 41 at paper, by the run's preset.
	Points int
	// Samples is how many of the first samples the error is the mean of, or all if
	// there are fewer. Zero is 4 at smoke, 32 at quick, 64 at long, and all at paper.
	Samples int
	// Test takes the samples from the test set, not the training set.
	Test bool
}

// planeSizes are the defaults by preset. No Samples means all.
var planeSizes = map[spec.Preset]Plane{
	spec.Smoke: {Points: 7, Samples: 4},
	spec.Quick: {Points: 21, Samples: 32},
	spec.Long:  {Points: 25, Samples: 64},
	spec.Paper: {Points: 41},
}

const (
	mostPoints = 1001
	// pathMargin is the width of a default grid, in widths of the path.
	pathMargin     = 1.5
	authorsSpacing = 2.5
)

// CheckPlane refuses faulty settings.
func CheckPlane(p Plane) error {
	switch {
	case p.Points != 0 && (p.Points < 5 || p.Points > mostPoints):
		return fmt.Errorf("the plane has %d Points: it needs 5 to %d, or 0 for the preset's", p.Points, mostPoints)
	case p.Samples < 0:
		return fmt.Errorf("the plane has %d Samples: it needs 1 or more, or 0 for the preset's", p.Samples)
	case p.Seed != 0 && !p.Random:
		return errors.New("the plane has a Seed, which only random directions use: set Random too")
	}
	return nil
}

// Resolve spells out the grid and the samples, so that equal surfaces have equal keys.
func Resolve(p Plane, e spec.Experiment, path analysis.Path) (Plane, error) {
	sizes := planeSizes[cmp.Or(e.Preset, spec.Quick)]
	points := cmp.Or(p.Points, sizes.Points)
	var axes [2][]float64
	switch _, wave := e.Problem.(problems.WaveProblem); {
	case p.Random:
		axes[0] = Multiples(1/float64(points/2), -(points / 2), points)
		axes[1] = axes[0]
	case wave && e.Preset == spec.Paper && p.Points == 0:
		axes = authorsGrid(path)
	default:
		axes = gridAround(path, points)
	}
	for i, given := range [][]float64{p.A, p.B} {
		if given != nil {
			axes[i] = given
		}
	}
	p.A, p.B, p.Points, p.Samples = slices.Clone(axes[0]), slices.Clone(axes[1]), 0, cmp.Or(p.Samples, sizes.Samples)
	if err := (analysis.Surface{A: p.A, B: p.B}).Check(); err != nil {
		return p, fmt.Errorf("the plane: %w", err)
	}
	return p, nil
}

// gridAround is a square centred on the path.
func gridAround(path analysis.Path, points int) (axes [2][]float64) {
	width := 0.0
	for _, along := range path.Coordinates[:2] {
		width = max(width, floats.Max(along)-floats.Min(along))
	}
	spacing := pathMargin * width / float64(points-1)
	for k, along := range path.Coordinates[:2] {
		middle := (floats.Max(along) + floats.Min(along)) / 2
		axes[k] = Multiples(spacing, int(math.Round(middle/spacing-float64(points-1)/2)), points)
	}
	return axes
}

func authorsGrid(path analysis.Path) (axes [2][]float64) {
	for k, region := range [2][2]float64{{-90, 20}, {-50, 50}} {
		first := math.Floor(min(region[0], floats.Min(path.Coordinates[k])) / authorsSpacing)
		last := math.Ceil(max(region[1], floats.Max(path.Coordinates[k])) / authorsSpacing)
		axes[k] = Multiples(authorsSpacing, int(first), int(last-first)+1)
	}
	return axes
}

// Multiples lists count multiples of a spacing, from number first on.
func Multiples(spacing float64, first, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = float64(first+i) * spacing
	}
	return values
}
