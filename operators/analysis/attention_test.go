package analysis_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// oneLayer is a lone attention layer of each kind.
type oneLayer struct{}

var kinds = []blocks.AttentionKind{blocks.Galerkin, blocks.Fourier, blocks.Softmax}

// parts is the queries, keys, values and output of each kind, [batch, 4·kinds, tokens, 1, width].
func (oneLayer) parts(s *blocks.Scope, in blocks.Input) *graph.Node {
	h := blocks.Linear(s.In("embed"), blocks.Join(in.Channels(), in.Positions()), 4)
	var parts []*graph.Node
	for _, kind := range kinds {
		layer := s.In(kind)
		output := blocks.Attention{Kind: kind}.Apply(layer, h, h)
		parts = append(parts, layer.Recorded("queries"), layer.Recorded("keys"), layer.Recorded("values"), graph.InsertAxes(output, 2))
	}
	return graph.Stack(parts, 1)
}

func (m oneLayer) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return graph.InsertAxes(graph.ReduceSum(m.parts(s, in), 1, 3, 4), -1)
}

func TestWeightsAndFeaturesGiveTheLayersOutput(t *testing.T) {
	set := xlatest.Task(1, 1, 7)
	network := must(fit.New(xlatest.Backend(t), oneLayer{}, set, 1))
	all := must(network.Evaluate(t.Context(), set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node { return oneLayer{}.parts(s, in) })).At(0)
	for k, kind := range kinds {
		a := analysis.Attention{Kind: kind, Queries: all.Pick(4 * k), Keys: all.Pick(4*k + 1), Values: all.Pick(4*k + 2)}
		want := mat.NewDense(7, 4, all.At(4*k+3).Floats())
		var got mat.Dense
		if got.Mul(a.Tokens(0, 0), mat.NewDense(7, 4, a.Values.Floats())); !mat.EqualApprox(&got, want, 1e-5) {
			t.Errorf("%s: the token weights times V are\n%.4v\nwant\n%.4v", kind, mat.Formatted(&got), mat.Formatted(want))
		}
		if got.Mul(mat.NewDense(7, 4, a.Queries.Floats()), a.Features(0, 0)); kind != blocks.Softmax && !mat.EqualApprox(&got, want, 1e-5) {
			t.Errorf("%s: Q times the features is\n%.4v\nwant\n%.4v", kind, mat.Formatted(&got), mat.Formatted(want))
		}
	}
}

func TestCountsOfADiagonalMatrix(t *testing.T) {
	identity := dataset.NewArray([]float64{1, 0, 0, 0, 1, 0, 0, 0, 1}, 1, 3, 1, 3)
	for _, c := range []struct {
		diagonal [3]float64
		relevant int
		rank     float64
	}{
		{[3]float64{5, -5, 5}, 3, 3},
		{[3]float64{2, 1, 1}, 3, 2 * math.Sqrt2},
		{[3]float64{0, -7, 0}, 1, 1},
		{[3]float64{19, 0, 1}, 1, math.Pow(0.95, -0.95) * math.Pow(0.05, -0.05)},
		{[3]float64{}, 0, 0},
	} {
		d := c.diagonal
		a := analysis.Attention{Keys: identity, Values: dataset.NewArray([]float64{d[0], 0, 0, 0, d[1], 0, 0, 0, d[2]}, 1, 3, 1, 3)}
		if relevant, rank := a.RelevantFeatures(0, 0), a.EffectiveRank(0, 0); relevant != c.relevant || math.Abs(rank-c.rank) > 1e-12 {
			t.Errorf("%v: %d relevant features and rank %v, want %d and %v", d, relevant, rank, c.relevant, c.rank)
		}
	}
}

func TestEncoderAttentionHasEveryLayerAndHead(t *testing.T) {
	set := xlatest.Task(3, 1, 9)
	network := must(fit.New(xlatest.Backend(t), operators.Transformer{Width: 8, Layers: 2, Heads: 2, Attention: operators.Softmax}, set, 1))
	layers := must(analysis.EncoderAttention(t.Context(), network, set))
	if len(layers) != 2 || mat.EqualApprox(layers[0].Tokens(2, 1), layers[1].Tokens(2, 1), 1e-6) {
		t.Fatalf("got %d layers, want 2 that differ", len(layers))
	}
	if sum := mat.Sum(layers[1].Tokens(2, 1)); math.Abs(sum-9) > 1e-9 {
		t.Errorf("9 rows of softmax weights sum to %v", sum)
	}
	_, err := analysis.EncoderAttention(t.Context(), must(fit.New(xlatest.Backend(t), oneLayer{}, set, 1)), set)
	if err == nil || !strings.Contains(err.Error(), "oneLayer") {
		t.Errorf("a model that is no transformer gave %v", err)
	}
}
