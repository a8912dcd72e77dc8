package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

const (
	// barelyBetter is the share of a baseline's error above which a run has learned nothing.
	barelyBetter = 0.98
	// A validation error above blownUp, and growth times where it began, has blown up. The run has
	// diverged if it ends so, or if it has been so and ends no better than the mean.
	blownUp, growth = 100, 10
	// scoredValues bounds the predictions that are held at once.
	scoredValues = 1 << 24
)

func checkGrowth(history []fit.Point, learned bool) error {
	for i, point := range history {
		if first := history[0].Validation; (!learned || i == len(history)-1) && point.Validation > max(blownUp, growth*first) {
			return fmt.Errorf("%w: the validation error rose from %.2g to %.2g at step %d; try a lower rate", fit.ErrDiverged, first, point.Validation, point.Step)
		}
	}
	return nil
}

// score fills in a run's errors and warnings, and gives the error of each test sample.
func (i *Info) score(ctx context.Context, network *fit.Network, data dataset.Data) (each []float64, err error) {
	if err := checkGrowth(i.Progress.History, true); err != nil {
		return nil, err
	}
	each, err = network.Errors(ctx, data.Test)
	if errors.Is(err, fit.ErrUnconverged) {
		i.Warnings = []string{fmt.Sprintf("On the test set, %v. Their errors are those of the best iterate.", err)}
	} else if err != nil {
		return nil, fmt.Errorf("the test set: %w", err)
	}
	mean := stat.Mean(each, nil)
	if math.IsNaN(mean) || math.IsInf(mean, 0) {
		return nil, fmt.Errorf("%w: the test error is %v", fit.ErrDiverged, mean)
	}
	if i.TestError, i.ChannelErrors = &mean, []float64{mean}; data.Test.Geometry().Outputs > 1 {
		if i.ChannelErrors, err = ChannelErrors(ctx, network, data.Test); err != nil {
			return nil, err
		}
	}
	if _, isMean := network.Model().(operators.Mean); !isMean {
		warnings, learned := i.besideTheMean(data)
		if err := checkGrowth(i.Progress.History, learned); err != nil {
			return nil, err
		}
		i.Warnings = append(i.Warnings, warnings...)
	}
	return each, nil
}

// besideTheMean warns of a run, or else of each channel, that does no better than the mean training target, or than zero.
func (i *Info) besideTheMean(data dataset.Data) (warnings []string, learned bool) {
	part, set, measured, channels := "test", data.Test, *i.TestError, i.ChannelErrors
	if history := i.Progress.History; !slices.Equal(set.Grid(), data.Train.Grid()) {
		part, set, measured, channels = "validation", data.Validation, history[len(history)-1].Validation, nil
	}
	if !slices.Equal(set.Grid(), data.Train.Grid()) {
		return nil, true
	}
	sum := make([]float64, len(set.Targets.At(0).Values))
	for at, v := range data.Train.Targets.Values {
		sum[at%len(sum)] += float64(v) / float64(data.Train.Len())
	}
	field, mean := dataset.NewArray(sum), tally{}
	for sample := range set.Len() {
		mean.add(field, set.Targets.At(sample))
	}
	const exact = 1e-6 // an error that nothing could improve on
	if baseline := mean.whole / float64(set.Len()); measured > max(barelyBetter*min(baseline, 1), exact) {
		return []string{fmt.Sprintf("Its %s error of %.2g is no better than that of the mean training target, %.2g: "+
			"it has learned nothing from its inputs. Try more steps or another rate, and check that inputs and targets are paired.", part, measured, baseline)}, false
	}
	for c, baseline := range mean.errors() {
		if len(channels) > 1 && baseline > exact && channels[c] > barelyBetter*min(baseline, 1) {
			warnings = append(warnings, fmt.Sprintf("Channel %d has a test error of %.2g, no better than that of the mean training target, %.2g. "+
				"If it is small beside the others, train with the Loss fit.Balanced{}.", c, channels[c], baseline))
		}
	}
	return warnings, true
}

// ChannelErrors is the mean relative L2 error of each channel on its own.
func ChannelErrors(ctx context.Context, network *fit.Network, set dataset.Set) ([]float64, error) {
	var t tally
	samples := make([]int, set.Len())
	for i := range samples {
		samples[i] = i
	}
	for part := range slices.Chunk(samples, max(scoredValues/len(set.Targets.At(0).Values), 1)) {
		batch := set.Pick(part...)
		predictions, err := network.Predict(ctx, batch)
		if err != nil && !errors.Is(err, fit.ErrUnconverged) {
			return nil, err
		}
		for i := range part {
			t.add(predictions.At(i), batch.Targets.At(i))
		}
	}
	return t.errors(), nil
}

// tally sums relative errors over samples: of the whole, and of each channel.
type tally struct {
	whole    float64
	channels []float64
	samples  int
}

// add measures a channel that is zero in this sample against the whole target.
func (t *tally) add(prediction, target dataset.Array) {
	count := target.Shape[len(target.Shape)-1]
	misses, sizes := make([]float64, count), make([]float64, count)
	for at, v := range target.Values {
		miss := float64(prediction.Values[at]) - float64(v)
		misses[at%count] += miss * miss
		sizes[at%count] += float64(v) * float64(v)
	}
	if t.samples++; t.channels == nil {
		t.channels = make([]float64, count)
	}
	t.whole += math.Sqrt(floats.Sum(misses) / floats.Sum(sizes))
	for c := range count {
		t.channels[c] += math.Sqrt(misses[c] / cmp.Or(sizes[c], floats.Sum(sizes)))
	}
}

func (t *tally) errors() []float64 {
	return floats.ScaleTo(make([]float64, len(t.channels)), 1/float64(t.samples), t.channels)
}
