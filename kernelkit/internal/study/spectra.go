package study

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

type Spectra struct {
	// Target adds up to 1.
	Target []float64
	// Errors has a spectrum for each run, which adds up to its mean squared relative error.
	Errors [][]float64
	// Cutoffs is where each run's kept modes end along the longest side, if the set
	// is on its training grid. It is 0 for all but the built-in Fourier models.
	Cutoffs []float64

	subject Subject
}

// Subject is the runs that were measured.
func (s Spectra) Subject() Subject { return s.subject }

func MeasureSpectra(ctx context.Context, set dataset.Set, runs ...*Run) (Spectra, error) {
	if set.Check() == nil && !set.Geometry().OnOneGrid() {
		return Spectra{}, errors.New("spectra need pairs of fields on one grid, with no missing values")
	}
	predictions, err := PredictEach(ctx, set, runs)
	if err != nil {
		return Spectra{}, err
	}
	var sides []float64
	for axis := range set.Grid() {
		x := set.Coordinates(0, axis)
		sides = append(sides, x[len(x)-1]-x[0])
	}
	targets, err := analysis.RadialSpectra(set.Targets, sides...)
	if err != nil {
		return Spectra{}, err
	}
	if i := slices.IndexFunc(targets, func(energy []float64) bool { return floats.Sum(energy) == 0 }); i >= 0 {
		return Spectra{}, fmt.Errorf("the target of sample %d is zero, so it has no relative error: leave it out with Pick", i)
	}
	meanShare := func(spectra [][]float64) []float64 {
		mean := make([]float64, len(targets[0]))
		for i, energy := range spectra {
			floats.AddScaled(mean, 1/(floats.Sum(targets[i])*float64(len(targets))), energy)
		}
		return mean
	}
	s := Spectra{Target: meanShare(targets), subject: SubjectOf(runs)}
	for i, difference := range predictions {
		for at, u := range set.Targets.Values {
			difference.Values[at] -= u
		}
		spectra, err := analysis.RadialSpectra(difference, sides...)
		if err != nil {
			return Spectra{}, err
		}
		// Mode m makes m waves in the padded grid, of which the domain is a part.
		modes, padding := keptModes(runs[i].Experiment.Model)
		nodes := set.Grid()[floats.MaxIdx(sides)]
		cutoff := float64(modes*(nodes-1)) / float64(nodes+padding)
		s.Errors, s.Cutoffs = append(s.Errors, meanShare(spectra)), append(s.Cutoffs, cutoff)
	}
	return s, nil
}

// keptModes is the most modes and the padding of a built-in Fourier model, and zeros for any other.
func keptModes(model operators.Model) (modes, padding int) {
	periodic := false
	switch m := model.(type) {
	case operators.FNO:
		m = blocks.Defaults(m)
		modes, padding, periodic = m.Modes, m.Padding, m.Periodic
	case operators.SFNO:
		m = blocks.Defaults(m)
		modes, padding, periodic = m.Modes, m.Padding, m.Periodic
	case operators.SFNOEps1:
		m = blocks.Defaults(m)
		modes, padding, periodic = m.Modes, m.Padding, m.Periodic
	case operators.SFNOEps2:
		m = blocks.Defaults(m)
		modes, padding, periodic = slices.Max(m.Modes), m.Padding, m.Periodic
	}
	if periodic {
		padding = 0
	}
	return modes, padding
}
