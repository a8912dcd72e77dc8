package blocks

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// denseNodes is the grid size up to which a product with hat weights beats
// gathering corners, whose gradient is a slow scatter.
const denseNodes = 1024

// Interpolate evaluates x [1 or batch, grid…, channels] at positions
// [1 or batch, m, axes], linearly between nodes. Positions run from 0 at the
// first node of an axis to 1 at its last. The result is [1 or batch, m, channels].
func Interpolate(x, positions *graph.Node) *graph.Node {
	grid := x.Shape().Dimensions[1 : x.Rank()-1]
	if positions.Rank() != 3 || positions.Shape().Dim(2) != len(grid) {
		Refuse("positions have shape %v: a grid %v needs [batch, m, %d]", positions.Shape().Dimensions, grid, len(grid))
	}
	nodes := make([]*graph.Node, len(grid)) // fractional node numbers, [batch, m, 1]
	for axis, n := range grid {
		nodes[axis] = graph.MulScalar(graph.SliceAxis(positions, 2, graph.AxisElem(axis)), float64(n-1))
	}
	if product(grid) > denseNodes {
		return gatherCorners(Tokens(x), grid, nodes)
	}
	batch, m := positions.Shape().Dim(0), positions.Shape().Dim(1)
	weights := graph.Ones(x.Graph(), shapes.Make(x.DType(), batch, m, 1))
	for axis, n := range grid {
		distance := graph.Abs(graph.Sub(nodes[axis], graph.Iota(x.Graph(), shapes.Make(x.DType(), 1, 1, n), 2)))
		hat := graph.MaxScalar(graph.OneMinus(distance), 0)
		weights = graph.Reshape(graph.Mul(graph.InsertAxes(weights, -1), graph.InsertAxes(hat, 2)), batch, m, -1)
	}
	return batchProduct(weights, Tokens(x))
}

// batchProduct multiplies [1 or batch, m, k] by [1 or batch, k, n].
func batchProduct(a, b *graph.Node) *graph.Node {
	switch {
	case a.Shape().Dim(0) == b.Shape().Dim(0):
		return graph.Einsum("bmk,bkn->bmn", a, b)
	case b.Shape().Dim(0) == 1:
		return multiply(a, graph.Squeeze(b, 0))
	default:
		// One wide product.
		wide := multiply(graph.Squeeze(a, 0), graph.Reshape(graph.Transpose(b, 0, 1), b.Shape().Dim(1), -1))
		return graph.Transpose(graph.Reshape(wide, -1, b.Shape().Dim(0), b.Shape().Dim(2)), 0, 1)
	}
}

func gatherCorners(x *graph.Node, grid []int, nodes []*graph.Node) *graph.Node {
	samples := x.Shape().Dim(0)
	rows := graph.Reshape(x, -1, x.Shape().Dim(-1))
	var sum *graph.Node
	for corner := range 1 << len(grid) {
		row := graph.Iota(x.Graph(), shapes.Make(dtypes.Int32, samples, 1, 1), 0)
		weight := graph.ScalarOne(x.Graph(), x.DType())
		for axis, n := range grid {
			node := graph.AddScalar(graph.Floor(nodes[axis]), corner>>axis&1)
			weight = graph.Mul(weight, graph.OneMinus(graph.Abs(graph.Sub(nodes[axis], node))))
			row = graph.Add(graph.MulScalar(row, n), graph.ConvertDType(graph.MinScalar(node, n-1), dtypes.Int32))
		}
		if term := graph.Mul(weight, graph.Gather(rows, row)); sum == nil {
			sum = term
		} else {
			sum = graph.Add(sum, term)
		}
	}
	return sum
}
