package blocks

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/kernels"
)

// GELU is x·Φ(x), with the exact normal distribution function.
func GELU(x *graph.Node) *graph.Node { return activate(x, kernels.GELU, gelu) }

func activate(x *graph.Node, kind kernels.Kind, reference func(*graph.Node) *graph.Node) *graph.Node {
	return kernels.Then(x, kernels.Step{Kind: kind, Reference: func(x *graph.Node, _ []*graph.Node) *graph.Node { return reference(x) }})
}

func gelu(x *graph.Node) *graph.Node {
	y := graph.Mul(graph.MulScalar(x, 0.5), graph.OnePlus(graph.Erf(graph.MulScalar(x, 1/math.Sqrt2))))
	return gradients.Custom(x, y, func(v *graph.Node) *graph.Node {
		// The slope is Φ(x) + x·φ(x). Written with erf(−x/√2), Φ is computed again, which is cheaper than keeping it.
		distribution := graph.MulScalar(graph.OneMinus(graph.Erf(graph.MulScalar(x, -1/math.Sqrt2))), 0.5)
		density := graph.MulScalar(graph.Exp(graph.MulScalar(graph.Square(x), -0.5)), 1/math.Sqrt(2*math.Pi))
		return graph.Mul(v, graph.Add(distribution, graph.Mul(x, density)))
	})
}

// ReLU is max(x, 0), with slope 0 at 0.
func ReLU(x *graph.Node) *graph.Node { return activate(x, kernels.ReLU, relu) }

func relu(x *graph.Node) *graph.Node {
	y := gradients.Stored(graph.MaxScalar(x, 0))
	return gradients.Custom(x, y, func(v *graph.Node) *graph.Node {
		return graph.Where(graph.IsPositive(y), v, graph.ZerosLike(v)) // from y, so that x need not be kept
	})
}
