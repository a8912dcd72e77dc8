package fractional

import (
	"cmp"
	"math"
	"slices"
)

// Kernel returns the equation's memory kernel at the lags t, in any order:
//
//	K(t) = e^(−σt)·t^(α−1)·E_(α,α)(μt^α).
//
// It is the weight that the solution gives to the forcing a time t earlier:
// when u₀ = 0, u(t) = ∫₀ᵗ K(t − s)·f(s) ds. It is 0 for t < 0, and +Inf at t = 0
// unless α = 1. U0, Shifted and Method play no part.
func (e Equation) Kernel(t []float64) ([]float64, error) {
	if err := cmp.Or(e.check(), checkValues("t", t, len(t))); err != nil {
		return nil, err
	}
	kernel := make([]float64, len(t))
	for j, lag := range t {
		if lag >= 0 {
			z := e.Mu * math.Pow(lag, e.Alpha)
			kernel[j] = math.Pow(lag, e.Alpha-1) * dampedMittagLeffler(e.Alpha, e.Alpha, z, e.Sigma*lag)
		}
	}
	return kernel, nil
}

// StepResponse returns ∫₀ᵗ K, the integral of [Equation.Kernel], at the times t
// in any order. It is the solution for u₀ = 0 and f = 1, and is 0 for t ≤ 0.
// The difference of two values is the weight of an interval of the past.
func (e Equation) StepResponse(t []float64) ([]float64, error) {
	if err := cmp.Or(e.check(), checkValues("t", t, len(t))); err != nil {
		return nil, err
	}
	mesh := slices.DeleteFunc(slices.Clone(t), func(time float64) bool { return time <= 0 })
	mesh = append(mesh, 0)
	slices.Sort(mesh)
	mesh = slices.Compact(mesh)
	response := make([]float64, len(t))
	if len(mesh) == 1 {
		return response, nil
	}
	e.U0, e.Method = 0, Exact
	u, err := e.solveOnce(mesh, func(int) (float64, float64) { return 1, 1 })
	if err != nil {
		return nil, err
	}
	for j, time := range t {
		node, _ := slices.BinarySearch(mesh, time)
		response[j] = u[node]
	}
	return response, nil
}
