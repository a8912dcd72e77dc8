package datastore

import (
	"errors"
	"fmt"
	"io"

	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

// Tensors gives named arrays as a file of the store.
func Tensors(arrays map[string]dataset.Array) store.Tensors {
	tensors := store.Tensors{}
	for name, a := range arrays {
		tensors[name] = store.Tensor{Shape: a.Shape, Data: a.Values}
	}
	return tensors
}

// Arrays reads such a file.
func Arrays(entry *store.Entry, file string) (map[string]dataset.Array, error) {
	tensors, err := entry.Read(file)
	arrays := map[string]dataset.Array{}
	for name := range tensors {
		values, shape, fault := store.Values[float32](tensors, name)
		arrays[name], err = dataset.Array{Shape: shape, Values: values}, errors.Join(err, fault)
	}
	return arrays, err
}

// A set's other fields are small tensors beside its arrays, where they are set.
const targetGridName, missingName = "target_grid", "missing"

// tensorsOf streams a source that is not in memory. Alive is asked as it goes, and ends it with an error.
func tensorsOf(source dataset.Source, alive func() error) store.Tensors {
	form := samples.FormOf(source)
	parts := samples.Parts(&form)
	if form.TargetGrid != nil {
		grid := dataset.Zeros(len(form.TargetGrid))
		for axis, n := range form.TargetGrid {
			grid.Values[axis] = float32(n)
		}
		parts = append(parts, samples.Part{Name: targetGridName, Array: &grid})
	}
	if form.Missing {
		parts = append(parts, samples.Part{Name: missingName, Array: new(dataset.NewArray([]float64{1}))})
	}
	tensors := store.Tensors{}
	for _, p := range parts {
		switch _, far := source.(samples.Far); {
		case p.Len() == 0:
		case far:
			tensors[p.Name] = store.Tensor{Shape: p.Shape, Data: store.Stream(func(w io.Writer) error {
				return samples.Each(source, p, func(values []float32) error {
					_, err := w.Write(samples.Bytes(values))
					return errors.Join(err, alive())
				})
			})}
		default:
			tensors[p.Name] = store.Tensor{Shape: p.Shape, Data: p.Values}
		}
	}
	return tensors
}

func setOf(arrays map[string]dataset.Array) (set dataset.Set) {
	for arrays[fmt.Sprint("axis", len(set.Axes))].Len() > 0 {
		set.Axes = append(set.Axes, dataset.Array{})
	}
	for _, p := range samples.Parts(&set) {
		*p.Array = arrays[p.Name]
	}
	for _, n := range arrays[targetGridName].Values {
		set.TargetGrid = append(set.TargetGrid, int(n))
	}
	set.Missing = arrays[missingName].Len() > 0
	return set
}

func readSet(entry *store.Entry, part string) (dataset.Set, error) {
	arrays, err := Arrays(entry, part)
	return setOf(arrays), err
}

// openSet leaves on disk the arrays that have a row for each sample.
func openSet(entry *store.Entry, part string) (samples.Far, error) {
	file, err := entry.Open(part)
	if err != nil {
		return samples.Far{}, err
	}
	shapes, arrays := file.Shapes(), map[string]dataset.Array{}
	for name, shape := range shapes {
		arrays[name] = dataset.Array{Shape: shape}
	}
	own := map[string]bool{}
	for _, p := range samples.Parts(new(setOf(arrays))) {
		own[p.Name] = p.Own
	}
	for name, shape := range shapes {
		if !own[name] {
			arrays[name] = dataset.Zeros(shape...)
			err = errors.Join(err, file.ReadAt(name, samples.Bytes(arrays[name].Values), 0))
		}
	}
	return samples.Far{Form: setOf(arrays), Read: func(name string, sample, offset int, into []float32) error {
		return file.ReadAt(name, samples.Bytes(into), 4*int64(sample*samples.Size(shapes[name][1:])+offset))
	}}, err
}
