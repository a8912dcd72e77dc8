package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/kernels"
)

// Normalise is (x − mean)/√(variance + epsilon) over the last axis, with the biased variance.
func Normalise(x *graph.Node, epsilon float64) *graph.Node { return norm(x, epsilon) }

// norm is Normalise, and then a scale and a shift if it is given them.
func norm(x *graph.Node, epsilon float64, weights ...*graph.Node) *graph.Node {
	return kernels.Then(x, kernels.Step{Kind: kernels.Norm, Weights: weights, Epsilon: epsilon, Reference: func(x *graph.Node, w []*graph.Node) *graph.Node {
		if x = unitSquare(centre(x), epsilon); len(w) == 0 {
			return x
		}
		return Scale{Spread: w[0], Mean: w[1]}.Decode(x)
	}})
}

// centre removes the mean over the last axis. It is its own adjoint.
func centre(x *graph.Node) *graph.Node {
	return gradients.Custom(x, graph.Sub(x, channelMean(x)), centre)
}

// unitSquare is y = r·x with r = 1/√(mean x² + epsilon): Normalise, for an x that is already centred.
func unitSquare(x *graph.Node, epsilon float64) *graph.Node {
	r := graph.Rsqrt(graph.AddScalar(channelMean(graph.Square(x)), epsilon))
	return gradients.Custom(x, graph.Mul(x, r), func(v *graph.Node) *graph.Node {
		along := gradients.Stored(graph.Mul(channelMean(graph.Mul(v, x)), graph.Square(r)))
		return graph.Mul(r, graph.Sub(v, graph.Mul(x, along)))
	})
}

// channelMean is the mean over the last axis, [..., 1]. XLA vectorises it as a product, but not as a sum.
func channelMean(x *graph.Node) *graph.Node {
	width := x.Shape().Dim(-1)
	means := graph.Einsum("nd,d->n", gradients.Stored(graph.Reshape(x, -1, width)), storedVector(x, width, 1/float64(width)))
	return graph.Reshape(means, append(slices.Clone(x.Shape().Dimensions[:x.Rank()-1]), 1)...)
}

// LayerNorm is Normalise with a learned "scale" (from 1) and "shift" (from 0). Epsilon is usually 1e-5.
func LayerNorm(s *Scope, x *graph.Node, epsilon float64) *graph.Node {
	width := x.Shape().Dim(-1)
	return norm(x, epsilon, s.Weight("scale", Filled(1), width), s.Weight("shift", Filled(0), width))
}
