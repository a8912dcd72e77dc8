package study

import (
	"maps"
	"math"
	"slices"
	"sort"
)

// droppedBits leaves a score 8 bits of mantissa. So any number of scores fits in a small table, and an interval is at most 0.4% too wide.
const droppedBits = 15

// histogram gathers scores, rounded up. Each pair weighs the same, and a trajectory's pairs count as one sample.
type histogram struct {
	weights              map[uint32]float64
	pairs, samples, last int
}

func (h *histogram) add(sample int, scores []float64) {
	if len(scores) == 0 {
		return
	}
	if h.weights == nil {
		h.weights, h.last = map[uint32]float64{}, -1
	}
	if h.pairs++; sample != h.last {
		h.samples, h.last = h.samples+1, sample
	}
	for _, score := range scores {
		h.weights[(math.Float32bits(float32(score))+1<<droppedBits-1)>>droppedBits] += 1 / float64(len(scores))
	}
}

// distribution has rising scores, and for each the mean over samples of the share of values that score no more.
type distribution struct {
	Scores, Shares []float64
	Samples        int
}

func (h histogram) distribution() distribution {
	d, sum := distribution{Samples: h.samples}, 0.0
	for _, bin := range slices.Sorted(maps.Keys(h.weights)) {
		sum += h.weights[bin]
		d.Scores, d.Shares = append(d.Scores, float64(math.Float32frombits(bin<<droppedBits))), append(d.Shares, sum)
	}
	for i := range d.Shares {
		d.Shares[i] /= sum
	}
	return d
}

// slack absorbs the rounding of a level such as 0.9.
const slack = 1e-9

// aim is the share of n samples' values to cover, so that a new sample expects the level (conformal risk control).
// It counts samples, not values, as those of one sample are far from independent.
func aim(level float64, n int) float64 { return level * float64(n+1) / float64(n) }

// fewestFor is the least n whose aim is at most 1.
func fewestFor(level float64) int { return max(int(math.Ceil(level/(1-level)*(1-slack))), 1) }

// factor is the least score that reaches the aim, for a level that has enough samples.
func (d distribution) factor(level float64) float64 {
	return d.Scores[min(sort.SearchFloat64s(d.Shares, aim(level, d.Samples)-slack), len(d.Scores)-1)]
}

// within is the share of values that score at most so much.
func (d distribution) within(score float64) float64 {
	if above := sort.Search(len(d.Scores), func(i int) bool { return d.Scores[i] > score }); above > 0 {
		return d.Shares[above-1]
	}
	return 0
}
