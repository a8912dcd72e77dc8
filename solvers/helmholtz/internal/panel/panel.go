// Package panel holds the inner loops of a dense LDLᵀ factorisation, on row-major panels four rows high.
//
// Most fronts of a nested dissection have a few dozen rows, where a general BLAS spends its time on
// packing and dispatch. Each function here has a portable form, and a faster one for AVX2 with FMA.
package panel

// Height is the number of rows of a panel. Widths are multiples of it, unless a function says otherwise.
const Height = 4

// Pad rounds n up to a multiple of Height.
func Pad(n int) int { return (n + Height - 1) &^ (Height - 1) }

// Update subtracts aᵀb from the panel c:
//
//	c[r·stride+j] −= Σ_k a[4k+r]·b[k·stride+j],  r < 4, j < width.
//
// b may be c itself: the sum uses the old values. a must not be empty.
func Update(c, b []float64, stride, width int, a []float64) {
	depth := len(a) / Height
	_, _ = c[(Height-1)*stride+width-1], b[(depth-1)*stride+width-1]
	if vector {
		updateVector(&c[0], &b[0], stride, width, &a[0], depth)
		return
	}
	for j := 0; j < width; j += 2 {
		var s00, s01, s10, s11, s20, s21, s30, s31 float64
		for k := range depth {
			x, y := (*[Height]float64)(a[Height*k:]), (*[2]float64)(b[k*stride+j:])
			s00, s01 = s00+x[0]*y[0], s01+x[0]*y[1]
			s10, s11 = s10+x[1]*y[0], s11+x[1]*y[1]
			s20, s21 = s20+x[2]*y[0], s21+x[2]*y[1]
			s30, s31 = s30+x[3]*y[0], s31+x[3]*y[1]
		}
		for r, s := range [Height][2]float64{{s00, s01}, {s10, s11}, {s20, s21}, {s30, s31}} {
			c[r*stride+j] -= s[0]
			c[r*stride+j+1] -= s[1]
		}
	}
}

// Multipliers scales the first four columns of u, row by row, into the form that Update takes:
//
//	a[4k+r] = u[k·stride+r]·scale[k].
func Multipliers(a, u []float64, stride int, scale []float64) {
	_, _ = a[Height*len(scale)-1], u[(len(scale)-1)*stride+Height-1]
	if vector {
		multipliersVector(&a[0], &u[0], stride, &scale[0], len(scale))
		return
	}
	for k, s := range scale {
		x, y := (*[Height]float64)(a[Height*k:]), (*[Height]float64)(u[k*stride:])
		x[0], x[1], x[2], x[3] = s*y[0], s*y[1], s*y[2], s*y[3]
	}
}

// ComplexMultipliers is Multipliers for two complex columns. In u and scale, an even row holds real
// parts and the next one their imaginary parts. A product x + iy is written as the block [x y; −y x],
// so that Update, in real arithmetic, carries out the complex update of two rows stored the same way.
func ComplexMultipliers(a, u []float64, stride int, scale []float64) {
	_, _ = a[Height*len(scale)-1], u[(len(scale)-1)*stride+1]
	if vector {
		complexMultipliersVector(&a[0], &u[0], stride, &scale[0], len(scale)/2)
		return
	}
	for k := 0; k < len(scale); k += 2 {
		s, re, im := complex(scale[k], scale[k+1]), u[k*stride:], u[(k+1)*stride:]
		p, q := s*complex(re[0], im[0]), s*complex(re[1], im[1])
		*(*[2 * Height]float64)(a[Height*k:]) = [...]float64{
			real(p), imag(p), real(q), imag(q),
			-imag(p), real(p), -imag(q), real(q),
		}
	}
}

// Add adds a block of src, of any positive size, to dst. It may read each row up to Pad(width).
func Add(dst []float64, dstStride int, src []float64, srcStride, rows, width int) {
	_, _ = dst[(rows-1)*dstStride+Pad(width)-1], src[(rows-1)*srcStride+Pad(width)-1]
	if vector {
		addVector(&dst[0], dstStride, &src[0], srcStride, rows, width)
		return
	}
	for r := range rows {
		to := dst[r*dstStride:][:width]
		for j, v := range src[r*srcStride:][:width] {
			to[j] += v
		}
	}
}

// Dot multiplies the panel u by two vectors of one length: out[0] = u·x and out[1] = u·y.
func Dot(out *[2][Height]float64, u []float64, stride int, x, y []float64) {
	*out = [2][Height]float64{}
	if len(x) == 0 {
		return
	}
	u, y = u[:(Height-1)*stride+len(x)], y[:len(x)]
	if vector {
		dotVector(out, &u[0], stride, &x[0], &y[0], len(x))
		return
	}
	for r := range Height {
		var ux, uy float64
		for j, v := range u[r*stride:][:len(x)] {
			ux += v * x[j]
			uy += v * y[j]
		}
		out[0][r], out[1][r] = ux, uy
	}
}
