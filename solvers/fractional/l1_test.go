package fractional

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// textbookL1 steps v = e^(σt)·u by the scheme's formulas, just as they are usually printed.
func textbookL1(e Equation, t, f []float64) []float64 {
	shift := 0.0
	if e.Shifted {
		shift = e.U0
	}
	weight := func(n, k int) float64 {
		return (math.Pow(t[n]-t[k-1], 1-e.Alpha) - math.Pow(t[n]-t[k], 1-e.Alpha)) / (math.Gamma(2-e.Alpha) * (t[k] - t[k-1]))
	}
	v, u := []float64{e.U0 - shift}, []float64{e.U0}
	for n := 1; n < len(t); n++ {
		w := 0.0
		if e.Method == CorrectedL1 {
			w = math.Gamma(1 + e.Alpha)
			for k := 1; k <= n; k++ {
				w -= weight(n, k) * (math.Pow(t[k], e.Alpha) - math.Pow(t[k-1], e.Alpha))
			}
			w /= math.Pow(t[1], e.Alpha)
		}
		right, diagonal := math.Exp(e.Sigma*t[n])*(f[n]+e.Mu*shift), weight(n, n)
		if n == 1 {
			diagonal += w
		} else {
			right -= w * (v[1] - v[0])
		}
		for k := 1; k < n; k++ {
			right -= weight(n, k) * (v[k] - v[k-1])
		}
		v = append(v, (right+diagonal*v[n-1])/(diagonal-e.Mu))
		u = append(u, shift+math.Exp(-e.Sigma*t[n])*v[n])
	}
	return u
}

func TestL1FollowsItsFormulas(t *testing.T) {
	mesh := Graded(1, 40, 2)
	f := evaluate(mesh, math.Cos)
	for _, method := range []Method{L1, CorrectedL1} {
		for _, e := range []Equation{
			{Alpha: .11, U0: 1},
			{Alpha: .5, Sigma: .7, Mu: -1, U0: 2},
			{Alpha: .9, Sigma: .7, Mu: .5, U0: 2, Shifted: true},
		} {
			e.Method = method
			near(t, e, must(e.Solve(mesh, f)), textbookL1(e, mesh, f), 1e-11)
		}
	}
}

func TestCorrectionLowersTheError(t *testing.T) {
	mesh := Graded(1, 200, 2)
	for _, c := range [][3]float64{{.11, 1.8e-2, 8.2e-4}, {.5, 1.2e-3, 1.9e-5}, {.9, 7.9e-4, 5.1e-4}} { // α, then each method's error
		for _, method := range []Method{L1, CorrectedL1} {
			e := Equation{Alpha: c[0], Mu: -1, U0: 1, Method: method}
			worst := floats.Distance(must(e.Solve(mesh, nil)), evaluate(mesh, func(t float64) float64 { return e.power(-e.Alpha, t) }), math.Inf(1))
			near(t, e, []float64{worst}, []float64{c[method]}, .05*c[method])
		}
	}
}

func TestL1IsBackwardEulerAtOrderOne(t *testing.T) {
	for _, method := range []Method{L1, CorrectedL1} {
		u := must(Equation{Alpha: 1, Mu: -1, U0: 1, Method: method}.Solve(Uniform(3, 3), nil))
		near(t, method, u, []float64{1, .5, .25, .125}, 1e-15)
	}
}

// measuredOrder returns the slope of the largest error against the number of steps.
func measuredOrder(power float64, steps int, solve, exact func(t []float64) []float64) float64 {
	worst := func(steps int) float64 {
		mesh := Graded(1, steps, power)
		return floats.Distance(solve(mesh), exact(mesh), math.Inf(1))
	}
	return math.Log2(worst(steps) / worst(2*steps))
}

func TestMethodsHaveTheirDeclaredOrders(t *testing.T) {
	for _, c := range []struct {
		method       Method
		alpha, power float64
	}{
		{L1, .5, 1}, {L1, .4, 2}, {L1, .5, 4}, {L1, .8, 3}, {L1, 1, 1},
		{CorrectedL1, .4, 1}, {CorrectedL1, .25, 2}, {CorrectedL1, .5, 2.5}, {CorrectedL1, .8, 2},
		{Exact, .3, 1}, {Exact, .7, 2}, {Exact, 1, 1},
	} {
		e := Equation{Alpha: c.alpha, Sigma: .3, Mu: -.5, U0: 1, Method: c.method}
		forcing := func(t float64) float64 { return t * t }
		exact := func(t []float64) []float64 {
			// With f = e^(−σt)·t², u = e^(−σt)·(E_α(μt^α) + 2t^(α+2)·E_(α,α+3)(μt^α)).
			return evaluate(t, func(t float64) float64 {
				z := e.Mu * math.Pow(t, e.Alpha)
				return math.Exp(-e.Sigma*t) * (MittagLeffler(e.Alpha, 1, z) + 2*math.Pow(t, e.Alpha+2)*MittagLeffler(e.Alpha, e.Alpha+3, z))
			})
		}
		got := measuredOrder(c.power, 200, func(t []float64) []float64 {
			return must(e.Solve(t, evaluate(t, func(t float64) float64 { return math.Exp(-e.Sigma*t) * forcing(t) })))
		}, exact)
		if want := c.method.Order(c.alpha, c.power); math.Abs(got-want) > 0.1 {
			t.Errorf("%+v: order %.2f, declared %.2f", c, got, want)
		}
	}
}
