package analysis_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func TestJacobiansMatchFiniteDifferences(t *testing.T) {
	const n, h = 7, 1e-2
	set := xlatest.Task(2, 1, n)
	network := must(fit.New(xlatest.Backend(t), operators.Transformer{Width: 8, Layers: 1}, set, 1))
	jacobians := must(analysis.Jacobians(t.Context(), network, set))

	moved := set.Pick(slices.Repeat([]int{1}, 2*n)...)
	for j := range n {
		moved.Inputs.At(2 * j).Values[j] += h
		moved.Inputs.At(2*j + 1).Values[j] -= h
	}
	u := must(network.Predict(t.Context(), moved))
	var squares, size float64
	for i := range n {
		for j := range n {
			want := float64(u.At(2 * j).Values[i]-u.At(2*j + 1).Values[i]) / (2 * h)
			squares, size = squares+math.Pow(float64(jacobians.At(1, i).Values[j])-want, 2), size+want*want
		}
	}
	if distance := math.Sqrt(squares / size); !(distance < 1e-2) {
		t.Errorf("the Jacobian is %v from finite differences", distance)
	}
}

// deaf ignores its forcing.
type deaf struct{}

func (deaf) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return graph.BroadcastToDims(s.Weight("level", blocks.Normal(1), 1, 1, 1), in.Batch(), in.Grid()[0], 1)
}

func TestAModelThatIgnoresItsInputHasNoSensitivity(t *testing.T) {
	set := xlatest.Task(2, 1, 5)
	jacobians := must(analysis.Jacobians(t.Context(), must(fit.New(xlatest.Backend(t), deaf{}, set, 1)), set))
	if !slices.Equal(jacobians.Values, make([]float32, 2*5*5)) {
		t.Errorf("got %v", jacobians.Values)
	}
}
