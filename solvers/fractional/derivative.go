package fractional

import (
	"cmp"
	"math"
)

// Integral returns the Riemann–Liouville integral of order 0 < α ≤ 1,
//
//	1/Γ(α) ∫₀ᵗ (t − s)^(α−1)·f(s) ds,
//
// of the function that is linear between the values f. It costs O(N).
func Integral(alpha float64, t, f []float64) ([]float64, error) {
	return Equation{Alpha: alpha}.Solve(t, f)
}

// Caputo returns the Caputo derivative of order 0 < α ≤ 1,
//
//	1/Γ(1−α) ∫₀ᵗ (t − s)^(−α)·u′(s) ds,
//
// of the function that is linear between the values u. That is the L1 formula,
// of order 2 − α for smooth u, at a cost of O(N). For α = 1 it is the slope of
// the step before each node, and at t[0] that of the first step.
func Caputo(alpha float64, t, u []float64) ([]float64, error) {
	return TemperedCaputo(alpha, 0, t, u)
}

// TemperedCaputo returns e^(−σt)·D^α[e^(σt)·u], where D^α is [Caputo], of the
// function that is linear between the values u. It never forms e^(σt), so σ ≥ 0
// may be large. For the shifted convention, subtract u[0] from u first.
func TemperedCaputo(alpha, sigma float64, t, u []float64) ([]float64, error) {
	if err := cmp.Or(Equation{Alpha: alpha, Sigma: sigma}.check(), checkMesh(t), checkValues("u", u, len(t))); err != nil {
		return nil, err
	}
	// The derivative is the tempered integral of order 1 − α of u′ + σu.
	integrand := func(n int) (float64, float64) {
		slope := (u[n] - u[n-1]) / (t[n] - t[n-1])
		return slope + sigma*u[n-1], slope + sigma*u[n]
	}
	if alpha < 1 {
		return Equation{Alpha: 1 - alpha, Sigma: sigma}.solveOnce(t, integrand)
	}
	d := make([]float64, len(t))
	d[0], _ = integrand(1)
	for n := 1; n < len(t); n++ {
		_, d[n] = integrand(n)
	}
	return d, nil
}

// RiemannLiouville returns the Riemann–Liouville derivative of order 0 < α ≤ 1,
//
//	d/dt 1/Γ(1−α) ∫₀ᵗ (t − s)^(−α)·u(s) ds,
//
// of the function that is linear between the values u. It exceeds [Caputo] by
// u(0)·t^(−α)/Γ(1−α), so it is infinite at t[0] unless u[0] = 0 or α = 1.
func RiemannLiouville(alpha float64, t, u []float64) ([]float64, error) {
	d, err := Caputo(alpha, t, u)
	if err != nil || alpha == 1 || u[0] == 0 {
		return d, err
	}
	scale := u[0] / math.Gamma(1-alpha)
	for j := range d {
		d[j] += scale * math.Pow(t[j]-t[0], -alpha)
	}
	return d, nil
}
