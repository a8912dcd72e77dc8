package datastore

import (
	"errors"
	"fmt"
	"maps"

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

func tensorsOf(set dataset.Set) store.Tensors {
	arrays := map[string]dataset.Array{"inputs": set.Inputs, "params": set.Params, "targets": set.Targets}
	for i, axis := range set.Axes {
		arrays[fmt.Sprint("axis", i)] = axis
	}
	maps.DeleteFunc(arrays, func(_ string, a dataset.Array) bool { return a.Len() == 0 })
	return Tensors(arrays)
}

func readSet(entry *store.Entry, part string) (dataset.Set, error) {
	arrays, err := Arrays(entry, part)
	set := dataset.Set{Inputs: arrays["inputs"], Params: arrays["params"], Targets: arrays["targets"]}
	for i := range set.Grid() {
		if axis := arrays[fmt.Sprint("axis", i)]; axis.Len() > 0 {
			set.Axes = append(set.Axes, axis)
		}
	}
	return set, err
}
