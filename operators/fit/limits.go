package fit

import (
	"fmt"
	"math"

	"github.com/pbnjay/memory"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
)

const (
	mostWeights = 1e9
	// bytesToTrain is what a weight takes with its gradient, its optimizer's state, their next values and a checkpoint.
	bytesToTrain = 48
	// Sizes must lie within this factor of 1, which leaves float32 room for their differences and sums.
	widestScale = 1e30
)

// checkRoom refuses a model that cannot be trained here, before any weight is drawn.
func checkRoom(model operators.Model, weights []*trace.Weight) {
	count := 0.0
	for _, w := range weights {
		size := 1.0
		for _, n := range w.Dims {
			size *= float64(n)
		}
		count += size
	}
	room := float64(memory.TotalMemory())
	if need := count * bytesToTrain; count > mostWeights || room > 0 && need > room {
		blocks.Refuse("%T has %.2g weights, which take about %.0f GB to train: the limits are %.0g weights and this machine's %.0f GB, so make it narrower or shallower",
			model, count, need/1e9, mostWeights, room/1e9)
	}
}

// checkResult refuses an array of float32 that this machine could not hold beside a copy in float64.
func checkResult(shape []int) error {
	bytes, room := 4.0, float64(memory.TotalMemory())
	for _, n := range shape {
		bytes *= float64(n)
	}
	if room > 0 && bytes > room/4 {
		return fmt.Errorf("a result of shape %v would take %.3g GB, and the limit is %.3g GB, a quarter of this machine's memory: take fewer samples", shape, bytes/1e9, room/4e9)
	}
	return nil
}

// checkScales refuses training data that float32 cannot standardise.
func checkScales(scales map[string]dataset.Array) error {
	for _, q := range [][2]string{{"field", "input channel"}, {"param", "param"}, {"target", "target channel"}, {"axis", "axis"}} {
		for c, spread := range scales[statistics+q[0]+"/spread"].Floats() {
			mean := float64(scales[statistics+q[0]+"/mean"].Values[c])
			if size := math.Hypot(mean, spread); size > widestScale || size < 1/widestScale {
				return fmt.Errorf("%s %d has values of about %.2g, and float32 needs sizes from %g to %g: rescale it", q[1], c, size, 1/widestScale, widestScale)
			}
		}
	}
	return nil
}
