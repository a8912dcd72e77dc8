package experiment

import (
	"context"

	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

// Data is the experiment's data set: from the store, or else generated and stored.
func (e Experiment) Data(ctx context.Context) (dataset.Data, error) { return e.Load(ctx, nil) }

// Load is Data that reports the progress of any generation.
func (e Experiment) Load(ctx context.Context, progress func(done, total int)) (data dataset.Data, err error) {
	s, err := store.Default()
	if err != nil {
		return data, err
	}
	return datastore.Load(ctx, s, e.spec(), progress)
}

// TestSet is the test part of Data. It reads no other.
func (e Experiment) TestSet(ctx context.Context) (dataset.Set, error) {
	s, err := store.Default()
	if err != nil {
		return dataset.Set{}, err
	}
	return datastore.TestSet(ctx, s, e.spec())
}

// Shard is a piece of a data set that can be made apart from the others, as on another machine.
type Shard = datastore.Shard

// Shards lists the store's entries for the experiment's data set: one for every
// 256 samples of a [WaveProblem], and a single one for any other problem.
func (e Experiment) Shards() (shards []Shard, err error) {
	s, err := store.Default()
	if err != nil {
		return nil, err
	}
	return datastore.Shards(s, e.spec())
}
