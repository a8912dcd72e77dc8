// Package datastore keeps data sets in a store, whole or in shards.
package datastore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

// Whole is the hold with which every part is in memory, or else refused.
const Whole = math.MaxInt64

// Open is an experiment's data set: from the store, or else generated and stored. A part of
// more than hold bytes stays on disk, unless it is in shards. Progress may be nil.
func Open(ctx context.Context, s store.Store, e spec.Experiment, hold int64, progress func(done, total int)) (data samples.Data, err error) {
	if data, err = open(ctx, s, e, hold, progress); err == nil {
		data.Train, err = samples.Labelled(data.Train, e.Labelled)
	}
	return data, err
}

func open(ctx context.Context, s store.Store, e spec.Experiment, hold int64, progress func(done, total int)) (data samples.Data, err error) {
	if err := cmp.Or(e.CheckProblem(), problems.CheckRoom(e.Problem)); err != nil {
		return data, err
	}
	if progress == nil {
		progress = func(_, _ int) {}
	}
	if p, ok := problems.Shard(e.Problem); ok {
		if err := checkHistory(e, dataset.Set{}); err != nil {
			return data, err
		}
		held, err := shards{s, e.Name, p}.load(ctx, progress)
		return samples.Held(held), err
	}
	entry, err := stored(ctx, s, e, progress)
	for name, source := range partsOf(&data) {
		if err == nil {
			*source, err = openPart(entry, e, name, hold)
		}
	}
	return data, err
}

// Load is Open with everything in memory.
func Load(ctx context.Context, s store.Store, e spec.Experiment, progress func(done, total int)) (dataset.Data, error) {
	data, err := Open(ctx, s, e, Whole, progress)
	if err != nil {
		return dataset.Data{}, err
	}
	return dataset.Data{Train: samples.FormOf(data.Train), Validation: samples.FormOf(data.Validation), Test: samples.FormOf(data.Test)}, nil
}

// OpenTest is the test part of Open. It reads no other.
func OpenTest(ctx context.Context, s store.Store, e spec.Experiment, hold int64) (dataset.Source, error) {
	if err := cmp.Or(e.CheckProblem(), problems.CheckRoom(e.Problem)); err != nil {
		return nil, err
	}
	if p, ok := problems.Shard(e.Problem); ok {
		return shards{s, e.Name, p}.join(ctx, spec.TestStream(p.Seed), p.Sizes.Test, func(int, bool) {})
	}
	entry, err := stored(ctx, s, e, func(_, _ int) {})
	if err != nil {
		return nil, err
	}
	return openPart(entry, e, "test", hold)
}

// TestSet is the test part of Load.
func TestSet(ctx context.Context, s store.Store, e spec.Experiment) (dataset.Set, error) {
	test, err := OpenTest(ctx, s, e, Whole)
	if err != nil {
		return dataset.Set{}, err
	}
	return samples.FormOf(test), nil
}

// TestSample is the first sample of TestSet, which shows the form of all.
func TestSample(ctx context.Context, s store.Store, e spec.Experiment) (dataset.Set, error) {
	test, err := OpenTest(ctx, s, e, 0)
	if err != nil {
		return dataset.Set{}, err
	}
	return test.Batch(0)
}

func openPart(entry *store.Entry, e spec.Experiment, name string, hold int64) (dataset.Source, error) {
	size := entry.Files[name].Size
	if size > hold {
		far, err := openSet(entry, name)
		far.Form.History = e.History
		return far, cmp.Or(err, checkHistory(e, far.Form))
	}
	if err := spec.CheckRoom(float64(size) / 4); err != nil {
		return nil, fmt.Errorf("the %s part is wanted in memory, but %w", name, err)
	}
	set, err := readSet(entry, name)
	set.History = e.History
	return set, cmp.Or(err, checkHistory(e, set))
}

func checkHistory(e spec.Experiment, set dataset.Set) error {
	if e.History > 1 && set.States.Len() == 0 {
		return fmt.Errorf("the history is %d states, but the data are pairs: it is for trajectories", e.History)
	}
	return nil
}

func partsOf(data *samples.Data) map[string]*dataset.Source {
	return map[string]*dataset.Source{"train": &data.Train, "validation": &data.Validation, "test": &data.Test}
}

func stored(ctx context.Context, s store.Store, e spec.Experiment, progress func(done, total int)) (*store.Entry, error) {
	key, err := store.NewKey(store.Dataset, e.Problem)
	if err != nil {
		return nil, err
	}
	return s.GetOrCompute(ctx, key, nil, func(ctx context.Context) (store.Commit, error) {
		data, err := generate(ctx, e.Problem, progress)
		if err != nil {
			return store.Commit{}, err
		}
		g := data.Train.Geometry()
		commit := store.Commit{Files: map[string]store.Tensors{},
			Label: strings.TrimSpace(fmt.Sprintf("%s %d samples on %v", e.Name, data.Train.Len(), g.OutputGrid()))}
		for name, source := range partsOf(&data) {
			commit.Files[name] = tensorsOf(*source, ctx.Err)
		}
		return commit, nil
	})
}

// generate leaves a user's files where they are, as they were checked when they were read.
func generate(ctx context.Context, p spec.Problem, progress func(done, total int)) (samples.Data, error) {
	if given, has := datafiles.Given(p); has {
		return given, nil
	}
	held, err := p.Generate(ctx, progress)
	data := samples.Held(held)
	for name, source := range partsOf(&data) {
		if set := samples.FormOf(*source); err == nil {
			if err = set.Check(); set.History > 1 {
				err = fmt.Errorf("it has a History of %d: give that to the experiment, so that runs of any history share the data", set.History)
			}
			if err != nil {
				err = fmt.Errorf("the %s part of %s: %w", name, setting.TypeName(p), err)
			}
		}
	}
	return data, err
}
