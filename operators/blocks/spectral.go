package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/kernels"
)

// Spectral is the kernel integral K of a Fourier neural operator (Li et al., 2021),
// for x [batch, grid…, channels] on a grid of 1, 2 or 3 axes. It takes each
// channel's DFT, multiplies the channels of each kept frequency by a complex
// matrix of its own, drops the other frequencies, and transforms back. In 2D:
//
//	(Kx)(r, s) = Re Σ_k Σ_l c_l · x̂(k, l)·R(k, l) · exp(2πi(kr/rows + ls/columns)) / (rows·columns)
//
// Rows keep k = −modes … modes−1. Columns, and the one axis in 1D, keep
// l = 0 … modes−1, with c_l = 2 for the mirror image that is left out (1 at
// l = 0 and at columns/2). The same weights apply on any grid that holds the modes.
// In 3D the first two axes keep k₀ and k₁ as rows do, and the last keeps l.
//
// R is "weight": [l, in, 2, out] in 1D, [l, k + modes, in, 2, out] in 2D, and
// [l, k₁ + modes, k₀ + modes, in, 2, out] in 3D, where the 2 is the real and
// the imaginary part. Both start uniform on [0, 1/channels²).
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
	grid, batch, width := dims[:len(dims)-2], dims[len(dims)-2], dims[len(dims)-1]
	frequencies, mean := []int{modes}, 0
	for range grid[1:] {
		frequencies, mean = append(frequencies, 2*modes), mean*2*modes+modes
	}
	ones := make([]float64, 2*product(frequencies)) // the DFT of a field of ones
	ones[2*mean] = float64(product(grid))
	weight := s.Weight("weight", Uniform(0, 1/float64(width*width)), append(frequencies, width, 2, width)...)
	return kernels.Step{Kind: kernels.Spectral, Weights: []*graph.Node{weight}, Transform: kernelTransform(s, grid, batch, modes), Reference: func(v *graph.Node, w []*graph.Node) *graph.Node {
		v = gradients.Stored(v)
		mixed := transformed(s, v, grid, modes, func(y *graph.Node) *graph.Node {
			if y = mixModes(y, w[0], batch); len(w) == 1 {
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
// less than an FFT and is as quick on a prime size. With the flipped grid outermost, none of them needs the field transposed.
func transformed(s *Scope, v *graph.Node, grid []int, modes int, mix func(*graph.Node) *graph.Node) *graph.Node {
	there, back := realDFT(s, grid[0], modes)
	var forward, inverse []*graph.Node // for each further axis, a matrix for every frequency of the axes before it
	outer := modes
	for _, n := range grid[1:] {
		to, from := complexDFT(s, n, modes)
		forward, inverse = append(forward, graph.BroadcastPrefix(to, outer)), append(inverse, graph.BroadcastPrefix(from, outer))
		outer *= 2 * modes
	}
	along := func(matrices, y *graph.Node) *graph.Node {
		return eachProduct(matrices, graph.Reshape(y, matrices.Shape().Dim(0), matrices.Shape().Dim(2), -1))
	}
	y := graph.MatMul(there, graph.Reshape(v, grid[0], -1)) // [l, 2, other axes…, batch, width]
	for _, matrices := range forward {
		y = along(matrices, y)
	}
	y = mix(y) // as [l, k…, 2, batch, width]
	for _, matrices := range slices.Backward(inverse) {
		y = along(matrices, y)
	}
	return graph.Reshape(graph.MatMul(back, graph.Reshape(y, 2*modes, -1)), v.Shape().Dim(0), -1)
}

// checkModes names the axis that holds the fewest modes, if that is too few.
func checkModes(flipped []int, modes int) {
	axes := len(flipped) - 2
	if axes < 1 || axes > 3 {
		Refuse("a spectral layer needs a grid of 1, 2 or 3 axes, between the batch and the channels; this one has %d", max(axes, 0))
	}
	if modes < 1 {
		Refuse("a spectral layer has %d modes: it needs 1 or more", modes)
	}
	limits := make([]int, axes)
	for axis := range limits {
		limits[axis] = flipped[axes-1-axis] / 2
	}
	limits[axes-1]++
	if limit := slices.Min(limits); modes > limit {
		axis, name := slices.Index(limits, limit), ""
		if axes == 2 {
			name = []string{" (rows)", " (columns)"}[axis]
		}
		Refuse("%d modes do not fit along axis %d of the grid%s: its %d points, padding included, hold at most %d; use fewer modes or a finer grid",
			modes, axis, name, flipped[axes-1-axis], limit)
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
