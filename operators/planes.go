package operators

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Complex fields are kept as planes, [2, z, batch, x], with the real part first. A
// transform along either axis is then one real matrix product, with no transpose.

// channelsLast turns planes into [batch, z, x, 2], and asPlanes turns them back.
func channelsLast(u *graph.Node) *graph.Node { return graph.TransposeAllAxes(u, 2, 1, 3, 0) }
func asPlanes(u *graph.Node) *graph.Node     { return graph.TransposeAllAxes(u, 3, 1, 0, 2) }

// batchFirst turns planes into [batch, 2, z, x], and planesFirst turns them back.
func batchFirst(u *graph.Node) *graph.Node  { return graph.TransposeAllAxes(u, 2, 0, 1, 3) }
func planesFirst(u *graph.Node) *graph.Node { return graph.TransposeAllAxes(u, 1, 2, 0, 3) }

// complexNumber is re + i·im, with the rank of like.
func complexNumber(like *graph.Node, re, im float64) *graph.Node {
	return graph.Reshape(graph.ConstAs(like, []float64{re, im}), append([]int{2}, slices.Repeat([]int{1}, like.Rank()-1)...)...)
}

func conjugate(u *graph.Node) *graph.Node { return graph.Mul(u, complexNumber(u, 1, -1)) }

func timesI(u *graph.Node) *graph.Node {
	return graph.Mul(graph.Reverse(u, 0), complexNumber(u, -1, 1))
}

func squaredModulus(u *graph.Node) *graph.Node {
	return graph.ReduceAndKeep(graph.Square(u), graph.ReduceSum, 0)
}

// complexProduct multiplies entry by entry. Axes of size 1 are repeated.
func complexProduct(a, b *graph.Node) *graph.Node {
	parts := graph.Split(a, 0, 2)
	return graph.Add(graph.Mul(parts[0], b), graph.Mul(parts[1], timesI(b)))
}

// leftMatrix is the real [[Re, −Im], [Im, Re]] of a complex matrix [2, rows, columns].
func leftMatrix(a *graph.Node) *graph.Node {
	return graph.Reshape(graph.Concatenate([]*graph.Node{a, timesI(a)}, 2), 2*a.Shape().Dim(1), -1)
}

// synthesisingMatrix is [Re; Im] of a basis [2, modes, nodes], and analysingMatrix is its transpose.
func synthesisingMatrix(basis *graph.Node) *graph.Node {
	return graph.Reshape(basis, -1, basis.Shape().Dim(2))
}

func analysingMatrix(basis *graph.Node) *graph.Node {
	return graph.Transpose(synthesisingMatrix(basis), 0, 1)
}

// synthesise carries coefficients to the grid, given the leftMatrix and the synthesisingMatrix of two bases.
func synthesise(a, z, x *graph.Node) *graph.Node {
	both := graph.Reshape(graph.Concatenate([]*graph.Node{a, timesI(a)}, 3), -1, x.Shape().Dim(0))
	u := graph.MatMul(z, graph.Reshape(graph.MatMul(both, x), z.Shape().Dim(1), -1))
	return graph.Reshape(u, 2, -1, a.Shape().Dim(2), x.Shape().Dim(1))
}

// analyse carries a field to coefficients, given the leftMatrix and the analysingMatrix of two bases.
func analyse(u, z, x *graph.Node) *graph.Node {
	both := graph.MatMul(graph.Reshape(graph.MatMul(z, graph.Reshape(u, z.Shape().Dim(1), -1)), -1, x.Shape().Dim(0)), x)
	parts := graph.Split(graph.Reshape(both, 2, -1, u.Shape().Dim(2), x.Shape().Dim(1)), 3, 2)
	return graph.Add(parts[0], timesI(parts[1]))
}
