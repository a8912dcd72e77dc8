package fractional

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"
)

func TestOperatorsAreExactOnLines(t *testing.T) {
	mesh := Graded(2, 9, 3)
	u := evaluate(mesh, func(t float64) float64 { return 2 + 3*t })
	for _, alpha := range []float64{.001, .3, .5, .999, 1} {
		// term is the integral of order p of 1.
		term := func(p, t float64) float64 { return math.Pow(t, p) * inverseGamma(p+1) }
		near(t, "Integral", must(Integral(alpha, mesh, u)), evaluate(mesh, func(t float64) float64 { return 2*term(alpha, t) + 3*term(alpha+1, t) }), 1e-10)
		near(t, "Caputo", must(Caputo(alpha, mesh, u)), evaluate(mesh, func(t float64) float64 { return 3 * term(1-alpha, t) }), 1e-10)
		near(t, "RiemannLiouville", must(RiemannLiouville(alpha, mesh, u))[1:], evaluate(mesh[1:], func(t float64) float64 { return 2*term(-alpha, t) + 3*term(1-alpha, t) }), 1e-10)
	}
}

func TestTemperedDerivativeOfAConstant(t *testing.T) {
	mesh := Graded(1, 9, 3)
	ones := evaluate(mesh, func(float64) float64 { return 1 })
	for _, sigma := range []float64{.5, 1000} {
		want := evaluate(mesh, func(t float64) float64 { return math.Pow(sigma, .3) * mathext.GammaIncReg(.7, sigma*t) })
		near(t, sigma, must(TemperedCaputo(.3, sigma, mesh, ones)), want, 1e-10)
	}
	near(t, "order 1", must(TemperedCaputo(1, 2, []float64{0, 1, 3}, []float64{1, 2, 8})), []float64{3, 5, 19}, 0)
}

func TestCaputoHasOrderTwoMinusAlpha(t *testing.T) {
	for _, alpha := range []float64{.4, .8, 1} {
		got := measuredOrder(1, 500,
			func(t []float64) []float64 {
				return must(Caputo(alpha, t, evaluate(t, func(t float64) float64 { return t * t })))
			},
			func(t []float64) []float64 {
				return evaluate(t, func(t float64) float64 { return 2 * math.Pow(t, 2-alpha) / math.Gamma(3-alpha) })
			})
		near(t, alpha, []float64{got}, []float64{2 - alpha}, .02)
	}
}
