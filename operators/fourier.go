package operators

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/kernels"
)

// zerosAfter is the padding that a Fourier model adds to each axis.
func zerosAfter(cells int, periodic bool) int {
	if periodic {
		return 0
	}
	return cells
}

// stackBlocks is FNO, sFNO and sFNO+ε v1, all but their blocks: a lift through
// half the width, count blocks, and a projection. As in the paper's two
// experiments, that passes through half the width for one output, and is linear for more.
func stackBlocks(s *blocks.Scope, frame blocks.FourierFrame, width, count int, linear bool,
	block func(s *blocks.Scope, index int, v *graph.Node) *graph.Node) *graph.Node {
	half := max(width/2, 1)
	v := frame.Lift(s, half, width)
	for i := range count {
		v = block(s.In("block", i), i, v)
		s.In("block", i).Record("output", frame.Field(v))
	}
	if frame.Input.Outputs == 1 && !linear {
		return frame.Project(s, v, half)
	}
	return frame.Project(s, v)
}

// normThenMLP is MLP(LN(v)): blocks.LayerNorm "norm2", then blocks.MLP "mlp" to four times the width and back.
// Where no kernel runs it, the norm's scale and shift, and the first bias, are folded
// into the first matrix, so that their gradients need no sums over the field.
func normThenMLP(s *blocks.Scope, v *graph.Node) *graph.Node {
	width := v.Shape().Dim(-1)
	if kernels.Serves(v) {
		return blocks.MLP(s.In("mlp"), blocks.LayerNorm(s.In("norm2"), v, 1e-5), 4*width, width)
	}
	norm, first := s.In("norm2"), s.In("mlp", 0)
	scale, shift := norm.Weight("scale", blocks.Filled(1), width), norm.Weight("shift", blocks.Filled(0), width)
	weight, bias := first.Weight("weight", blocks.FanIn(width), width, 4*width), first.Weight("bias", blocks.FanIn(width), 4*width)

	// A normalised n has mean 0, so nA + b = (n + 1)·(A − its mean row + b/width).
	a := graph.Mul(graph.Reshape(scale, -1, 1), weight)
	b := graph.Add(graph.MatMul(graph.Reshape(shift, 1, -1), weight), graph.Reshape(bias, 1, -1))
	folded := graph.Add(a, graph.DivScalar(graph.Sub(b, graph.ReduceAndKeep(a, graph.ReduceSum, 0)), width))
	hidden := blocks.Apply(graph.OnePlus(blocks.Normalise(v, 1e-5)), folded)
	return blocks.Linear(s.In("mlp", 1), blocks.GELU(hidden), width)
}
