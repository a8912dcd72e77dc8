package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/kernels"
)

// Apply multiplies the last axis of x by a matrix [inputs, outputs].
func Apply(x, matrix *graph.Node) *graph.Node { return affine(x, matrix) }

// affine is x·W, plus a bias if one follows W.
func affine(x *graph.Node, weights ...*graph.Node) *graph.Node {
	return kernels.Then(x, kernels.Step{Kind: kernels.Linear, Weights: weights, Reference: func(x *graph.Node, w []*graph.Node) *graph.Node {
		if len(w) == 1 {
			return multiply(x, w[0])
		}
		return addBias(multiply(x, w[0]), w[1])
	}})
}

// multiply is Apply as a plain graph.
func multiply(x, matrix *graph.Node) *graph.Node {
	dims := slices.Clone(x.Shape().Dimensions)
	dims[len(dims)-1] = matrix.Shape().Dim(1)
	return graph.Reshape(graph.MatMul(graph.Reshape(x, -1, x.Shape().Dim(-1)), matrix), dims...)
}

// Project is xW, a pointwise linear map without a bias. W is "weight", [inputs, outputs].
func Project(s *Scope, x *graph.Node, outputs int) *graph.Node {
	inputs := x.Shape().Dim(-1)
	return Apply(x, s.Weight("weight", FanIn(inputs), inputs, outputs))
}

// Linear is xW + b, pointwise. Both start uniform on ±1/√inputs.
func Linear(s *Scope, x *graph.Node, outputs int) *graph.Node {
	weight, bias := linearWeights(s, x.Shape().Dim(-1), outputs)
	return affine(x, weight, bias)
}

func linearWeights(s *Scope, inputs, outputs int) (weight, bias *graph.Node) {
	return s.Weight("weight", FanIn(inputs), inputs, outputs), s.Weight("bias", FanIn(inputs), outputs)
}

// addBias adds a vector to every token. Its gradient is a product with ones, which XLA runs faster than a sum.
func addBias(x, bias *graph.Node) *graph.Node {
	rows := graph.Reshape(x, -1, bias.Shape().Size())
	repeated := gradients.Custom(bias, graph.BroadcastToShape(alongLast(bias, rows), rows.Shape()), func(v *graph.Node) *graph.Node {
		return graph.Einsum("n,nd->d", storedVector(v, v.Shape().Dim(0), 1), v)
	})
	y := graph.Add(rows, repeated)
	return graph.ReshapeWithShape(gradients.Custom(y, y, gradients.Stored), x.Shape())
}

// storedVector repeats a value, in like's number type. XLA vectorises a product
// with a vector only when it has no arithmetic to fuse with either factor.
func storedVector(like *graph.Node, size int, value float64) *graph.Node {
	return gradients.Stored(graph.BroadcastToDims(graph.Scalar(like.Graph(), like.DType(), value), size))
}

// MLP is a chain of Linear layers "0", "1", … to the given widths, with GELU between them.
func MLP(s *Scope, x *graph.Node, widths ...int) *graph.Node {
	for i, width := range widths {
		if i > 0 {
			x = GELU(x)
		}
		x = Linear(s.In(i), x, width)
	}
	return x
}

// GatedFeedForward is Linear(GELU(g) ⊙ h), where (g, h) are the halves of a
// Linear to twice the width: the GEGLU of Shazeer (2020).
func GatedFeedForward(s *Scope, x *graph.Node) *graph.Node {
	width := x.Shape().Dim(-1)
	weight, bias := linearWeights(s.In("in"), width, 2*width)
	gated := kernels.Then(x, kernels.Step{Kind: kernels.Gated, Weights: []*graph.Node{weight, bias}, Reference: func(x *graph.Node, w []*graph.Node) *graph.Node {
		weights, biases := graph.Split(w[0], 1, 2), graph.Split(w[1], 0, 2) // far less to copy than the tokens
		g, h := addBias(multiply(x, weights[0]), biases[0]), addBias(multiply(x, weights[1]), biases[1])
		return graph.Mul(gelu(g), h)
	}})
	return Linear(s.In("out"), gated, width)
}

// Residual is x + branch. Where the branch is made from x by this package's layers,
// as in Residual(x, MLP(s, LayerNorm(s, x, 1e-5), 128, 32)), a CPU adds it in the same pass over memory.
func Residual(x, branch *graph.Node) *graph.Node { return kernels.Residual(x, branch) }
