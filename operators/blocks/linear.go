package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Apply multiplies the last axis of x by a matrix [inputs, outputs].
func Apply(x, matrix *graph.Node) *graph.Node {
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
	y := Project(s, x, outputs)
	return graph.Add(y, alongLast(s.Weight("bias", FanIn(x.Shape().Dim(-1)), outputs), y))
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
	halves := graph.Split(Linear(s.In("in"), x, 2*width), -1, 2)
	return Linear(s.In("out"), graph.Mul(GELU(halves[0]), halves[1]), width)
}
