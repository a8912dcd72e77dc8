package operators_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// layerModel makes a model of one layer.
type layerModel func(s *blocks.Scope, x *graph.Node) *graph.Node

func (l layerModel) Forward(s *blocks.Scope, in blocks.Input) *graph.Node { return l(s, in.Field) }

func TestConvolutionEqualsItsSum(t *testing.T) {
	set := noiseSet(1, 0, 2, 4, 6)
	network := newNetwork(t, layerModel(func(s *blocks.Scope, x *graph.Node) *graph.Node { return blocks.Convolution{}.Apply(s, x, 2) }), set)
	weights, err := network.Weights()
	if err != nil {
		t.Fatal(err)
	}
	for _, stride := range []int{1, 2} {
		got, err := network.Evaluate(t.Context(), set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
			return blocks.Convolution{Stride: stride}.Apply(s, in.Field, 2)
		})
		if err != nil || !slices.Equal(got.Shape, []int{1, 4 / stride, 6 / stride, 2}) {
			t.Fatal(got, err)
		}
		for at, v := range got.Values {
			output, row, column := at%2, at/2/(6/stride)*stride, at/2%(6/stride)*stride
			want := weights["bias"].Values[output]
			for tap := range 9 {
				if i, j := row+tap/3-1, column+tap%3-1; i >= 0 && i < 4 && j >= 0 && j < 6 {
					want += weights["weight"].At(tap).Values[output] * set.Inputs.At(0, i, j).Values[0]
				}
			}
			if math.Abs(float64(v-want)) > 1e-5 {
				t.Errorf("stride %d, entry %d: %g, want %g", stride, at, v, want)
			}
		}
	}
}

func TestGroupNormStandardisesEachGroup(t *testing.T) {
	set := noiseSet(2, 0, 4, 5)
	set.Inputs = set.Targets
	got, err := newNetwork(t, layerModel(func(s *blocks.Scope, x *graph.Node) *graph.Node { return blocks.GroupNorm(s, x, 2) }), set).Predict(t.Context(), set)
	if err != nil {
		t.Fatal(err)
	}
	for at, v := range got.Floats() {
		sample, first := set.Inputs.At(at/20), at%4/2*2
		mean, variance := stat.PopMeanVariance(append(sample.Channel(first).Floats(), sample.Channel(first+1).Floats()...), nil)
		if want := (float64(set.Inputs.Values[at]) - mean) / math.Sqrt(variance+1e-5); math.Abs(v-want) > 1e-5 {
			t.Errorf("entry %d: %g, want %g", at, v, want)
		}
	}
}

func TestDiTTOGradient(t *testing.T) {
	checkGradient(t, operators.DiTTO{Width: 4, Levels: []int{1}, Heads: 1, HeadWidth: 2, Groups: 1}, 3)
	// A second level would double the time to compile, so its strided convolution is checked alone.
	checkGradient(t, layerModel(func(s *blocks.Scope, x *graph.Node) *graph.Node {
		coarse := blocks.Convolution{Stride: 2}.Apply(s.In("down"), blocks.Linear(s, x, 2), 1)
		return blocks.Resample(s, coarse, []int{4, 2})
	}), 4, 2)
}

func TestDiTTOLearns(t *testing.T) {
	model := operators.DiTTO{Width: 8, Levels: []int{1}, Heads: 1, HeadWidth: 4, Groups: 1}
	checkError(t, model, fit.Phase{Rate: 1e-2, Steps: 300, Batch: 8}, 0.1, xlatest.Task(256, 1, 9), xlatest.Task(16, 2, 17))
}

func TestDiTTONamesBadSettings(t *testing.T) {
	for want, model := range map[string]operators.DiTTO{
		"Width is 12": {Width: 12}, "Levels is [1 0]": {Levels: []int{1, 0}}, "halved 4 times": {Levels: []int{1, 1, 1, 1, 1}},
	} {
		checkRefusal(t, model, xlatest.Task(2, 1, 9), want)
	}
}
