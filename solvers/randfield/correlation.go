package randfield

import "math"

// maternCorrelation returns 2^(1−ν)/Γ(ν)·r^ν·K_ν(r), from the integral
//
//	1/Γ(ν) ∫₀^∞ u^(ν−1)·exp(−u − r²/4u) du,
//
// by the trapezoidal rule in ln u, working outwards from the integrand's peak.
// Unlike K_ν itself, that neither overflows nor needs special cases.
func maternCorrelation(nu, r float64) float64 {
	if r < 1e-140 || math.IsInf(r, 1) {
		return math.Exp(-r)
	}
	curvature := math.Hypot(nu, r)
	shift := r / 2 * (r / (nu + curvature)) // the peak is at u = ν + shift, where r²/4u = shift
	height := math.Exp(nu*math.Log1p(shift/nu) - 2*shift + logGammaPeak(nu))
	if !(height > 0) {
		return height
	}
	step, sum := min(0.25, 0.5/math.Sqrt(curvature)), 1.0
	for _, dx := range []float64{step, -step} {
		upStep, downStep := math.Expm1(dx), math.Expm1(-dx)
		up, down := upStep, downStep // e^x − 1 and e^(−x) − 1, a distance x from the peak
		for x, term := dx, 1.0; term > 1e-16; x += dx {
			term = math.Exp(-(nu+shift)*(up-x) - shift*(down+x))
			sum += term
			up, down = up+upStep*(1+up), down+downStep*(1+down)
		}
	}
	return min(1, height*step*sum)
}

// logGammaPeak returns ln(ν^ν·e^(−ν)/Γ(ν)), by Stirling's series where its terms would cancel.
func logGammaPeak(nu float64) float64 {
	if nu > 200 {
		return math.Log(nu/(2*math.Pi))/2 - 1/(12*nu) + 1/(360*nu*nu*nu)
	}
	logGamma, _ := math.Lgamma(nu)
	return nu*math.Log(nu) - nu - logGamma
}
