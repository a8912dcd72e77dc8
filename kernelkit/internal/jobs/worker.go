package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
)

// Worker does a sweep's tasks, and finds their results.
type Worker struct{ runs.Reporter }

func (w Worker) Do(ctx context.Context, s store.Store, task sweep.Task) error {
	about := task.Work.(work)
	if task.Stage == sweep.Data {
		shards, err := datastore.Shards(s, about.experiment)
		for _, shard := range shards {
			if shard.ID == task.ID {
				return shard.Make(ctx)
			}
		}
		return errors.Join(err, fmt.Errorf("the problem has no shard %s", task.ID))
	}
	run, err := runs.Lab{Store: s, Reporter: w.Reporter}.Train(ctx, about.experiment)
	if err == nil && task.Stage == sweep.Landscape {
		_, err = study.Landscape(ctx, run, about.plane)
	}
	return err
}

func (Worker) Look(s store.Store, task sweep.Task) (stored sweep.Stored, err error) {
	var entries []*store.Entry
	switch task.Stage {
	case sweep.Data:
		entries, err = lookAt(s, store.Key{Kind: store.Dataset, ID: task.ID})
	case sweep.Run:
		entries, stored.Detail, err = lookAtRun(s, task)
	default:
		entries, stored.Detail, err = lookAtLandscape(s, task)
	}
	if err == nil && entries[len(entries)-1].Finished() {
		stored.Done, stored.Entries = true, entries
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, runs.ErrNotTrained) {
		err = nil
	}
	return stored, err
}

func lookAt(s store.Store, key store.Key) ([]*store.Entry, error) {
	entry, err := s.GetFresh(key)
	return []*store.Entry{entry}, err
}

func lookAtRun(s store.Store, task sweep.Task) ([]*store.Entry, string, error) {
	var info runs.Info
	entries, err := lookAt(s, store.Key{Kind: store.Run, ID: task.ID})
	if err == nil {
		err = entries[0].DecodeInfo(&info)
	}
	switch {
	case err != nil:
		return nil, "", err
	case info.TestError != nil:
		return entries, fmt.Sprintf("test error %.2e", *info.TestError), nil
	}
	return entries, fmt.Sprintf("saved at step %d of %d", info.Steps, task.Work.(work).experiment.Recipe.Steps()), nil
}

func lookAtLandscape(s store.Store, task sweep.Task) ([]*store.Entry, string, error) {
	if _, err := s.GetFresh(task.Needs[0]); err != nil {
		return nil, "", err
	}
	run, err := runs.Lab{Store: s, Reporter: runs.Silent{}}.Stored(task.Work.(work).experiment)
	if err != nil {
		return nil, "", err
	}
	return study.LookAtLandscape(run, task.Work.(work).plane)
}
