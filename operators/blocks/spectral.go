package blocks

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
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
	return flip(spectral(s, flip(x), modes, nil))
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

// spectral is Spectral on a flipped field. Each transform is a product with a
// truncated DFT matrix, which costs less than an FFT and is as quick on a prime
// size. With the grid outermost, none of them needs the field transposed.
// A bias, if there is one, joins the mean's frequency, where its gradient needs no sum over the field.
func spectral(s *Scope, v *graph.Node, modes int, bias *graph.Node) *graph.Node {
	dims := v.Shape().Dimensions
	checkModes(dims, modes)
	columns, batch, width := dims[0], dims[len(dims)-2], dims[len(dims)-1]
	mix := func(y *graph.Node, mean int, frequencies ...int) *graph.Node {
		y = mixModes(y, s.Weight("weight", Uniform(0, 1/float64(width*width)), append(frequencies, width, 2, width)...), batch)
		if bias != nil {
			ones := make([]float64, 2*product(frequencies)) // the DFT of a field of ones
			ones[2*mean] = float64(product(dims[:len(dims)-2]))
			y = graph.Add(y, graph.Mul(s.Constant(ones, len(ones)/2, 2, 1, 1, 1), alongLast(bias, y)))
		}
		return y
	}

	there, back := realDFT(s, columns, modes)
	y := graph.MatMul(there, graph.Reshape(v, columns, -1)) // [l, 2, rows, batch, width]
	if len(dims) == 3 {
		y = mix(y, 0, modes)
	} else {
		there, back := complexDFT(s, dims[1], modes)
		y = eachProduct(there, graph.Reshape(y, modes, -1, batch*width)) // [l, k, 2, batch, width]
		y = mix(y, modes, modes, 2*modes)
		y = eachProduct(back, graph.Reshape(y, modes, -1, batch*width))
	}
	return graph.Reshape(graph.MatMul(back, graph.Reshape(y, 2*modes, -1)), dims...)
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
	width := weight.Shape().Dim(-1)
	products := eachProduct(graph.Reshape(y, -1, 2*batch, width), graph.Reshape(weight, -1, width, 2*width))
	products = graph.Reshape(products, -1, 2, batch, 2, width)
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

// realDFT maps n real values to the frequencies 0 … modes−1, as [l, 2], and back.
func realDFT(s *Scope, n, modes int) (there, back *graph.Node) {
	forward, inverse := make([]float64, 2*modes*n), make([]float64, 2*modes*n)
	for l := range modes {
		copies := 2.0
		if l == 0 || 2*l == n {
			copies = 1
		}
		for j := range n {
			for part, value := range twiddle(l, j, n) {
				forward[(2*l+part)*n+j] = value
				inverse[j*2*modes+2*l+part] = value * copies / float64(n)
			}
		}
	}
	return s.Constant(forward, 2*modes, n), s.Constant(inverse, n, 2*modes)
}

// complexDFT maps n complex values, as [2, n], to the frequencies −modes … modes−1,
// as [k, 2], and back. Each matrix is repeated for the modes of the other axis.
func complexDFT(s *Scope, n, modes int) (there, back *graph.Node) {
	forward, inverse := make([]float64, 4*modes*2*n), make([]float64, 4*modes*2*n)
	for k := range 2 * modes {
		for j := range n {
			w := twiddle(k-modes, j, n)
			for i, value := range [4]float64{w[0], -w[1], w[1], w[0]} { // multiplication by w, as a 2×2 matrix
				row, column := 2*k+i/2, i%2*n+j
				forward[row*2*n+column] = value
				inverse[column*4*modes+row] = value / float64(n)
			}
		}
	}
	repeated := func(values []float64, rows, columns int) *graph.Node {
		return graph.BroadcastToDims(s.Constant(values, 1, rows, columns), modes, rows, columns)
	}
	return repeated(forward, 4*modes, 2*n), repeated(inverse, 2*n, 4*modes)
}

// twiddle is exp(−2πi·kj/n), as its real and imaginary parts.
func twiddle(k, j, n int) [2]float64 {
	sin, cos := math.Sincos(2 * math.Pi * float64(k*j%n) / float64(n))
	return [2]float64{cos, -sin}
}
