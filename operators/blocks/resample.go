package blocks

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Resample carries x [batch, grid…, channels] to another grid, linearly in the
// node index along each axis. The first and last nodes of an axis stay in place.
func Resample(s *Scope, x *graph.Node, grid []int) *graph.Node {
	if x.Rank() != len(grid)+2 {
		Refuse("cannot resample shape %v to a grid %v: it must be [batch, grid…, channels]", x.Shape().Dimensions, grid)
	}
	for axis, to := range grid {
		from := x.Shape().Dim(1 + axis)
		if from == to {
			continue
		}
		hats := make([]float64, from*to)
		for at := range hats {
			node := float64(at%to*(from-1)) / float64(max(to-1, 1))
			hats[at] = max(0, 1-math.Abs(node-float64(at/to)))
		}
		last := x.Rank() - 1
		x = graph.Transpose(multiply(graph.Transpose(x, 1+axis, last), s.Constant(hats, from, to)), 1+axis, last)
	}
	return x
}
