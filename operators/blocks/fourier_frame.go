package blocks

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/kernels"
)

// FourierFrame is what the Fourier neural operators share around their blocks:
//
//	frame := blocks.FourierFrame{Input: in, Padding: 9}
//	v := frame.Lift(s, 18, 36)
//	v = blocks.GELU(frame.Mix(s.In("block", 0), v, 12)) // and so on
//	return frame.Project(s, v, 18)
//
// Between Lift and Project a field is a matrix, with a column for each channel and
// a row for each node of each sample, in an order that no transform has to change.
// Pointwise layers, such as [MLP], [LayerNorm] and [Dropout], apply to it as they are.
type FourierFrame struct {
	// Input is the batch, on a grid of one, two or three axes.
	Input Input
	// Padding is the number of zeros after each axis of the training grid, which keep
	// the DFT from joining opposite edges. On another grid they span the same length.
	Padding int
	// HalfOpen puts the n nodes of an axis at j/n, not j/(n − 1): the far end of the domain is
	// left out, and every second node of 2n is one of n. It matters on other grids than the training one.
	HalfOpen bool
	// Centred makes Lift append positions on [−1, 1].
	Centred bool
	// Standardise scales inputs and targets by the training set's mean and spread.
	Standardise bool
	// NoPointwise leaves W out of Mix.
	NoPointwise bool
}

// Lift appends to the input's channels the position in [0, 1] along each axis,
// applies the Linear layers "lift/0", "lift/1", … with ReLU between them, and pads.
func (f FourierFrame) Lift(s *Scope, widths ...int) *graph.Node {
	in := f.Input
	if f.Standardise {
		in = in.Standard()
	}
	positions := in.positions(f.intervals)
	if f.Centred {
		positions = graph.AddScalar(graph.MulScalar(positions, 2), -1)
	}
	features := flip(Join(in.Channels(), positions))
	// Padding comes first, while there are few channels. It stays zero because each
	// bias is one more row of its matrix, for a last channel that is 1 inside the domain.
	v := Join(features, graph.StopGradient(graph.OnesLike(graph.SliceAxis(features, -1, graph.AxisElem(0)))))
	zeros := make([]backends.PadAxis, v.Rank())
	for axis, n := range f.layout() {
		zeros[axis].End = n - v.Shape().Dim(axis)
	}
	v = asMatrix(graph.Pad(v, graph.ScalarZero(v.Graph(), v.DType()), zeros...))
	if len(widths) == 0 {
		return graph.SliceAxis(v, -1, graph.AxisRange(0, features.Shape().Dim(-1)))
	}
	for i, width := range widths {
		inputs := v.Shape().Dim(-1) - 1
		weight, bias := linearWeights(s.In("lift", i), inputs, width)
		matrix := graph.Concatenate([]*graph.Node{weight, alongLast(bias, weight)}, 0)
		if i == len(widths)-1 {
			v = Apply(v, matrix)
		} else { // One more column hands that channel on.
			v = ReLU(Apply(v, Join(matrix, s.Constant(append(make([]float64, inputs), 1), inputs+1, 1))))
		}
	}
	return v
}

// Mix is Kv + Wv + b: the [Spectral] layer "spectral" beside the [Linear] layer "pointwise".
func (f FourierFrame) Mix(s *Scope, v *graph.Node, modes int) *graph.Node {
	width := v.Shape().Dim(-1)
	bias := s.In("pointwise").Weight("bias", FanIn(width), width)
	layer := spectralLayer(s.In("spectral"), f.flipped(v).Shape().Dimensions, modes)
	if layer.Weights = append(layer.Weights, bias); !f.NoPointwise {
		layer.Weights = append(layer.Weights, s.In("pointwise").Weight("weight", FanIn(width), width, width))
	}
	return kernels.Then(v, layer)
}

// DropPath is [DropPath] for a field between Lift and Project.
func (f FourierFrame) DropPath(s *Scope, v *graph.Node, rate float64) *graph.Node {
	if rate == 0 || !s.Training() {
		return v
	}
	batch := f.Input.Batch()
	factors := Dropout(s, graph.BroadcastToDims(graph.ScalarOne(v.Graph(), v.DType()), 1, batch), rate)
	return graph.Mul(v, graph.Reshape(graph.BroadcastToDims(factors, v.Shape().Dim(0)/batch, batch), -1, 1))
}

// Field is v in the usual shape, [batch, grid…, channels], with its padding.
func (f FourierFrame) Field(v *graph.Node) *graph.Node { return flip(f.flipped(v)) }

// Project applies the Linear layers "project/0", … with ReLU between them, to each hidden
// width and then to Input.Outputs, and removes the padding. The result is [batch, grid…, outputs].
func (f FourierFrame) Project(s *Scope, v *graph.Node, hidden ...int) *graph.Node {
	for i, width := range hidden {
		v = ReLU(Linear(s.In("project", i), v, width))
	}
	v = Linear(s.In("project", len(hidden)), v, f.Input.Outputs)
	inside := []graph.SliceAxisSpec{graph.AxisRange()}
	for _, n := range f.Input.Grid() {
		inside = append(inside, graph.AxisRange(0, n))
	}
	u := graph.Slice(f.Field(v), inside...)
	if f.Standardise {
		return f.Input.TargetScale.Decode(u)
	}
	return u
}

// intervals is the length of the domain along an axis of n nodes, in their spacing.
func (f FourierFrame) intervals(n int) float64 {
	if f.HalfOpen {
		return float64(n)
	}
	return float64(max(n-1, 1))
}

// layout is the order of a field's rows: the padded axes from last to first, then the batch.
func (f FourierFrame) layout() []int {
	if f.Padding < 0 {
		Refuse("the padding is %d cells: it must be 0 or more", f.Padding)
	}
	dims := []int{f.Input.Batch()}
	for axis, n := range f.Input.Grid() {
		if trained := f.Input.TrainedGrid[axis]; f.Padding > 0 {
			// The DFT's period, in lengths of the domain, stays as it was in training.
			period := float64(trained+f.Padding) / f.intervals(trained)
			n = max(n, int(math.Round(period*f.intervals(n))))
		}
		dims = append(dims, n)
	}
	slices.Reverse(dims)
	return dims
}

func (f FourierFrame) flipped(v *graph.Node) *graph.Node {
	layout := f.layout()
	if v.Rank() != 2 || v.Shape().Dim(0) != product(layout) {
		Refuse("a field of this frame has shape [%d channels], as Lift gives it, not %v", product(layout), v.Shape().Dimensions)
	}
	return graph.Reshape(v, append(layout, -1)...)
}

// asMatrix keeps the channels, and flattens the other axes. XLA would compute a field
// twice if it were used in two shapes, neither of them the one it was computed in.
func asMatrix(x *graph.Node) *graph.Node { return graph.Reshape(x, -1, x.Shape().Dim(-1)) }
