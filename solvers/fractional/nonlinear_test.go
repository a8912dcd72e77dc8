package fractional

import (
	"math"
	"testing"
)

func TestNonlinearOrders(t *testing.T) {
	// u = 1 + t^α + t^(2α) + t² solves D u = g, which has the term −u³.
	const alpha = .4
	exact := func(t float64) float64 { return 1 + math.Pow(t, alpha) + math.Pow(t, 2*alpha) + t*t }
	g := func(t, u float64) float64 {
		derivative := math.Gamma(1+alpha) + math.Gamma(1+2*alpha)/math.Gamma(1+alpha)*math.Pow(t, alpha) + 2*math.Pow(t, 2-alpha)/math.Gamma(3-alpha)
		return derivative + (math.Pow(exact(t), 3)-u*u*u)/10
	}
	for _, power := range []float64{1.5, 5} {
		for method, want := range map[Method]float64{L1: L1.Order(alpha, power), CorrectedL1: CorrectedL1.Order(alpha, power), Exact: min(2*power*alpha, 2)} {
			e := Equation{Alpha: alpha, U0: 1, Method: method}
			got := measuredOrder(power, 250,
				func(mesh []float64) []float64 { return must(e.SolveNonlinear(t.Context(), mesh, g)) },
				func(mesh []float64) []float64 { return evaluate(mesh, exact) })
			near(t, []any{method, power}, []float64{got}, []float64{want}, .12)
		}
	}
}

func TestNonlinearAgreesWithLinear(t *testing.T) {
	mesh := Graded(1, 30, 2)
	for _, method := range []Method{Exact, L1, CorrectedL1} {
		for _, shifted := range []bool{false, true} {
			e := Equation{Alpha: .7, Sigma: 2, Mu: -3, U0: 1, Shifted: shifted, Method: method}
			got := must(e.SolveNonlinear(t.Context(), mesh, func(t, _ float64) float64 { return math.Cos(t) }))
			near(t, e, got, must(e.Solve(mesh, evaluate(mesh, math.Cos))), 1e-13)
		}
	}
	stiff := must(Equation{Alpha: .5, U0: 1, Method: L1}.SolveNonlinear(t.Context(), mesh, func(_, u float64) float64 { return -1e8 * u }))
	near(t, "stiff", stiff, must(Equation{Alpha: .5, Mu: -1e8, U0: 1, Method: L1}.Solve(mesh, nil)), 1e-15)
}

func TestLogisticGrowthAtOrderOne(t *testing.T) {
	mesh := Uniform(5, 1000)
	u := must(Equation{Alpha: 1, U0: .1}.SolveNonlinear(t.Context(), mesh, func(_, u float64) float64 { return u * (1 - u) }))
	near(t, "u", u, evaluate(mesh, func(t float64) float64 { return 1 / (1 + 9*math.Exp(-t)) }), 1e-6)
}

func TestSteepRightHandSide(t *testing.T) {
	// u = t solves D^½ u = 2√(u/π) + (t − u), whose slope in u is infinite at the start.
	mesh := Uniform(1, 100)
	u := must(Equation{Alpha: .5, Method: L1}.SolveNonlinear(t.Context(), mesh, func(t, u float64) float64 { return 2*math.Sqrt(u/math.Pi) + t - u }))
	near(t, "u", u, mesh, 1e-10)
}

func TestBlowUpIsReported(t *testing.T) {
	e := Equation{Alpha: 1, U0: 1} // u = 1/(1 − t)
	wantError(t, failure(e.SolveNonlinear(t.Context(), Uniform(2, 2000), func(_, u float64) float64 { return u * u })), "step to t = 0.99")
	wantError(t, failure(e.SolveNonlinear(t.Context(), Uniform(2, 20), func(t, _ float64) float64 { return math.Sqrt(1 - t) })), "step to t = 1.1")
	wantError(t, failure(e.SolveNonlinear(t.Context(), Uniform(2, 20), nil)), "nil")
}
