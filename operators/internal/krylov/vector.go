package krylov

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// scalar is a complex number for each sample. Both parts are [batch, 1, 1].
type scalar struct{ re, im *graph.Node }

func (z scalar) squared() *graph.Node { return graph.Add(graph.Square(z.re), graph.Square(z.im)) }

func (z scalar) scaled(factor *graph.Node) scalar {
	return scalar{graph.Mul(z.re, factor), graph.Mul(z.im, factor)}
}

// over is z/w, and 0 where w is 0.
func (z scalar) over(w scalar) scalar {
	size := graph.Max(graph.Abs(w.re), graph.Abs(w.im))
	w = scalar{quotient(w.re, size), quotient(w.im, size)}
	size = graph.Mul(size, w.squared())
	return scalar{quotient(graph.Add(graph.Mul(z.re, w.re), graph.Mul(z.im, w.im)), size),
		quotient(graph.Sub(graph.Mul(z.im, w.re), graph.Mul(z.re, w.im)), size)}
}

func (z scalar) times(v *graph.Node) *graph.Node {
	product := graph.Mul(gradients.Stored(z.re), v)
	if v.Shape().Dim(1) == 1 {
		return product
	}
	signed := graph.Concatenate([]*graph.Node{graph.Neg(z.im), z.im}, 1)
	return graph.Add(product, graph.Mul(gradients.Stored(signed), graph.Reverse(v, 1)))
}

// dot is Σ conj(a)·b.
func dot(a, b *graph.Node) scalar {
	same := total(sums(graph.Mul(a, b)))
	if a.Shape().Dim(1) == 1 {
		return scalar{same, graph.ZerosLike(same)}
	}
	crossed := graph.Split(sums(graph.Mul(a, graph.Reverse(b, 1))), 1, 2)
	return scalar{same, graph.Sub(crossed[0], crossed[1])}
}

func squares(v *graph.Node) *graph.Node { return total(sums(graph.Square(v))) }

// sums adds up the last axis, as a product with ones, which XLA runs faster than a sum.
func sums(v *graph.Node) *graph.Node {
	n := v.Shape().Dim(2)
	ones := gradients.Stored(graph.BroadcastToDims(constant(v, 1), n))
	return graph.Reshape(graph.Einsum("rn,n->r", gradients.Stored(graph.Reshape(v, -1, n)), ones), v.Shape().Dim(0), -1, 1)
}

func total(parts *graph.Node) *graph.Node { return graph.ReduceAndKeep(parts, graph.ReduceSum, 1) }

// quotient is a/b, and 0 where b is 0.
func quotient(a, b *graph.Node) *graph.Node {
	zero := graph.IsZero(b)
	return graph.Mul(graph.Div(a, graph.Where(zero, graph.OnesLike(b), b)), graph.ConvertDType(graph.LogicalNot(zero), b.DType()))
}

func constant(like *graph.Node, value float64) *graph.Node {
	return graph.Scalar(like.Graph(), like.DType(), value)
}
