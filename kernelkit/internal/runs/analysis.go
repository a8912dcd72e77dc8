package runs

import (
	"cmp"
	"context"
	"errors"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

// analysisKey is all that an analysis of a run depends on.
type analysisKey struct {
	Run string
	// Weights is the stored file's checksum, which tells a run from its retraining, or a hash of weights that were changed since.
	Weights string
	// Problem is the id of the data, as a run's Experiment can be changed too.
	Problem  string
	Settings any
}

func init() { setting.Name(analysisKey{}, "runs.analysisKey") }

// Analysis places a plain value in the store, under the run's weights as they are now and the
// analysis's settings: a struct with a stored name and a Revision. The value is in one file of tensors.
func Analysis[T any](r *Run, settings any, label, file string) (kept store.Kept[T], err error) {
	if r == nil || r.loaded == nil {
		return kept, ErrNoRun
	}
	changed, err := r.Changed()
	if err != nil {
		return kept, err
	}
	if label += " of run " + r.ID; changed != "" {
		label = "changed weights: " + label
	}
	problem, err := store.NewKey(store.Dataset, r.Experiment.Problem)
	if err != nil {
		return kept, err
	}
	key, err := store.NewKey(store.Analysis, analysisKey{r.ID, cmp.Or(changed, r.entry.Files[weightsFile].CRC32), problem.ID, settings})
	return store.Kept[T]{Key: key, Label: label, File: file, Waiting: func(holder string) {
		r.Lab.Say("Waiting for %s, which is measuring the %s.", holder, label)
	}}, err
}

// Analyse gives such a value, and computes it if the store lacks it.
func Analyse[T any](ctx context.Context, r *Run, settings any, label, file string, compute func() (T, error)) (value T, err error) {
	kept, err := Analysis[T](r, settings, label, file)
	if err != nil {
		return value, err
	}
	return kept.Get(ctx, r.Lab.Store, func(value *T, _ func() error) (err error) {
		before, _ := r.Changed()
		if *value, err = compute(); err != nil {
			return err
		}
		if after, err := r.Changed(); err != nil || after != before {
			return cmp.Or(err, errors.New("the analysis changed the weights of the run's network: put them back before it returns, or work on a copy from fit.Restore"))
		}
		return nil
	})
}
