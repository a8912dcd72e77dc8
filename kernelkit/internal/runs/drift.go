package runs

import (
	"context"
	"errors"
	"math"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// Drift is the mean relative L2 error of rollouts after 1, 2, … steps, and that of persistence, which repeats
// the last state that was given. Errors end at the step before any rollout blows up.
type Drift struct {
	Errors      []float64 `json:"errors"`
	Persistence []float64 `json:"persistence"`
}

// DriftSum gathers a Drift, some trajectories at a time.
type DriftSum struct{ errors, persistence []Tally }

// Add compares predictions with the truth, both [samples, steps, grid…, channels], for trajectories that began with the set's States.
func (d *DriftSum) Add(start dataset.Set, history int, predicted dataset.Array, truth func(sample, step int) dataset.Array) {
	if steps := predicted.Shape[1]; d.errors == nil {
		d.errors, d.persistence = make([]Tally, steps), make([]Tally, steps)
	}
	for sample := range predicted.Len() {
		for step := range d.errors {
			d.errors[step].Add(predicted.At(sample, step), truth(sample, step))
			d.persistence[step].addKnown(start.States.At(sample, history-1), truth(sample, step))
		}
	}
}

// Drift is the mean so far.
func (d *DriftSum) Drift() Drift {
	means := func(steps []Tally) []float64 {
		each := []float64{}
		for _, t := range steps {
			if mean := t.Mean(); !math.IsNaN(mean) && !math.IsInf(mean, 0) {
				each = append(each, mean)
				continue
			}
			break
		}
		return each
	}
	return Drift{means(d.errors), means(d.persistence)}
}

// DriftOn rolls each trajectory out from its first states to its end.
func DriftOn(ctx context.Context, network *fit.Network, source dataset.Source) (Drift, error) {
	var sum DriftSum
	history := network.History()
	err := dataset.Walk(source, func(_ int, chunk dataset.Set) error {
		predicted, err := network.Rollout(ctx, chunk, source.Geometry().Times-history)
		if err != nil && !errors.Is(err, fit.ErrBlownUp) && !errors.Is(err, fit.ErrUnconverged) {
			return err
		}
		sum.Add(chunk, history, predicted, func(sample, step int) dataset.Array { return chunk.States.At(sample, history+step) })
		return nil
	})
	return sum.Drift(), err
}
