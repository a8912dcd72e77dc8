package blocks

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// Places are where a field's values lie: the nodes of a grid, or scattered points in no order.
type Places struct {
	// Grid is the number of nodes along each axis, or of points. Trained is the training data's grid, or the number of Anchors.
	Grid, Trained []int
	// Points are positions [1 or batch, points, d], scaled so that those of training fill the unit cube. They are nil on a grid.
	Points *graph.Node
	// Present is 1 for a point that a sample has and 0 for one that only fills the shape, [batch, points, 1]. Nil is all 1.
	Present *graph.Node
	// Anchors are up to 1,024 positions of training points, [1, anchors, d], which are saved with the weights.
	// Each is the farthest from those before it, so the first few are spread evenly too.
	Anchors *graph.Node
}

// From is where the input lies.
func (in Input) From() Places {
	if in.Points != nil {
		return *in.Points
	}
	return Places{Grid: in.Grid(), Trained: in.TrainedGrid}
}

// To is where the output lies.
func (in Input) To() Places {
	if in.Output != nil {
		return *in.Output
	}
	return in.From()
}

// Axes is the number of coordinates of a place.
func (p Places) Axes() int {
	if p.Points != nil {
		return p.Points.Shape().Dim(-1)
	}
	return len(p.Grid)
}

// Resolution is the training data's number of nodes along each axis. For points it is that of a cube with as many as the Anchors.
func (p Places) Resolution() []int {
	if p.Points == nil {
		return p.Trained
	}
	return slices.Repeat([]int{max(int(math.Round(math.Pow(float64(p.Trained[0]), 1/float64(p.Axes())))), 2)}, p.Axes())
}

// Fixed are the places that weights can belong to, as they are the same for every batch: the training grid, or the Anchors.
func (p Places) Fixed() Places {
	return Places{Grid: p.Trained, Trained: p.Trained, Points: p.Anchors, Anchors: p.Anchors}
}

// Positions lists the places on the unit cube, [1 or batch, nodes, axes].
func (p Places) Positions(s *Scope) *graph.Node {
	if p.Points != nil {
		return p.Points
	}
	shape := shapes.Make(s.pass.DType, slices.Concat([]int{1}, p.Grid, []int{1})...)
	var axes []*graph.Node
	for axis, n := range p.Grid {
		axes = append(axes, graph.DivScalar(graph.Iota(s.pass.Program.Graph, shape, 1+axis), max(n-1, 1)))
	}
	return Tokens(Join(axes...))
}

// At evaluates x [1 or batch, Grid…, channels] at positions [1 or batch, m, axes]. On a grid it is [Interpolate].
// Between points it is their mean with weights 1/distance⁴ (Shepard, 1968), which is exact at each point and ignores their order.
func (p Places) At(x, positions *graph.Node) *graph.Node {
	if p.Points == nil {
		return Interpolate(x, positions)
	}
	weights := p.nearness(positions)
	return batchProduct(graph.Div(weights, graph.ReduceAndKeep(weights, graph.ReduceSum, 2)), x)
}

// nearness is Shepard's weights, [1 or batch, m, points]. Points within 1e-4 of a position count as lying there.
func (p Places) nearness(positions *graph.Node) *graph.Node {
	if positions.Shape().Dim(-1) != p.Axes() {
		Refuse("positions have shape %v, but the points have %d coordinates", positions.Shape().Dimensions, p.Axes())
	}
	squares := graph.Scalar(positions.Graph(), positions.DType(), 1e-8)
	for axis := range p.Axes() {
		along := func(x *graph.Node) *graph.Node { return graph.SliceAxis(x, 2, graph.AxisElem(axis)) }
		squares = graph.Add(squares, graph.Square(graph.Sub(along(positions), graph.Transpose(along(p.Points), 1, 2))))
	}
	weights := graph.Reciprocal(graph.Square(squares))
	if p.Present != nil {
		weights = graph.Mul(weights, graph.Transpose(p.Present, 1, 2))
	}
	return graph.StopGradient(weights)
}

// Onto carries x from these places to others, and gives [1 or batch, their Grid…, channels]. Between grids it is
// [Resample]. From points it leaves out values that are NaN, and gives 0 for a channel that has no other.
func (p Places) Onto(s *Scope, x *graph.Node, to Places) *graph.Node {
	switch {
	case p.Points == nil && to.Points == nil:
		return Resample(s, x, to.Grid)
	case p.Points == nil:
		return Interpolate(x, to.Points)
	}
	known, weights := graph.IsFinite(graph.StopGradient(x)), p.nearness(to.Positions(s))
	total := batchProduct(weights, graph.StopGradient(graph.ConvertDType(known, x.DType())))
	return OnGrid(graph.Div(batchProduct(weights, graph.Where(known, x, graph.ZerosLike(x))), graph.MaxScalar(total, 1e-20)), to.Grid)
}
