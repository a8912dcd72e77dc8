// Package datastore keeps data sets in a store, whole or in shards.
package datastore

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

// Load is an experiment's data set: from the store, or else generated and stored. Progress may be nil.
func Load(ctx context.Context, s store.Store, e spec.Experiment, progress func(done, total int)) (data dataset.Data, err error) {
	if err := cmp.Or(e.CheckProblem(), problems.CheckRoom(e.Problem)); err != nil {
		return data, err
	}
	if progress == nil {
		progress = func(_, _ int) {}
	}
	if p, ok := problems.Shard(e.Problem); ok {
		return shards{s, e.Name, p}.load(ctx, progress)
	}
	entry, err := stored(ctx, s, e, progress)
	for name, set := range partsOf(&data) {
		if err == nil {
			*set, err = readSet(entry, name)
		}
	}
	return data, err
}

// TestSet is the test part of Load. It reads no other.
func TestSet(ctx context.Context, s store.Store, e spec.Experiment) (dataset.Set, error) {
	if err := cmp.Or(e.CheckProblem(), problems.CheckRoom(e.Problem)); err != nil {
		return dataset.Set{}, err
	}
	if p, ok := problems.Shard(e.Problem); ok {
		return shards{s, e.Name, p}.join(ctx, spec.TestStream(p.Seed), p.Sizes.Test, func(int, bool) {})
	}
	entry, err := stored(ctx, s, e, func(_, _ int) {})
	if err != nil {
		return dataset.Set{}, err
	}
	return readSet(entry, "test")
}

func partsOf(data *dataset.Data) map[string]*dataset.Set {
	return map[string]*dataset.Set{"train": &data.Train, "validation": &data.Validation, "test": &data.Test}
}

func stored(ctx context.Context, s store.Store, e spec.Experiment, progress func(done, total int)) (*store.Entry, error) {
	key, err := store.NewKey(store.Dataset, e.Problem)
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
				return commit, fmt.Errorf("the %s part of %s: %w", name, setting.TypeName(e.Problem), err)
			}
			commit.Files[name] = tensorsOf(*set)
		}
		return commit, nil
	})
}
