package blocks_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
)

func TestDropoutKeepsTheMeanAndDrawsIndependently(t *testing.T) {
	const samples, width, rate = 2000, 50, 0.25
	got := mustBuild(t, func(s *blocks.Scope, pass *trace.Pass) []*graph.Node {
		ones := s.Constant(slices.Repeat([]float64{1}, samples*width), samples, width)
		results := []*graph.Node{blocks.Dropout(s, ones, rate)}
		for _, key := range []uint32{7, 7, 8} {
			pass.Key, pass.Draws = graph.Const(ones.Graph(), key), 0
			results = append(results, blocks.Dropout(s, ones, rate))
		}
		return append(results, blocks.Dropout(s, ones, rate), blocks.DropPath(s, ones, rate))
	})
	evaluation, first, repeated, otherKey, nextDraw, paths := got[0], got[1], got[2], got[3], got[4], got[5]
	if slices.Min(evaluation) != 1 || slices.Max(evaluation) != 1 {
		t.Error("dropout acted outside training")
	}
	if !slices.Equal(first, repeated) {
		t.Error("one key gave two masks")
	}
	for draws, values := range map[float64][]float64{samples * width: first, samples: paths} {
		if kinds := slices.Compact(slices.Sorted(slices.Values(values))); !slices.Equal(kinds, []float64{0, 1 / (1 - rate)}) {
			t.Errorf("%g draws: the values are %v", draws, kinds)
		}
		if mean := stat.Mean(values, nil); math.Abs(mean-1) > 4*math.Sqrt(rate/(1-rate)/draws) {
			t.Errorf("%g draws: the mean is %g", draws, mean)
		}
	}
	for name, pair := range map[string][2][]float64{
		"keys": {first, otherKey}, "draws": {otherKey, nextDraw},
		"channels": {first[1:], first[:len(first)-1]}, "samples": {first[width:], first[:len(first)-width]},
	} {
		if r := stat.Correlation(pair[0], pair[1], nil); math.Abs(r) > 4/math.Sqrt(samples*width) {
			t.Errorf("neighbouring %s have correlation %g", name, r)
		}
	}
	for sample := range slices.Chunk(paths, width) {
		if slices.Min(sample) != slices.Max(sample) {
			t.Fatal("DropPath dropped part of a sample")
		}
	}
}
