package runs

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// ChannelErrors is the mean relative L2 error of each channel on its own.
func ChannelErrors(ctx context.Context, network *fit.Network, source dataset.Source) ([]float64, error) {
	var t Tally
	err := eachPair(source, func(batch dataset.Set) error {
		predictions, err := network.Predict(ctx, batch)
		if err != nil && !errors.Is(err, fit.ErrUnconverged) {
			return err
		}
		for i := range batch.Len() {
			t.Add(predictions.At(i), batch.Targets.At(i))
		}
		return nil
	})
	return t.Channels(), err
}

// eachPair walks through a source's pairs, or the windows of its trajectories.
func eachPair(source dataset.Source, visit func(dataset.Set) error) error {
	pairs, err := dataset.Windows(source, 1)
	if err != nil {
		return err
	}
	return dataset.Walk(pairs, func(_ int, chunk dataset.Set) error { return visit(chunk) })
}

// Tally sums relative errors over samples: of the whole, and of each channel. It leaves out a target's NaN.
type Tally struct {
	whole    float64
	channels []float64
	samples  int
}

// Add measures a channel that is zero in this sample against the whole target. A target that is all zero does not count.
func (t *Tally) Add(prediction, target dataset.Array) { t.addWhere(prediction, target, false) }

// addKnown leaves out the prediction's NaN too.
func (t *Tally) addKnown(prediction, target dataset.Array) { t.addWhere(prediction, target, true) }

func (t *Tally) addWhere(prediction, target dataset.Array, both bool) {
	count := target.Shape[len(target.Shape)-1]
	misses, sizes := make([]float64, count), make([]float64, count)
	for at, v := range target.Values {
		truth, predicted := float64(v), float64(prediction.Values[at])
		if !math.IsNaN(truth) && (!both || !math.IsNaN(predicted)) {
			misses[at%count] += (predicted - truth) * (predicted - truth)
			sizes[at%count] += truth * truth
		}
	}
	if t.channels == nil {
		t.channels = make([]float64, count)
	}
	if floats.Sum(sizes) == 0 {
		return
	}
	t.samples++
	t.whole += math.Sqrt(floats.Sum(misses) / floats.Sum(sizes))
	for c := range count {
		t.channels[c] += math.Sqrt(misses[c] / cmp.Or(sizes[c], floats.Sum(sizes)))
	}
}

// Mean is the error of the whole.
func (t *Tally) Mean() float64 { return t.whole / float64(t.samples) }

// Channels are those of each channel.
func (t *Tally) Channels() []float64 {
	return floats.ScaleTo(make([]float64, len(t.channels)), 1/float64(t.samples), t.channels)
}

// RelativeError is that of one prediction, over the target's known values.
func RelativeError(prediction, target dataset.Array) float64 {
	var t Tally
	t.Add(prediction, target)
	return t.Mean()
}
