package operators

import (
	"math/bits"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/gradients"
)

// UNet is the convolutional network of Ronneberger, Fischer and Brox (2015), on 1D, 2D
// and 3D grids of any size. Between a linear lift and a linear projection, each level is
//
//	v ← block(v)
//	v ← block(v + up(next level(down(v)))), where block(v) = v + conv(GELU(conv(v)))
//
// and the coarsest is one block. Here conv is a [blocks.Stencil], and down and up are
// linear maps between a cell, of 2 nodes along each axis, and one node of the coarser grid.
// The paper's network pools by the maximum, joins its skips as channels, and has ReLU and no residuals.
//
// Convolutions belong to one resolution, so on another grid than the
// training one its input and output are interpolated. It treats nodes as evenly spaced.
type UNet struct {
	// Width is the number of channels at full resolution. The next level has twice as many, and the rest four times.
	Width int `default:"16"`
	// Depth is the number of times that the grid is halved, rounding up. Zero halves it at least once,
	// and until no axis has more than 4 nodes, so that every output depends on the whole input.
	Depth int `default:"0"`
}

// Revision changes whenever the same settings give another result.
func (UNet) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (m UNet) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	m = blocks.Defaults(m)
	m.Depth = m.depthOn(in.TrainedGrid)
	x := blocks.Resample(s, blocks.Join(in.Standard().Channels(), in.Positions()), in.TrainedGrid)
	u := blocks.Linear(s.In("project"), m.level(s, blocks.Linear(s.In("lift"), x, m.Width), 0), in.Outputs)
	return in.TargetScale.Decode(blocks.Resample(s, u, in.Grid()))
}

func (m UNet) depthOn(grid []int) int {
	if len(grid) > 3 {
		blocks.Refuse("UNet needs a 1D, 2D or 3D grid, not %v: try operators.DeepONet", grid)
	}
	toOneNode := bits.Len(uint(slices.Max(grid) - 1))
	if m.Depth > toOneNode {
		blocks.Refuse("UNet.Depth is %d, but a grid %v can be halved only %d times: use fewer, or 0 to suit the grid", m.Depth, grid, toOneNode)
	}
	if m.Depth == 0 {
		return max(toOneNode-2, 1)
	}
	return m.Depth
}

// level keeps the shape of v, [batch, grid…, width].
func (m UNet) level(s *blocks.Scope, v *graph.Node, index int) *graph.Node {
	down, up := s.In("down", index), s.In("up", index)
	if v = convolutionBlock(down, v); index == m.Depth {
		return v
	}
	cells := toCells(v)
	coarse := m.level(s, blocks.Linear(down.In("resize"), cells, m.Width<<min(index+1, 2)), index+1)
	cells = blocks.Linear(up.In("resize"), coarse, cells.Shape().Dim(-1))
	return convolutionBlock(up, graph.Add(v, fromCells(cells, v.Shape().Dimensions)))
}

func convolutionBlock(s *blocks.Scope, v *graph.Node) *graph.Node {
	width := v.Shape().Dim(-1)
	return graph.Add(v, blocks.Stencil(s.In(1), blocks.GELU(blocks.Stencil(s.In(0), v, width)), width))
}

// toCells halves the grid, rounding up, and makes channels of the nodes in each cell.
func toCells(v *graph.Node) *graph.Node {
	dims := v.Shape().Dimensions
	split, order := cellLayout(dims)
	coarse, zeros := slices.Clone(dims), make([]backends.PadAxis, len(dims))
	for axis := 1; axis < len(dims)-1; axis++ {
		coarse[axis] = split[2*axis-1]
		zeros[axis].End = coarse[axis]*split[2*axis] - dims[axis]
	}
	coarse[len(dims)-1] = -1
	v = graph.Reshape(graph.Pad(v, graph.ScalarZero(v.Graph(), v.DType()), zeros...), split...)
	return gradients.Stored(graph.Reshape(graph.TransposeAllAxes(v, order...), coarse...))
}

// fromCells undoes toCells, for a field of these dims.
func fromCells(cells *graph.Node, dims []int) *graph.Node {
	split, order := cellLayout(dims)
	gathered, back := make([]int, len(order)), make([]int, len(order))
	for at, axis := range order {
		gathered[at], back[axis] = split[axis], at
	}
	padded, inside := slices.Clone(dims), []graph.SliceAxisSpec{graph.AxisRange()}
	for axis := 1; axis < len(dims)-1; axis++ {
		padded[axis], inside = split[2*axis-1]*split[2*axis], append(inside, graph.AxisRange(0, dims[axis]))
	}
	v := graph.TransposeAllAxes(graph.Reshape(cells, gathered...), back...)
	return gradients.Stored(graph.Slice(graph.Reshape(v, padded...), inside...))
}

// cellLayout splits each axis of a field's grid into [cells, nodes of a cell], and orders the
// result as [batch, cells…, nodes of a cell…, channels]. An axis of one node has a cell of one.
func cellLayout(dims []int) (split, order []int) {
	split, order = []int{dims[0]}, []int{0}
	var within []int
	for _, n := range dims[1 : len(dims)-1] {
		order, within = append(order, len(split)), append(within, len(split)+1)
		split = append(split, (n+1)/2, min(n, 2))
	}
	return append(split, dims[len(dims)-1]), slices.Concat(order, within, []int{len(split)})
}
