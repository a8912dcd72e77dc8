package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/kernels"
)

// Spectral is the kernel integral K of a Fourier neural operator (Li et al., 2021),
// for x [batch, n, channels] or [batch, rows, columns, channels]. It takes each
// channel's DFT, multiplies the channels of each kept frequency by a complex
// matrix of its own, drops the other frequencies, and transforms back:
//
//	(Kx)(r, s) = Re Σ_k Σ_l c_l · x̂(k, l)·R(k, l) · exp(2πi(kr/rows + ls/columns)) / (rows·columns)
//
// Rows keep k = −modes … modes−1. Columns, and the one axis in 1D, keep
// l = 0 … modes−1, with c_l = 2 for the mirror image that is left out (1 at
// l = 0 and at columns/2). The same weights apply on any grid that holds the modes.
//
// R is "weight": [l, k + modes, in, 2, out], or [l, in, 2, out] in 1D, where the
// 2 is the real and the imaginary part. Both start uniform on [0, 1/channels²).
func Spectral(s *Scope, x *graph.Node, modes int) *graph.Node {
	flipped := flip(x)
	dims := flipped.Shape().Dimensions
	return flip(graph.Reshape(kernels.Then(asMatrix(flipped), spectralLayer(s, dims, modes)), dims...))
}

// flip reverses every axis but the channels: [batch, rows, columns, channels]
// becomes [columns, rows, batch, channels], and back.
func flip(x *graph.Node) *graph.Node {
	order := make([]int, x.Rank())
	for axis := range order {
		order[axis] = axis
	}
	slices.Reverse(order[:len(order)-1])
	return graph.TransposeAllAxes(x, order...)
}

// spectralLayer is Spectral for a flipped field of these dims, held as a matrix. A bias may be
// appended to its weights, and then the matrix of a pointwise term.
func spectralLayer(s *Scope, dims []int, modes int) kernels.Step {
	checkModes(dims, modes)
	width, frequencies, mean := dims[len(dims)-1], []int{modes}, 0
	t := kernels.Transform{Columns: dims[0], Batch: dims[len(dims)-2]}
	if len(dims) == 4 {
		t.Rows = dims[1]
		frequencies, mean = []int{modes, 2 * modes}, modes
	}
	ones := make([]float64, 2*product(frequencies)) // the DFT of a field of ones
	ones[2*mean] = float64(product(dims[:len(dims)-2]))
	weight := s.Weight("weight", Uniform(0, 1/float64(width*width)), append(frequencies, width, 2, width)...)
	return kernels.Step{Kind: kernels.Spectral, Weights: []*graph.Node{weight}, Transform: withTables(s, t, modes), Reference: func(v *graph.Node, w []*graph.Node) *graph.Node {
		v = gradients.Stored(v)
		mixed := transformed(s, v, t, modes, func(y *graph.Node) *graph.Node {
			if y = mixModes(y, w[0], t.Batch); len(w) == 1 {
				return y
			}
			// In the mean's frequency, a bias's gradient needs no sum over the field.
			return graph.Add(y, graph.Mul(s.Constant(ones, len(ones)/2, 2, 1, 1, 1), alongLast(w[1], y)))
		})
		if len(w) < 3 {
			return mixed
		}
		return graph.Add(mixed, multiply(v, w[2]))
	}}
}

// transformed applies mix to v's spectrum. Each transform is a product with a truncated DFT matrix, which costs
// less than an FFT and is as quick on a prime size. With the grid outermost, none of them needs the field transposed.
func transformed(s *Scope, v *graph.Node, t kernels.Transform, modes int, mix func(*graph.Node) *graph.Node) *graph.Node {
	there, back := realDFT(s, t.Columns, modes)
	var thereRows, backRows *graph.Node
	if t.Rows > 0 {
		thereRows, backRows = complexDFT(s, t.Rows, modes)
	}
	alongRows := func(matrix, y *graph.Node) *graph.Node {
		if matrix == nil {
			return y
		}
		repeated := graph.BroadcastPrefix(matrix, modes)
		return eachProduct(repeated, graph.Reshape(y, modes, matrix.Shape().Dim(1), -1))
	}
	y := graph.MatMul(there, graph.Reshape(v, t.Columns, -1)) // [l, 2, rows, batch, width]
	y = alongRows(backRows, mix(alongRows(thereRows, y)))     // mixed as [l, k, 2, batch, width]
	return graph.Reshape(graph.MatMul(back, graph.Reshape(y, 2*modes, -1)), v.Shape().Dim(0), -1)
}

func checkModes(flipped []int, modes int) {
	axes := len(flipped) - 2
	if axes != 1 && axes != 2 {
		Refuse("a spectral layer needs a grid of 1 or 2 axes, between the batch and the channels; this one has %d", max(axes, 0))
	}
	if modes < 1 {
		Refuse("a spectral layer has %d modes: it needs 1 or more", modes)
	}
	refuse := func(axis string, points, limit int) {
		Refuse("%d modes do not fit along %s: its %d points, padding included, hold at most %d; use fewer modes or a finer grid",
			modes, axis, points, limit)
	}
	switch columns, rows := flipped[0], flipped[1]; {
	case axes == 1 && modes > columns/2+1:
		refuse("axis 0 of the grid", columns, columns/2+1)
	case axes == 2 && modes > rows/2 && rows/2 <= columns/2+1:
		refuse("axis 0 of the grid (rows)", rows, rows/2)
	case axes == 2 && modes > columns/2+1:
		refuse("axis 1 of the grid (columns)", columns, columns/2+1)
	}
}

// mixModes multiplies y [frequencies, 2, batch, in] by weight [frequencies, in, 2, out]
// as complex numbers, whatever the shapes that hold them. The result is [frequencies, 2, batch, 1, out].
func mixModes(y, weight *graph.Node, batch int) *graph.Node {
	in, out := weight.Shape().Dim(-3), weight.Shape().Dim(-1)
	products := eachProduct(graph.Reshape(y, -1, 2*batch, in), graph.Reshape(weight, -1, in, 2*out))
	products = graph.Reshape(products, -1, 2, batch, 2, out)
	part := func(ofY, ofWeight int) *graph.Node {
		return graph.Slice(products, graph.AxisRange(), graph.AxisElem(ofY), graph.AxisRange(), graph.AxisElem(ofWeight))
	}
	const re, im = 0, 1
	return graph.Concatenate([]*graph.Node{graph.Sub(part(re, re), part(im, im)), graph.Add(part(re, im), part(im, re))}, 1)
}

// eachProduct multiplies a[i] by b[i] for every i.
func eachProduct(a, b *graph.Node) *graph.Node {
	return graph.DotGeneral(a, []int{2}, []int{0}, b, []int{1}, []int{0})
}
