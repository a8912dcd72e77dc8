package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Input is one batch as a model sees it, in physical units.
type Input struct {
	// Field is the input function, [batch, grid…, channels], or [batch, points, channels]. Where training inputs
	// had missing values, those are the channel's mean, and as many channels follow that are 1 if a value is known, else 0.
	Field *graph.Node
	// Params are each sample's scalars, such as α and σ: [batch, count], or nil.
	Params *graph.Node
	// Axes are the coordinates of the nodes along each axis of the grid:
	// [1, n] when the samples share them, else [batch, n]. Points have none.
	Axes []*graph.Node
	// Points is nil on a grid. Output is nil where the output lies at the input's own nodes. See From and To.
	Points, Output *Places
	// Missing says that the targets may hold NaN, for a value that is not known or a point that is absent.
	Missing bool
	// Outputs is the number of channels to predict.
	Outputs int
	// TrainedGrid is the grid of the training data; Field's may be another.
	TrainedGrid []int
	// TrainedSamples is the size of the training set.
	TrainedSamples int
	// Index is each sample's row in its set, as int32 [batch].
	Index *graph.Node

	// These are measured on the training set alone, and saved with the weights.
	// AxisScale and LogStepScale have a channel for each axis of the grid.
	FieldScale, ParamScale, TargetScale, AxisScale, LogStepScale Scale
	// Box decodes the positions of Points into their coordinates.
	Box Scale
}

// Scale is the mean and standard deviation of each channel. A constant channel has spread 1.
type Scale struct{ Mean, Spread *graph.Node }

// Encode is (x − mean)/spread, over x's last axis.
func (s Scale) Encode(x *graph.Node) *graph.Node {
	return graph.Div(graph.Sub(x, alongLast(s.Mean, x)), alongLast(s.Spread, x))
}

// Decode is the inverse of Encode.
func (s Scale) Decode(x *graph.Node) *graph.Node {
	return graph.Add(graph.Mul(x, alongLast(s.Spread, x)), alongLast(s.Mean, x))
}

func alongLast(vector, x *graph.Node) *graph.Node { return graph.ExpandLeftToRank(vector, x.Rank()) }

// Batch is the number of samples.
func (in Input) Batch() int { return in.Field.Shape().Dim(0) }

// Grid is the number of nodes along each axis.
func (in Input) Grid() []int { return slices.Clone(in.Field.Shape().Dimensions[1 : in.Field.Rank()-1]) }

// Standard is the input with Field and Params standardised.
func (in Input) Standard() Input {
	in.Field = in.FieldScale.Encode(in.Field)
	if in.Params != nil {
		in.Params = in.ParamScale.Encode(in.Params)
	}
	return in
}

// Channels is Field followed by Params, repeated at every node: [batch, grid…, channels + count].
func (in Input) Channels() *graph.Node {
	if in.Params == nil {
		return in.Field
	}
	dims := slices.Repeat([]int{1}, in.Field.Rank())
	dims[0], dims[len(dims)-1] = in.Batch(), -1
	return Join(in.Field, graph.Reshape(in.Params, dims...))
}

// Positions is j/(n − 1) along each axis, whatever the mesh: [1, grid…, axes]. For points it is [Places.Points].
func (in Input) Positions() *graph.Node {
	if in.Points != nil {
		return in.Points.Points
	}
	return in.positions(func(n int) float64 { return float64(max(n-1, 1)) })
}

func (in Input) positions(intervals func(n int) float64) *graph.Node {
	return in.overGrid(func(axis *graph.Node) *graph.Node {
		n := axis.Shape().Dim(1)
		index := graph.Iota(axis.Graph(), graph.Slice(axis, graph.AxisElem(0)).Shape(), 1)
		return graph.DivScalar(index, intervals(n))
	})
}

// Coordinates are the nodes' physical coordinates: [1 or batch, grid…, axes].
func (in Input) Coordinates() *graph.Node {
	if in.Points != nil {
		return in.Box.Decode(in.Points.Points)
	}
	return in.overGrid(func(axis *graph.Node) *graph.Node { return axis })
}

// LogSteps is the logarithm of the step that leads to each node, along each
// axis; the first node repeats the second's. Its shape is that of Coordinates.
func (in Input) LogSteps() *graph.Node {
	return in.overGrid(func(axis *graph.Node) *graph.Node {
		n := axis.Shape().Dim(1)
		if n == 1 {
			return graph.ZerosLike(axis)
		}
		steps := graph.Sub(graph.SliceAxis(axis, 1, graph.AxisRange(1, n)), graph.SliceAxis(axis, 1, graph.AxisRange(0, n-1)))
		return graph.Log(graph.Concatenate([]*graph.Node{graph.SliceAxis(steps, 1, graph.AxisElem(0)), steps}, 1))
	})
}

// overGrid spreads a function of each axis over the grid, as one channel each.
func (in Input) overGrid(f func(axis *graph.Node) *graph.Node) *graph.Node {
	if in.Points != nil {
		Refuse("the model needs a grid, and these inputs lie at scattered points: try operators.Transolver, Transformer or DeepONet")
	}
	var channels []*graph.Node
	for i, axis := range in.Axes {
		values := f(axis)
		dims := slices.Repeat([]int{1}, in.Field.Rank())
		dims[0], dims[1+i] = values.Shape().Dim(0), values.Shape().Dim(1)
		channels = append(channels, graph.Reshape(values, dims...))
	}
	return Join(channels...)
}

// Join concatenates channels. Parts have one rank, and their other axes of size 1 are repeated to fit.
func Join(parts ...*graph.Node) *graph.Node {
	dims := slices.Clone(parts[0].Shape().Dimensions)
	for _, part := range parts {
		if part.Rank() != len(dims) {
			Refuse("cannot join the channels of shapes %v and %v: their ranks differ", parts[0].Shape().Dimensions, part.Shape().Dimensions)
		}
		for axis, n := range part.Shape().Dimensions {
			dims[axis] = max(dims[axis], n)
		}
	}
	whole := make([]*graph.Node, len(parts))
	for i, part := range parts {
		dims[len(dims)-1] = part.Shape().Dim(-1)
		whole[i] = graph.BroadcastToDims(part, slices.Clone(dims)...)
	}
	return graph.Concatenate(whole, -1)
}

// Tokens flattens the grid: [batch, grid…, channels] becomes [batch, nodes, channels].
func Tokens(x *graph.Node) *graph.Node {
	return graph.Reshape(x, x.Shape().Dim(0), -1, x.Shape().Dim(-1))
}

// OnGrid is the inverse of Tokens.
func OnGrid(x *graph.Node, grid []int) *graph.Node {
	return graph.Reshape(x, slices.Concat([]int{x.Shape().Dim(0)}, grid, []int{x.Shape().Dim(-1)})...)
}
