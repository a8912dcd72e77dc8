package fractional

import (
	"math"
	"math/cmplx"
)

// MittagLeffler returns the two-parameter Mittag-Leffler function
//
//	E_(α,β)(z) = Σ_k z^k / Γ(αk + β)
//
// for 0 < α ≤ 1 and any real β and z. E_α is the case β = 1, and E_1 is exp.
// The relative error is about 1e-13, apart from the function's own sensitivity
// to z. Like the functions of package math, it returns NaN outside its domain
// and +Inf on overflow.
func MittagLeffler(alpha, beta, z float64) float64 { return dampedMittagLeffler(alpha, beta, z, 0) }

// dampedMittagLeffler returns e^(−damping)·E_(α,β)(z), even if E overflows.
func dampedMittagLeffler(alpha, beta, z, damping float64) float64 {
	switch {
	case !(alpha > 0 && alpha <= 1) || !finite(beta) || math.IsNaN(z):
		return math.NaN()
	case math.IsInf(z, 0):
		return max(z, 0)
	case alpha == 1 && beta <= 1 && beta == math.Trunc(beta):
		return math.Pow(z, 1-beta) * math.Exp(z-damping)
	case math.Abs(z) <= 0.5:
		return math.Exp(-damping) * mittagLefflerSeries(alpha, beta, z)
	}
	c := newParabola(alpha, beta)
	return math.Exp(-damping)*c.integral(z) + c.residue(z, damping)
}

func mittagLefflerSeries(alpha, beta, z float64) float64 {
	sum, power := 0.0, 1.0
	for k := 0.0; power != 0; k++ {
		sum += power * inverseGamma(alpha*k+beta)
		power *= z
		// Near a pole of Γ a term is small by accident, so bound the next ones.
		x := alpha*k + beta
		bound := inverseGamma(max(x, 1.5))
		if x < 0 {
			bound = math.Gamma(2 - x)
		}
		if math.Abs(power)*bound <= 1e-17*math.Abs(sum) {
			break
		}
	}
	return sum
}

func inverseGamma(x float64) float64 {
	if x <= 0 && x == math.Trunc(x) {
		return 0
	}
	return 1 / math.Gamma(x)
}

// A parabola is the contour s = vertex·(1 + iu)² of the inverse Laplace transform
//
//	E_(α,β)(z) = 1/(2πi) ∫ e^s·s^(α−β)/(s^α − z) ds,
//
// with the step in u of the midpoint rule along it (Weideman and Trefethen,
// 2007). For large β it passes through the integrand's saddle point.
type parabola struct{ alpha, beta, vertex, step float64 }

func newParabola(alpha, beta float64) parabola {
	vertex := max(1, beta-alpha)
	return parabola{alpha, beta, vertex, min(0.1, 0.3/math.Sqrt(vertex))}
}

func (c parabola) integral(z float64) float64 {
	// For large |z| the first term of the expansion in 1/z is taken out exactly.
	// It vanishes when β = α, and its rounding would then swamp the rest.
	far := math.Abs(z) > 2*math.Pow(c.vertex, c.alpha)
	exponent := c.alpha - c.beta
	if far {
		exponent += c.alpha
	}
	sum, largest := 0.0, 0.0
	for k := 0.5; ; k++ {
		w := complex(1, k*c.step)
		s := complex(c.vertex, 0) * w * w
		logS := cmplx.Log(s)
		numerator := w * cmplx.Exp(s+complex(exponent, 0)*logS)
		sum += real(numerator / (cmplx.Exp(complex(c.alpha, 0)*logS) - complex(z, 0)))
		size := math.Abs(real(numerator)) + math.Abs(imag(numerator))
		if largest = max(largest, size); !(size > 1e-18*largest) {
			break
		}
	}
	sum *= 2 * c.vertex * c.step / math.Pi
	if far {
		return (sum - inverseGamma(c.beta-c.alpha)) / z
	}
	return sum
}

// residue returns the part of the residue at s = z^(1/α) that the rule misses:
// all of it when the pole is far outside the contour, and half when it is on it.
func (c parabola) residue(z, damping float64) float64 {
	if z < 0 {
		return 0
	}
	s := math.Pow(z, 1/c.alpha)
	if math.IsInf(s, 1) {
		return s
	}
	// The pole lies at u = i(1 − q). Deep inside, the branch point hides it.
	q := math.Sqrt(s / c.vertex)
	if 1/q-q > math.Pi/(c.vertex*c.step) {
		return 0
	}
	residue := math.Exp(s-damping+(1-c.beta)/c.alpha*math.Log(z)) / c.alpha
	return residue / (1 + math.Exp(2*math.Pi*(1-q)/c.step))
}
