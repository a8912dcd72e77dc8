package runs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators/dataset"
)

// meanValues bounds the first training samples, whose mean target is the baseline.
const meanValues = 1 << 28

// besideBaseline warns of a run, or else of each channel, that does no better than zero or
// than a baseline: the mean training target, or for trajectories the last state that was given.
func (i *Info) besideBaseline(data samples.Data) (warnings []string, learned bool, err error) {
	trained := data.Train.Geometry()
	name, guess := "persistence, which repeats the last state", lastStates
	part, source, measured, channels := "test", data.Test, *i.TestError, i.ChannelErrors
	if trained.Times == 0 {
		onGrid := func() bool {
			return atOwnPoints(data.Train) || slices.Equal(source.Geometry().OutputGrid(), trained.OutputGrid())
		}
		if history := i.kept(); !onGrid() {
			part, source, measured, channels = "validation", data.Validation, history[len(history)-1].Validation, nil
		}
		if !onGrid() {
			return nil, true, nil
		}
		name = "the mean training target"
		if guess, err = meanTarget(data.Train); err != nil {
			return nil, true, err
		}
	}
	var guesses Tally
	err = eachPair(source, func(batch dataset.Set) error {
		for sample := range batch.Len() {
			guesses.addKnown(guess(batch, sample), batch.Targets.At(sample))
		}
		return nil
	})
	const exact = 1e-6 // an error that nothing could improve on
	if baseline := guesses.Mean(); measured > max(barelyBetter*min(baseline, 1), exact) {
		return []string{fmt.Sprintf("Its %s error of %.2g is no better than that of %s, %.2g: "+
			"it has learned nothing from its inputs. Try more steps or another rate, and check that inputs and targets are paired.", part, measured, name, baseline)}, false, err
	}
	for c, baseline := range guesses.Channels() {
		if len(channels) > 1 && baseline > exact && channels[c] > barelyBetter*min(baseline, 1) {
			warnings = append(warnings, fmt.Sprintf("Channel %d has a test error of %.2g, no better than that of %s, %.2g. "+
				"If it is small beside the others, train with the Loss fit.Balanced{}.", c, channels[c], name, baseline))
		}
	}
	return warnings, true, err
}

func lastStates(batch dataset.Set, sample int) dataset.Array {
	last, g := dataset.Zeros(batch.Targets.Shape[1:]...), batch.Geometry()
	for at := range last.Values {
		last.Values[at] = batch.Inputs.At(sample).Values[(at/g.Outputs+1)*g.Channels-g.Outputs+at%g.Outputs]
	}
	return last
}

// atOwnPoints reports targets that lie at other points in each sample.
func atOwnPoints(source dataset.Source) bool {
	form := samples.FormOf(source)
	return len(form.TargetPoints.Shape) == 3 || len(form.Points.Shape) == 3 && source.Geometry().TargetGrid == nil
}

// meanTarget is the mean at each node, or where samples have points of their own, that of each channel.
func meanTarget(train dataset.Source) (guess func(batch dataset.Set, sample int) dataset.Array, err error) {
	g := train.Geometry()
	size := samples.Size(g.OutputGrid()) * g.Outputs
	if atOwnPoints(train) {
		size = g.Outputs
	}
	sums, counts, enough := make([]float64, size), make([]float64, size), errors.New("enough")
	err = dataset.Walk(train, func(first int, chunk dataset.Set) error {
		if first*g.Values() > meanValues {
			return enough
		}
		for at, v := range chunk.Targets.Values {
			if !math.IsNaN(float64(v)) {
				sums[at%size], counts[at%size] = sums[at%size]+float64(v), counts[at%size]+1
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, enough) {
		return nil, err
	}
	return func(batch dataset.Set, _ int) dataset.Array {
		mean := dataset.Zeros(batch.Targets.Shape[1:]...)
		for at := range mean.Values {
			mean.Values[at] = float32(sums[at%size] / counts[at%size])
		}
		return mean
	}, nil
}
