package frontal

import "github.com/oplab/oplab/solvers/helmholtz/internal/panel"

// A corner is I − L⁻¹ for the block on a panel's diagonal, in the form that panel.Update takes:
// applied to the panel itself, it carries out the eliminations between the panel's own rows.
type corner [panel.Height * (panel.Height - 1)]float64

// factorReal eliminates the first pivots rows of the 4×4 block at the start of g. It stores the
// inverse pivots, and returns the largest of their squares.
func (k *corner) factorReal(g []float64, stride, pivots int, inverse *[panel.Height]float64) float64 {
	r0, r1, r2 := (*[4]float64)(g), (*[4]float64)(g[stride:]), (*[4]float64)(g[2*stride:])
	r1[0], r2[0], r2[1] = 0, 0, 0 // below the diagonal lies anything, and 0·NaN is not 0
	var d1, d2, d3 float64
	d0 := 1 / r0[0]
	l10, l20, l30 := r0[1]*d0, r0[2]*d0, r0[3]*d0
	if pivots > 1 {
		d1 = 1 / (r1[1] - l10*r0[1])
	}
	u12, u13 := r1[2]-l10*r0[2], r1[3]-l10*r0[3]
	l21, l31 := u12*d1, u13*d1
	if pivots > 2 {
		d2 = 1 / (r2[2] - l20*r0[2] - l21*u12)
	}
	u23 := r2[3] - l20*r0[3] - l21*u13
	l32 := u23 * d2
	if pivots > 3 {
		d3 = 1 / (g[3*stride+3] - l30*r0[3] - l31*u13 - l32*u23)
	}
	k[0], k[1], k[2], k[3] = 0, l10, l20-l21*l10, l30-l31*l10-l32*(l20-l21*l10)
	k[4], k[5], k[6], k[7] = 0, 0, l21, l31-l32*l21
	k[8], k[9], k[10], k[11] = 0, 0, 0, l32
	inverse[0], inverse[1], inverse[2], inverse[3] = d0, d1, d2, d3
	return max(d0*d0, d1*d1, d2*d2, d3*d3)
}

// factorComplex is factorReal for a complex 2×2 block.
func (k *corner) factorComplex(g []float64, stride, pivots int, inverse *[panel.Height]float64) float64 {
	var d1 complex128
	d0, u := invert(complex(g[0], g[stride])), complex(g[1], g[stride+1])
	l := u * d0
	if pivots > 1 {
		d1 = invert(complex(g[2*stride+1], g[3*stride+1]) - l*u)
	}
	k[0], k[1], k[2], k[3] = 0, 0, real(l), imag(l)
	k[4], k[5], k[6], k[7] = 0, 0, -imag(l), real(l)
	inverse[0], inverse[1], inverse[2], inverse[3] = real(d0), imag(d0), real(d1), imag(d1)
	return max(squaredModulus(d0), squaredModulus(d1))
}

// invert is 1/z without the scaling of Go's complex division, which pivots near 1 do not need.
func invert(z complex128) complex128 {
	s := 1 / squaredModulus(z)
	return complex(s*real(z), -s*imag(z))
}

func squaredModulus(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }
