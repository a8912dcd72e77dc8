package samples

import (
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

func blank(values []float32) {
	for i := range values {
		values[i] = float32(math.NaN())
	}
}

// Labelled hides the targets of all but the first samples, and of none for a count of 0.
func Labelled(source dataset.Source, count int) (dataset.Source, error) {
	form := FormOf(source)
	switch {
	case count == 0:
		return source, nil
	case count > form.Targets.Len():
		return nil, fmt.Errorf("%d samples are to keep their targets, but the training set has %d pairs", count, form.Targets.Len())
	}
	form.Missing = true
	far, is := source.(Far)
	if !is {
		form.Targets.Values = slices.Clone(form.Targets.Values)
		blank(form.Targets.Values[count*Size(form.Targets.Shape[1:]):])
		return form, nil
	}
	return Far{form, func(name string, sample, offset int, into []float32) error {
		if name == Targets && sample >= count {
			blank(into)
			return nil
		}
		return far.Read(name, sample, offset, into)
	}}, nil
}

// WithUnlabelled is f followed by samples of the same form that have no targets.
func (f Far) WithUnlabelled(more Far) Far {
	form := f.resized(f.Len() + more.Len())
	form.Missing = true
	return Far{form, func(name string, sample, offset int, into []float32) error {
		switch {
		case sample < f.Len():
			return f.Read(name, sample, offset, into)
		case name == Targets:
			blank(into)
			return nil
		}
		return more.Read(name, sample-f.Len(), offset, into)
	}}
}
