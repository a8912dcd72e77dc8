package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Derivative is ∂u/∂x along one axis, counted from 0, for u [batch, grid…, channels] on the output's grid. It is that of the
// parabola through each node and its two nearest, in the mesh's coordinates: of second order on any mesh, at the ends too.
func (in Input) Derivative(u *graph.Node, axis int) *graph.Node {
	steps, slopes, bends := in.differences(u, axis)
	n := u.Shape().Dim(1 + axis)
	half := func(bends, steps *graph.Node) *graph.Node { return graph.DivScalar(graph.Mul(bends, steps), 2) }
	first := graph.Sub(along(slopes, axis, 0, 1), half(along(bends, axis, 0, 1), along(steps, axis, 0, 1)))
	behind := graph.Concatenate([]*graph.Node{bends, along(bends, axis, n-3, n-2)}, 1+axis)
	return graph.Concatenate([]*graph.Node{first, graph.Add(slopes, half(behind, steps))}, 1+axis)
}

// SecondDerivative is ∂²u/∂x² of the same parabolas. It is of second order inside a smooth mesh, and of first at the ends.
func (in Input) SecondDerivative(u *graph.Node, axis int) *graph.Node {
	_, _, bends := in.differences(u, axis)
	n := u.Shape().Dim(1 + axis)
	return graph.Concatenate([]*graph.Node{along(bends, axis, 0, 1), bends, along(bends, axis, n-3, n-2)}, 1+axis)
}

// Laplacian is the sum of SecondDerivative over the axes.
func (in Input) Laplacian(u *graph.Node) *graph.Node {
	sum := in.SecondDerivative(u, 0)
	for axis := 1; axis < u.Rank()-2; axis++ {
		sum = graph.Add(sum, in.SecondDerivative(u, axis))
	}
	return sum
}

// Interior is u without the first and last node of each axis of its grid.
func Interior(u *graph.Node) *graph.Node {
	for axis := range u.Rank() - 2 {
		u = along(u, axis, 1, u.Shape().Dim(1+axis)-1)
	}
	return u
}

func along(u *graph.Node, axis, from, to int) *graph.Node {
	return graph.SliceAxis(u, 1+axis, graph.AxisRange(from, to))
}

// differences are the n − 1 steps of an axis, u's slope over each, and its second derivative at the n − 2 inner nodes.
func (in Input) differences(u *graph.Node, axis int) (steps, slopes, bends *graph.Node) {
	to := in.To()
	switch {
	case to.Points != nil:
		Refuse("derivatives need a grid, and these values lie at scattered points")
	case u.Rank() != len(to.Grid)+2 || !slices.Equal(u.Shape().Dimensions[1:u.Rank()-1], to.Grid):
		Refuse("cannot differentiate shape %v: it must be [batch, grid…, channels] on the whole grid %v, so leave Queries at 0", u.Shape().Dimensions, to.Grid)
	case axis < 0 || axis >= len(to.Grid) || to.Grid[axis] < 3:
		Refuse("cannot differentiate along axis %d of the grid %v: it is counted from 0, and needs 3 or more nodes", axis, to.Grid)
	}
	n, dims := to.Grid[axis], slices.Repeat([]int{1}, u.Rank())
	var x *graph.Node
	if in.Output == nil {
		x = in.Axes[axis]
	} else { // a grid of the targets' own spans [0, 1]
		shape := u.Shape().Clone()
		shape.Dimensions = []int{1, n}
		x = graph.DivScalar(graph.Iota(u.Graph(), shape, 1), n-1)
	}
	dims[0], dims[1+axis] = x.Shape().Dim(0), n
	x = graph.Reshape(x, dims...)
	steps = graph.Sub(along(x, axis, 1, n), along(x, axis, 0, n-1))
	slopes = graph.Div(graph.Sub(along(u, axis, 1, n), along(u, axis, 0, n-1)), steps)
	spans := graph.DivScalar(graph.Sub(along(x, axis, 2, n), along(x, axis, 0, n-2)), 2)
	return steps, slopes, graph.Div(graph.Sub(along(slopes, axis, 1, n-1), along(slopes, axis, 0, n-2)), spans)
}
