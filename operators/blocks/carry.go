package blocks

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

const (
	// The dense path of Carry reads at most denseReads nodes, and writes denseChannels on at most denseWrites.
	denseReads, denseWrites, denseChannels, denseWidth = 256, 64, 8, 128
)

// Carry brings an input on a grid to the grid of its Output, for a model that works on one grid. Package fit calls it.
// The Field that it gives is standardised, and has the channels of either path or of both:
//
//   - With as many axes on both sides, a learned matrix for each axis, which starts as interpolation.
//   - Unless the two grids have the same proportions, and so are likely one domain, a dense path: such matrices
//     shrink the input, and an MLP maps all of it to a coarse field, which is interpolated.
func Carry(s *Scope, in Input) Input {
	from, to := in.TrainedGrid, *in.Output
	x := Resample(s, in.FieldScale.Encode(in.Field), from)
	var paths []*graph.Node
	if len(from) == len(to.Trained) {
		paths = append(paths, remap(s.In("near"), x, to.Trained))
	}
	if !proportional(from, to.Trained) {
		read, coarse := graph.Reshape(remap(s.In("read"), x, shrunk(from, denseReads)), in.Batch(), -1), shrunk(to.Trained, denseWrites)
		code := MLP(s.In("dense"), read, denseWidth, product(coarse)*denseChannels)
		paths = append(paths, Resample(s, OnGrid(graph.Reshape(code, in.Batch(), -1, denseChannels), coarse), to.Trained))
	}
	in.Field, in.TrainedGrid, in.Output, in.Axes = Resample(s, Join(paths...), to.Grid), to.Trained, nil, nil
	for _, n := range to.Grid {
		in.Axes = append(in.Axes, graph.Reshape(Places{Grid: []int{n}}.Positions(s), 1, n))
	}
	in.FieldScale = unitScale(s, in.Field.Shape().Dim(-1))
	in.AxisScale, in.LogStepScale = unitScale(s, len(to.Grid)), unitScale(s, len(to.Grid))
	return in
}

func unitScale(s *Scope, channels int) Scale {
	return Scale{Mean: s.Constant(make([]float64, channels), channels), Spread: s.Constant(slices.Repeat([]float64{1}, channels), channels)}
}

// proportional allows for a node more or less along each axis, as between 17×33 and 32×64.
func proportional(a, b []int) bool {
	if len(a) != len(b) {
		return false
	}
	for axis := range a {
		if ratio := float64(a[axis]*b[0]) / float64(a[0]*b[axis]); ratio < 0.85 || ratio > 1/0.85 {
			return false
		}
	}
	return true
}

// shrunk thins the longest axes of a grid until it has at most so many nodes.
func shrunk(grid []int, nodes int) []int {
	grid = slices.Clone(grid)
	for product(grid) > nodes {
		grid[slices.Index(grid, slices.Max(grid))]--
	}
	return grid
}

// remap multiplies each axis by H + W/√n. H interpolates, or averages where it thins; the weight W starts at zero.
func remap(s *Scope, x *graph.Node, grid []int) *graph.Node {
	for axis, to := range grid {
		from, last := x.Shape().Dim(1+axis), x.Rank()-1
		spacing, hats := float64(from-1)/float64(max(to-1, 1)), make([]float64, from*to)
		for j := range to {
			sum := 0.0
			for i := range from {
				hats[i*to+j] = max(0, 1-math.Abs(float64(i)-float64(j)*spacing)/max(spacing, 1))
				sum += hats[i*to+j]
			}
			for i := range from {
				hats[i*to+j] /= sum
			}
		}
		learned := graph.DivScalar(s.In(axis).Weight("weight", Filled(0), from, to), math.Sqrt(float64(from)))
		x = graph.Transpose(multiply(graph.Transpose(x, 1+axis, last), graph.Add(s.Constant(hats, from, to), learned)), 1+axis, last)
	}
	return x
}
