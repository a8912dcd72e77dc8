package experiment

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

// Data is the experiment's data set: from the store, or else generated and stored.
func (e Experiment) Data(ctx context.Context) (dataset.Data, error) { return e.Load(ctx, nil) }

// Load is Data that reports the progress of any generation.
func (e Experiment) Load(ctx context.Context, progress func(done, total int)) (data dataset.Data, err error) {
	if p, ok := e.Problem.(sharded); ok && e.fault == nil {
		return loadSharded(ctx, e.Name, p, progress)
	}
	entry, err := e.stored(ctx, progress)
	for name, set := range partsOf(&data) {
		if err == nil {
			*set, err = readSet(entry, name)
		}
	}
	return data, err
}

// TestSet is the test part of Data. It reads no other.
func (e Experiment) TestSet(ctx context.Context) (dataset.Set, error) {
	if p, ok := e.Problem.(sharded); ok && e.fault == nil {
		_, sizes, seed := p.split()
		return joinShards(ctx, e.Name, p, testStream(seed), sizes.Test, func(int) {})
	}
	entry, err := e.stored(ctx, nil)
	if err != nil {
		return dataset.Set{}, err
	}
	return readSet(entry, "test")
}

func partsOf(data *dataset.Data) map[string]*dataset.Set {
	return map[string]*dataset.Set{"train": &data.Train, "validation": &data.Validation, "test": &data.Test}
}

func (e Experiment) stored(ctx context.Context, progress func(done, total int)) (*store.Entry, error) {
	if e.Problem == nil || e.fault != nil {
		return nil, e.Check()
	}
	if progress == nil {
		progress = func(_, _ int) {}
	}
	key, err := store.NewKey(store.Dataset, e.Problem)
	if err != nil {
		return nil, err
	}
	s, err := store.Default()
	if err != nil {
		return nil, err
	}
	return s.GetOrCompute(ctx, key, nil, func(ctx context.Context) (store.Commit, error) {
		data, err := e.Problem.Generate(ctx, progress)
		if err != nil {
			return store.Commit{}, err
		}
		commit := store.Commit{Files: map[string]store.Tensors{},
			Label: strings.TrimSpace(fmt.Sprintf("%s %d samples on %v", e.Name, data.Train.Len(), data.Train.Grid()))}
		for name, set := range partsOf(&data) {
			if err := set.Check(); err != nil {
				return commit, fmt.Errorf("the %s part of %T: %w", name, e.Problem, err)
			}
			commit.Files[name] = tensorsOf(*set)
		}
		return commit, nil
	})
}

func tensorsOf(set dataset.Set) store.Tensors {
	arrays := map[string]dataset.Array{"inputs": set.Inputs, "params": set.Params, "targets": set.Targets}
	for i, axis := range set.Axes {
		arrays[fmt.Sprint("axis", i)] = axis
	}
	tensors := store.Tensors{}
	for name, a := range arrays {
		if a.Len() > 0 {
			tensors[name] = store.Tensor{Shape: a.Shape, Data: a.Values}
		}
	}
	return tensors
}

func readSet(entry *store.Entry, part string) (set dataset.Set, err error) {
	tensors, err := entry.Read(part)
	if err != nil {
		return set, err
	}
	array := func(name string) (a dataset.Array) {
		if _, present := tensors[name]; present {
			var fault error
			a.Values, a.Shape, fault = store.Values[float32](tensors, name)
			err = errors.Join(err, fault)
		}
		return a
	}
	set = dataset.Set{Inputs: array("inputs"), Params: array("params"), Targets: array("targets")}
	for i := range set.Grid() {
		if axis := array(fmt.Sprint("axis", i)); axis.Len() > 0 {
			set.Axes = append(set.Axes, axis)
		}
	}
	return set, err
}
