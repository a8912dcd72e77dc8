package operators_test

import (
	"math"
	"strings"
	"testing"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func TestThesisTransformerHasItsParameterCount(t *testing.T) {
	set := xlatest.Task(2, 1, 201)
	for params, want := range map[int]int{1: 660_814, 2: 660_909} {
		set.Params = dataset.Zeros(2, params)
		if got := newNetwork(t, operators.ThesisTransformer(), set).Parameters(); got != want {
			t.Errorf("%d params: %d parameters, want %d", params, got, want)
		}
	}
}

func TestTransformerGradients(t *testing.T) {
	for _, kind := range []blocks.AttentionKind{operators.Galerkin, operators.Fourier, operators.Softmax} {
		checkGradient(t, operators.Transformer{Width: 8, Layers: 1, Heads: 2, CrossHeads: 2, Propagators: 1, Attention: kind}, 7)
	}
	checkGradient(t, operators.Transformer{Width: 8, Layers: 1, Tokens: []int{3, 4}}, 5, 6)
}

func TestTransformerLearns(t *testing.T) {
	checkLearns(t, operators.Transformer{Width: 16, Layers: 1}, fit.Phase{Rate: 1e-2, Steps: 400, Batch: 8}, 17)
	checkLearns(t, operators.Transformer{Width: 16, Layers: 1, Tokens: []int{9, 3}}, fit.Phase{Rate: 1e-2, Steps: 400, Batch: 8, Queries: 32}, 33, 35)
}

func TestQueriesAtNodesRepeatTheGridPrediction(t *testing.T) {
	set := xlatest.Task(3, 1, 9)
	for _, plain := range []bool{false, true} {
		network := newNetwork(t, operators.Transformer{Width: 8, Layers: 1, Plain: plain}, set)
		grid, err := network.Predict(t.Context(), set)
		if err != nil {
			t.Fatal(err)
		}
		points, err := network.PredictAt(t.Context(), set, [][]float64{{0.25}, {1}, {0.3}})
		if err != nil {
			t.Fatal(err)
		}
		for query, node := range []int{2, 8} {
			if got, want := points.At(2, query).Values[0], grid.At(2, node).Values[0]; math.Abs(float64(got-want)) > 1e-5 {
				t.Errorf("plain %v, node %d: %g at the query, %g on the grid", plain, node, got, want)
			}
		}
	}
}

func TestTransformerNamesBadSettings(t *testing.T) {
	for want, model := range map[string]operators.Transformer{
		"Width is -4": {Width: -4}, "multiple of 2": {Width: 7}, `"linear"`: {Attention: "linear"}, "Tokens is [4 4]": {Tokens: []int{4, 4}},
	} {
		if _, err := fit.New(xlatest.Backend(t), model, xlatest.Task(2, 1, 9), 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
