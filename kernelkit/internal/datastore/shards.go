package datastore

import (
	"cmp"
	"context"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

const (
	// shardSize is the number of samples in each stored piece of a sharded problem.
	shardSize  = 256
	mostShards = 100_000
)

// shard is the key of one stored piece.
type shard struct {
	Problem      spec.Problem
	Stream       uint64
	First, Count int
}

func init() { setting.Name(shard{}, "experiment.shard") }

// shards are those of one problem, with a name for their labels.
type shards struct {
	store store.Store
	name  string
	problems.Sharded
}

// load reports progress from the first sample that it has to solve.
func (s shards) load(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	done, solving := 0, false
	return spec.Generate(s.Sizes, s.Seed, func(count int, stream uint64) (dataset.Set, error) {
		defer func() { done += count }()
		return s.join(ctx, stream, count, func(samples int, solved bool) {
			if solving = solving || solved; solving {
				progress(done+min(samples, count), spec.Total(s.Sizes))
			}
		})
	})
}

// join gives the first count samples of a stream, making the shards that the store lacks.
func (s shards) join(ctx context.Context, stream uint64, count int, reached func(samples int, solved bool)) (set dataset.Set, err error) {
	if count < 1 {
		return set, fmt.Errorf("a part of the data set has %d samples: it needs 1 or more", count)
	}
	for first := 0; first < count; first += shardSize {
		solved := first
		entry, err := s.stored(ctx, stream, first, func(samples int) { solved += samples; reached(solved, true) })
		if err != nil {
			return set, err
		}
		piece, err := readSet(entry, "samples")
		if err != nil {
			return set, err
		}
		if first == 0 {
			room := func(a dataset.Array) dataset.Array { return dataset.Zeros(append([]int{count}, a.Shape[1:]...)...) }
			set = dataset.Set{Inputs: room(piece.Inputs), Targets: room(piece.Targets), Axes: piece.Axes}
		}
		copy(set.Inputs.Values[first*len(piece.Inputs.At(0).Values):], piece.Inputs.Values)
		copy(set.Targets.Values[first*len(piece.Targets.At(0).Values):], piece.Targets.Values)
		reached(first+shardSize, false)
	}
	return set, nil
}

func (s shards) key(stream uint64, first int) (store.Key, error) {
	return store.NewKey(store.Dataset, shard{s.Unsized, stream, first, shardSize})
}

func (s shards) stored(ctx context.Context, stream uint64, first int, solved func(samples int)) (*store.Entry, error) {
	key, err := s.key(stream, first)
	if err != nil {
		return nil, err
	}
	return s.store.GetOrCompute(ctx, key, nil, func(ctx context.Context) (store.Commit, error) {
		piece, err := s.Draws(ctx, stream, first, shardSize, solved)
		return store.Commit{Files: map[string]store.Tensors{"samples": tensorsOf(piece, nil)},
			Label: fmt.Sprintf("%s stream %d from sample %d", s.name, stream, first)}, err
	})
}

// Shard is described in package experiment.
type Shard struct {
	// ID names the shard in the store.
	ID string
	// Draws is how many of the problem's [Sizes] it holds, and 0 if the problem has none.
	Draws int
	// Make generates and stores the shard, unless the store has it.
	Make func(context.Context) error
}

// Shards lists the entries of an experiment's data set.
func Shards(in store.Store, e spec.Experiment) (list []Shard, err error) {
	if err := e.CheckProblem(); err != nil {
		return nil, err
	}
	sizes, _ := spec.SizesOf(e.Problem)
	p, ok := problems.Shard(e.Problem)
	if !ok {
		key, err := store.NewKey(store.Dataset, e.Problem)
		return []Shard{{key.ID, spec.Total(sizes), func(ctx context.Context) error {
			_, err := stored(ctx, in, e, func(_, _ int) {})
			return err
		}}}, cmp.Or(err, problems.CheckRoom(e.Problem))
	}
	if max(sizes.Train, sizes.Validation, sizes.Test) > mostShards*shardSize {
		return nil, cmp.Or(problems.CheckRoom(e.Problem), fmt.Errorf("the sizes are %+v, and the limit is %d", sizes, mostShards*shardSize))
	}
	s := shards{in, e.Name, p}
	_, err = spec.Generate(sizes, p.Seed, func(count int, stream uint64) (none dataset.Set, err error) {
		for first := 0; first < count && err == nil; first += shardSize {
			var key store.Key
			key, err = s.key(stream, first)
			list = append(list, Shard{key.ID, shardSize, func(ctx context.Context) error {
				_, err := s.stored(ctx, stream, first, func(int) {})
				return err
			}})
		}
		return none, err
	})
	return list, err
}
