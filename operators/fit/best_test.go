package fit_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// Training takes a weight from 1 to 3, in steps of about 0.05, and validation wants 1.5.
func TestTheBestWeightsAreKeptThroughAnyStop(t *testing.T) {
	one := dataset.NewArray([]float64{1, 1}, 1, 2, 1)
	train, validation := dataset.Set{Inputs: one, Targets: dataset.NewArray([]float64{3, 3}, 1, 2, 1)}, dataset.Set{Inputs: one, Targets: dataset.NewArray([]float64{1.5, 1.5}, 1, 2, 1)}
	run := func(options fit.Options, stop int) (end fit.Checkpoint) {
		_, trainer := start(t, itself, fit.Recipe{{Optimizer: optim.Adam{}, Schedule: optim.Constant{}, Rate: 0.05, Steps: 80}}, train, 0)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		options.Save = func(c fit.Checkpoint) error { end = c; return nil }
		options.Watch = func(step, _ int, _ []fit.Point) error {
			if step == stop {
				cancel()
			}
			return nil
		}
		if c, err := trainer.Run(ctx, validation, options); !errors.Is(err, context.Canceled) {
			return must(c, err)
		}
		return end
	}
	for steps, options := range map[int]fit.Options{80: {KeepBest: true}, 16: {Patience: 3}} {
		want := run(options, -1)
		if w := float64(want.Weights["w"].Values[0]); want.Step != steps || want.History[fit.Best(want.History)].Step != 10 || math.Abs(w-1.5) > 1e-3 {
			t.Errorf("%+v ends at step %d with the weight %g", options, want.Step, w)
		}
		for _, stop := range []int{0, 7, 10, 13, steps} {
			resumed := options
			resumed.From = new(run(options, stop))
			if got := run(resumed, -1); got.Step != want.Step || !slices.Equal(got.Weights["w"].Values, want.Weights["w"].Values) || !slices.Equal(got.History, want.History) {
				t.Errorf("%+v, stopped at %d, ends with %+v", options, stop, got)
			}
		}
	}
}
