package blocks

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// Convolution is a convolution with a bias, over a grid of any rank, with zeros
// beyond its edges. Its "weight" is [Size^axes·inputs, outputs].
type Convolution struct {
	// Size is the kernel's odd length along each axis.
	Size int `default:"3"`
	// Stride keeps every so many nodes. It must divide the grid's sizes.
	Stride int `default:"1"`
	// Standardised gives each output's kernel mean 0 and norm 1, which suits a
	// [GroupNorm] after it (Qiao et al., 2019).
	Standardised bool
}

// Apply maps x [batch, grid…, inputs] to [batch, grid/Stride…, outputs]. It
// gathers each node's neighbours as channels, and makes one matrix product.
func (c Convolution) Apply(s *Scope, x *graph.Node, outputs int) *graph.Node {
	c = Defaults(c)
	if c.Size%2 == 0 {
		Refuse("Convolution.Size is %d: it must be odd", c.Size)
	}
	for axis := x.Rank() - 2; axis > 0; axis-- {
		x = c.neighbours(x, axis)
	}
	inputs := x.Shape().Dim(-1)
	kernel := s.Weight("weight", FanIn(inputs), inputs, outputs)
	if c.Standardised {
		kernel = graph.MulScalar(graph.Transpose(Normalise(graph.Transpose(kernel, 0, 1), 1e-5), 0, 1), 1/math.Sqrt(float64(inputs)))
	}
	return graph.Add(Apply(x, kernel), alongLast(s.Weight("bias", FanIn(inputs), outputs), x))
}

func (c Convolution) neighbours(x *graph.Node, axis int) *graph.Node {
	n := x.Shape().Dim(axis)
	if n%c.Stride != 0 {
		Refuse("Convolution.Stride is %d: it must divide the %d nodes of axis %d", c.Stride, n, axis-1)
	}
	padding := make([]backends.PadAxis, x.Rank())
	padding[axis] = backends.PadAxis{Start: c.Size / 2, End: c.Size / 2}
	padded := graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), padding...)
	taps := make([]*graph.Node, c.Size)
	for i := range taps {
		taps[i] = graph.SliceAxis(padded, axis, graph.AxisRange(i, i+n))
	}
	x = graph.Concatenate(taps, -1)
	if c.Stride == 1 {
		return x
	}
	groups := graph.Reshape(x, slices.Replace(slices.Clone(x.Shape().Dimensions), axis, axis+1, n/c.Stride, c.Stride)...)
	return graph.Squeeze(graph.SliceAxis(groups, axis+1, graph.AxisElem(0)), axis+1)
}

// Stencil is the convolution of Convolution{}, 3 nodes wide along each axis, made quicker on a CPU.
// It gathers neighbours along all axes but the first, and along that one it sums shifted products,
// so its widest value is a third as wide. Its "weight" is [3, 3^(axes − 1)·inputs, outputs].
func Stencil(s *Scope, x *graph.Node, outputs int) *graph.Node {
	if x.Rank() < 3 {
		Refuse("a stencil needs the shape [batch, grid…, channels], not %v", x.Shape().Dimensions)
	}
	for axis := x.Rank() - 2; axis > 1; axis-- {
		x = gatherTaps(x, axis)
	}
	inputs := x.Shape().Dim(-1)
	weight, bias := s.Weight("weight", FanIn(3*inputs), 3, inputs, outputs), s.Weight("bias", FanIn(3*inputs), outputs)
	matrix := graph.Reshape(graph.Transpose(graph.Reverse(weight, 0), 0, 1), inputs, 3*outputs)
	none := graph.ZerosLike(bias) // Only the middle tap is inside the grid at every node.
	return sumTaps(affine(x, matrix, graph.Concatenate([]*graph.Node{none, bias, none}, 0)), 1)
}

// gatherTaps joins x[i − 1], x[i] and x[i + 1] along an axis as channels.
func gatherTaps(x *graph.Node, axis int) *graph.Node {
	x = gradients.Stored(x)
	taps := graph.Concatenate([]*graph.Node{gradients.Stored(shift(x, axis, -1)), x, gradients.Stored(shift(x, axis, 1))}, -1)
	return gradients.Custom(x, gradients.Stored(taps), func(v *graph.Node) *graph.Node { return sumTaps(v, axis) })
}

// sumTaps is a[i + 1] + b[i] + c[i − 1], for the thirds (a, b, c) of x's channels: the adjoint of gatherTaps.
func sumTaps(x *graph.Node, axis int) *graph.Node {
	x = gradients.Stored(x)
	taps := graph.Split(x, -1, 3)
	sum := graph.Add(graph.Add(shift(taps[0], axis, 1), taps[1]), shift(taps[2], axis, -1))
	return gradients.Custom(x, gradients.Stored(sum), func(v *graph.Node) *graph.Node { return gatherTaps(v, axis) })
}

// shift is x[i + by] along an axis, and zero beyond its ends.
func shift(x *graph.Node, axis, by int) *graph.Node {
	padding := make([]backends.PadAxis, x.Rank())
	padding[axis] = backends.PadAxis{Start: -by, End: by}
	return graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), padding...)
}

// GroupNorm normalises x [batch, grid…, channels] over the grid and each group of
// channels, then applies a learned "scale" and "shift" to each channel (Wu and He, 2018).
func GroupNorm(s *Scope, x *graph.Node, groups int) *graph.Node {
	batch, width := x.Shape().Dim(0), x.Shape().Dim(-1)
	if groups < 1 || width%groups != 0 {
		Refuse("%d channels do not fall into %d equal groups: make the width a multiple of the number of groups", width, groups)
	}
	mean := func(x *graph.Node) *graph.Node { // of each channel's group, [batch, 1, width]
		grouped := graph.Reshape(graph.ReduceMean(x, 1), batch, groups, -1)
		return graph.Reshape(graph.BroadcastToShape(graph.ReduceAndKeep(grouped, graph.ReduceMean, 2), grouped.Shape()), batch, 1, width)
	}
	centred := graph.Sub(Tokens(x), mean(Tokens(x)))
	normal := graph.ReshapeWithShape(graph.Mul(centred, graph.Rsqrt(graph.AddScalar(mean(graph.Square(centred)), 1e-5))), x.Shape())
	return Scale{Spread: s.Weight("scale", Filled(1), width), Mean: s.Weight("shift", Filled(0), width)}.Decode(normal)
}

// SiLU is x/(1 + e^(−x)).
func SiLU(x *graph.Node) *graph.Node { return graph.Mul(x, graph.Logistic(x)) }
