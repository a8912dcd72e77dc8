package blocks

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/kernels"
)

// realDFT maps n real values to the frequencies 0 … modes−1, as [l, 2], and back.
func realDFT(s *Scope, n, modes int) (there, back *graph.Node) {
	forward, inverse := make([]float64, 2*modes*n), make([]float64, 2*modes*n)
	for l := range modes {
		for j := range n {
			for part, value := range twiddle(l, j, n) {
				forward[(2*l+part)*n+j] = value
				inverse[j*2*modes+2*l+part] = value * copies(l, n) / float64(n)
			}
		}
	}
	return s.Constant(forward, 2*modes, n), s.Constant(inverse, n, 2*modes)
}

// copies counts a frequency of n real values and its mirror image, unless they are one.
func copies(l, n int) float64 {
	if l == 0 || 2*l == n {
		return 1
	}
	return 2
}

// complexDFT maps n complex values, as [2, n], to the frequencies −modes … modes−1,
// as [k, 2], and back.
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
	return s.Constant(forward, 4*modes, 2*n), s.Constant(inverse, 2*n, 4*modes)
}

// twiddle is exp(−2πi·kj/n), as its real and imaginary parts.
func twiddle(k, j, n int) [2]float64 {
	sin, cos := math.Sincos(2 * math.Pi * float64(k*j%n) / float64(n))
	return [2]float64{cos, -sin}
}

// kernelTransform is what a kernel needs for a flipped grid: its sizes, cosines and sines. No kernel serves three axes.
func kernelTransform(s *Scope, grid []int, batch, modes int) kernels.Transform {
	if len(grid) > 2 {
		return kernels.Transform{}
	}
	t := kernels.Transform{Columns: grid[0], Batch: batch}
	if len(grid) == 2 {
		t.Rows = grid[1]
	}
	tables := func(n, frequencies int, factor func(k int) float64, senses ...float64) *graph.Node {
		var values []float64
		for _, sense := range senses { // 0 is the cosine, and ±1 the sine with that sign
			for k := range frequencies {
				for j := range n/2 + 1 {
					z := twiddle(k, j, n)
					values = append(values, factor(k)*((1-sense*sense)*z[0]-sense*z[1]))
				}
			}
		}
		return s.Constant(values, len(senses), frequencies, n/2+1)
	}
	one := func(int) float64 { return 1 }
	t.Along = tables(t.Columns, modes, one, 0, -1)
	t.Back = tables(t.Columns, modes, func(l int) float64 { return copies(l, t.Columns) / float64(t.Columns*max(t.Rows, 1)) }, 0, -1)
	if t.Rows > 0 {
		t.Across = tables(t.Rows, modes+1, one, 0, 1, -1)
	}
	return t
}
