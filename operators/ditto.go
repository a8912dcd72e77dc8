package operators

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// DiTTO is the U-Net with attention of Ovadia et al. (2023), in which a scalar
// scales and shifts the features of every block. Theirs is time; here it is
// each of the params. It works on 1D and 2D grids. Convolutions belong to one
// resolution, so on another grid its input and output are interpolated.
//
// The authors' sizes are DiTTO{Levels: []int{1, 2, 4, 8}, Heads: 4, HeadWidth: 32}.
type DiTTO struct {
	// Width is the number of channels at full resolution: even, 4 or more, and a multiple of Groups.
	Width int `default:"16"`
	// Levels multiply Width. Each level has half the nodes of the one before, along every axis.
	Levels []int `default:"[1,2,4]"`
	// Heads and HeadWidth size the attention.
	Heads     int `default:"2"`
	HeadWidth int `default:"16"`
	// Groups is the number of groups in group normalisation.
	Groups int `default:"8"`
}

// Revision changes whenever the same settings give another result.
func (DiTTO) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (d DiTTO) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	d = blocks.Defaults(d)
	d.check(in)
	e, last := d.embed(s.In("embed"), in), len(d.Levels)-1
	x := blocks.Resample(s, blocks.Join(in.Standard().Field, in.Positions()), in.TrainedGrid)
	h := blocks.Convolution{Size: 7}.Apply(s.In("input"), padToMultiple(x, 1<<last), d.Width)

	widths := []int{d.Width}
	var skips [][2]*graph.Node
	for i, multiplier := range d.Levels {
		level, down := s.In("down", i), blocks.Convolution{Stride: 2}
		if i == last {
			down.Stride = 1
		}
		first := d.block(level.In(0), h, e, widths[i])
		h = d.attend(level.In("attention"), d.block(level.In(1), first, e, widths[i]), linearMix)
		skips, widths = append(skips, [2]*graph.Node{first, h}), append(widths, multiplier*d.Width)
		h = down.Apply(level.In("resize"), h, widths[i+1])
	}

	h = d.block(s.In("middle", 0), h, e, widths[last+1])
	h = d.attend(s.In("middle", "attention"), h, softmaxMix)
	h = d.block(s.In("middle", 1), h, e, widths[last+1])

	for i, skip := range slices.Backward(skips) {
		level := s.In("up", i)
		h = d.block(level.In(0), blocks.Join(h, skip[1]), e, widths[i+1])
		h = d.block(level.In(1), blocks.Join(h, skip[0]), e, widths[i+1])
		if h = d.attend(level.In("attention"), h, linearMix); i > 0 {
			h = doubled(h)
		}
		h = blocks.Convolution{}.Apply(level.In("resize"), h, widths[i])
	}

	u := blocks.Linear(s.In("output"), d.block(s.In("final"), h, e, d.Width), in.Outputs)
	for axis, n := range in.TrainedGrid {
		u = graph.SliceAxis(u, 1+axis, graph.AxisRange(0, n))
	}
	return in.TargetScale.Decode(blocks.Resample(s, u, in.Grid()))
}

func (d DiTTO) check(in blocks.Input) {
	switch {
	case len(in.Axes) > 2:
		blocks.Refuse("DiTTO needs a 1D or 2D grid, not %v: try operators.DeepONet", in.Grid())
	case d.Width < 4 || d.Width%2 != 0 || d.Width%d.Groups != 0:
		blocks.Refuse("DiTTO.Width is %d: it must be even, 4 or more, and a multiple of Groups, which is %d", d.Width, d.Groups)
	case len(d.Levels) == 0 || slices.Min(d.Levels) < 1:
		blocks.Refuse("DiTTO.Levels is %v: it needs one or more positive multipliers, such as [1 2 4]", d.Levels)
	case math.Ldexp(1, len(d.Levels)-1) > float64(slices.Max(in.TrainedGrid)):
		blocks.Refuse("DiTTO.Levels is %v, but a grid %v cannot be halved %d times: use fewer", d.Levels, in.TrainedGrid, len(d.Levels)-1)
	}
}

// embed sums a sinusoidal embedding of each param, [batch, 4·width]. It is nil without params.
func (d DiTTO) embed(s *blocks.Scope, in blocks.Input) *graph.Node {
	if in.Params == nil {
		return nil
	}
	// Most frequencies are tiny, so a param is stretched to span about 100.
	frequencies := make([]float64, d.Width/2)
	for i := range frequencies {
		frequencies[i] = 30 * math.Pow(10000, -float64(i)/float64(len(frequencies)-1))
	}
	e := graph.ScalarZero(in.Params.Graph(), in.Params.DType())
	for i, param := range graph.Split(in.Standard().Params, 1, in.Params.Shape().Dim(1)) {
		phase := graph.Mul(param, s.Constant(frequencies, 1, len(frequencies)))
		e = graph.Add(e, blocks.MLP(s.In(i), blocks.Join(graph.Sin(phase), graph.Cos(phase)), 4*d.Width, 4*d.Width))
	}
	return e
}

// block is x + SiLU(GN(conv(h))), with h = SiLU(GN(conv(x))·(1 + scale) + shift).
func (d DiTTO) block(s *blocks.Scope, x, e *graph.Node, width int) *graph.Node {
	convolve := func(s *blocks.Scope, x *graph.Node) *graph.Node {
		return blocks.GroupNorm(s.In("norm"), blocks.Convolution{Standardised: true}.Apply(s, x, width), d.Groups)
	}
	h := convolve(s.In(0), x)
	if e != nil {
		both := blocks.Linear(s.In("modulation"), blocks.SiLU(e), 2*width)
		halves := graph.Split(blocks.OnGrid(both, slices.Repeat([]int{1}, x.Rank()-2)), -1, 2)
		h = graph.Add(graph.Mul(h, graph.OnePlus(halves[0])), halves[1])
	}
	if x.Shape().Dim(-1) != width {
		x = blocks.Linear(s.In("shortcut"), x, width)
	}
	return graph.Add(x, blocks.SiLU(convolve(s.In(1), blocks.SiLU(h))))
}

// attend is x + attention(LayerNorm(x)). Mix combines q, k and v, each [batch, nodes, heads, width].
func (d DiTTO) attend(s *blocks.Scope, x *graph.Node, mix func(q, k, v *graph.Node) *graph.Node) *graph.Node {
	h, batch := blocks.LayerNorm(s.In("norm"), blocks.Tokens(x), 1e-5), x.Shape().Dim(0)
	heads := func(name string) *graph.Node {
		return graph.Reshape(blocks.Project(s.In(name), h, d.Heads*d.HeadWidth), batch, -1, d.Heads, d.HeadWidth)
	}
	mixed := graph.Reshape(mix(heads("query"), heads("key"), heads("value")), batch, -1, d.Heads*d.HeadWidth)
	return graph.Add(x, graph.ReshapeWithShape(blocks.Linear(s.In("out"), mixed, x.Shape().Dim(-1)), x.Shape()))
}

// linearMix takes the softmax of q over its features, and of k over the nodes.
func linearMix(q, k, v *graph.Node) *graph.Node {
	return graph.Einsum("bnhd,bhde->bnhe", graph.Softmax(q, 3), graph.Einsum("bnhd,bnhe->bhde", graph.Softmax(k, 1), v))
}

func softmaxMix(q, k, v *graph.Node) *graph.Node {
	scores := graph.DivScalar(graph.Einsum("bmhd,bnhd->bhmn", q, k), math.Sqrt(float64(q.Shape().Dim(3))))
	return graph.Einsum("bhmn,bnhe->bmhe", graph.Softmax(scores, 3), v)
}

// padToMultiple adds zeros after each axis of the grid.
func padToMultiple(x *graph.Node, multiple int) *graph.Node {
	padding := make([]backends.PadAxis, x.Rank())
	for axis := 1; axis < x.Rank()-1; axis++ {
		padding[axis].End = (multiple - x.Shape().Dim(axis)%multiple) % multiple
	}
	return graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), padding...)
}

// doubled repeats every node along each axis of the grid.
func doubled(x *graph.Node) *graph.Node {
	for axis := 1; axis < x.Rank()-1; axis++ {
		dims := slices.Clone(x.Shape().Dimensions)
		dims[axis] *= 2
		x = graph.Reshape(graph.Stack([]*graph.Node{x, x}, axis+1), dims...)
	}
	return x
}
