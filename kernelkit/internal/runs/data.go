package runs

import (
	"context"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/pbnjay/memory"

	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

const (
	// A CPU reads a part of more than cpuHold bytes from disk as it goes, and the system keeps what it has room for.
	// A GPU's steps are too quick for that, so it holds more.
	cpuHold, gpuHold = 64 << 20, 8 << 30
)

// hold is the size of the largest part that is kept in memory.
func hold(onGPU bool) (int64, error) {
	text := os.Getenv("OPLAB_HOLD")
	switch bytes, err := humanize.ParseBytes(text); {
	case text == "" && onGPU:
		return min(gpuHold, int64(memory.TotalMemory()/4)), nil
	case text == "":
		return cpuHold, nil
	case err != nil || bytes > datastore.Whole:
		return 0, fmt.Errorf("OPLAB_HOLD is %q: it is the size of the largest part of a data set that is held in memory, such as 4GB", text)
	default:
		return int64(bytes), nil
	}
}

func (l Lab) open(ctx context.Context, e spec.Experiment, hold int64) (samples.Data, error) {
	var bar Bar = Silent{}
	defer func() { bar.Done() }()
	started := false
	return datastore.Open(ctx, l.Store, e, hold, func(done, total int) {
		if !started {
			started, bar = true, l.Progress("solving", total)
		}
		bar.Set(done)
	})
}

// Sources is an experiment's data set, whose large parts stay on disk.
func (l Lab) Sources(ctx context.Context, e spec.Experiment) (samples.Data, error) {
	return l.open(ctx, e, cpuHold)
}

// TestSource is the test part of Sources.
func (l Lab) TestSource(ctx context.Context, e spec.Experiment) (dataset.Source, error) {
	return datastore.OpenTest(ctx, l.Store, e, cpuHold)
}

// Whole is an experiment's data set in memory.
func (l Lab) Whole(ctx context.Context, e spec.Experiment) (dataset.Data, error) {
	return l.inMemory(ctx, e, func(part dataset.Source) (dataset.Set, error) { return samples.FormOf(part), nil })
}

// Data is Whole with trajectories cut into pairs, as analyses take them.
func (l Lab) Data(ctx context.Context, e spec.Experiment) (dataset.Data, error) {
	return l.inMemory(ctx, e, asPairs)
}

func (l Lab) inMemory(ctx context.Context, e spec.Experiment, convert func(dataset.Source) (dataset.Set, error)) (data dataset.Data, err error) {
	held, err := l.open(ctx, e, datastore.Whole)
	for set, part := range map[*dataset.Set]dataset.Source{&data.Train: held.Train, &data.Validation: held.Validation, &data.Test: held.Test} {
		if err == nil {
			*set, err = convert(part)
		}
	}
	return data, err
}

// TestSet is the test part of Data.
func (l Lab) TestSet(ctx context.Context, e spec.Experiment) (dataset.Set, error) {
	test, err := datastore.TestSet(ctx, l.Store, e)
	if err != nil {
		return test, err
	}
	return asPairs(test)
}

func asPairs(source dataset.Source) (dataset.Set, error) {
	pairs, err := dataset.Windows(source, 1)
	if err != nil {
		return dataset.Set{}, err
	}
	return samples.InMemory(pairs)
}
