package study

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Where a sample's values all move together, n samples are n draws, and counting values would cover only level·n/(n+1).
func TestTheLevelHoldsOnAverageForFewCorrelatedSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{9, 19, 59} {
		const trials = 2000
		var covered float64
		for range trials {
			var h histogram
			for sample := range n {
				score := random.Float64()
				h.add(sample, []float64{score, score, score})
				h.add(sample, []float64{score}) // another step of its trajectory
			}
			covered += h.distribution().factor(0.9) / trials // a uniform score is within x with probability x
		}
		if math.Abs(covered-0.9) > 0.008 {
			t.Errorf("%d samples cover %.3f", n, covered)
		}
	}
	for level, want := range map[float64]int{0.1: 1, 0.5: 1, 0.8: 4, 0.9: 9, 0.95: 19, 0.99: 99, 0.92: 12} {
		if got := fewestFor(level); got != want {
			t.Errorf("the level %g needs %d samples, not %d", level, want, got)
		}
	}
}
