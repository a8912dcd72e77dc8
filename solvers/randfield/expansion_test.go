package randfield

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestPeriodicCovariance(t *testing.T) {
	points := []float64{0, .01, .25, .6, 1, -2.3}
	samples := must(Periodic{Mean: 1}.Sample(t.Context(), 3, 10_000, points))
	covariance := func(p, q int) (c float64) {
		for k := 1.0; k <= 100; k++ {
			c += 2 * 49 * 49 * math.Pow(4*math.Pi*math.Pi*k*k+49, -2.5) * math.Cos(2*math.Pi*k*(points[p]-points[q]))
		}
		return c
	}
	checkCovariance(t, "periodic", samples, 1, covariance)
	near(t, "standard deviation", math.Sqrt(must(Periodic{}.Expand(points)).Covariance(0, 0)), .274, 5e-4)
}

func TestAPeriodicSampleIsOneFunction(t *testing.T) {
	field := Periodic{Mean: 1}
	fine := must(field.Prepare(floats.Span(make([]float64, 257), 0, 1))).Draw(5, 2)
	coarse := must(field.Prepare([]float64{.75, .25})).Draw(5, 2)
	near(t, "f(0.75)", coarse[0], fine[192], 1e-14)
	near(t, "f(0.25)", coarse[1], fine[64], 1e-14)
	near(t, "f(1)", fine[256], fine[0], 1e-14)
	near(t, "mean", floats.Sum(fine[:256])/256, 1, 1e-14)

	truncated := must(must(field.Expand([]float64{.75})).Truncate(6).Prepare()).Draw(5, 2)
	field.Modes = 3
	near(t, "three modes", truncated[0], must(field.Prepare([]float64{.75})).Draw(5, 2)[0], 0)
}

func TestDecomposeBrownianMotion(t *testing.T) {
	x := floats.Span(make([]float64, 101), 0, 1)
	e := must(Decompose(x, math.Min))
	for k := range 3 {
		omega := (float64(k) + .5) * math.Pi
		near(t, "variance", e.Variances[k]*omega*omega, 1, 1e-3)
		near(t, "mode", e.Modes[k][30], math.Sqrt2*math.Sin(omega*x[30]), 1e-9)
	}
	uneven := []float64{0, .1, .15, .7, 2}
	samples := must(must(Decompose(uneven, math.Min)).Sample(t.Context(), 1, 10_000))
	checkCovariance(t, "Brownian", samples, 0, func(p, q int) float64 { return min(uneven[p], uneven[q]) })
}

func TestInverseLaplacian(t *testing.T) {
	bridge := must(InverseLaplacian(1, 399, 401))
	near(t, "Brownian bridge", bridge.Covariance(100, 300), .25-.25*.75, 1e-5)

	square := must(InverseLaplacian(2, 4, 5, 9))
	for k, squared := range []float64{2, 5, 5, 8} {
		near(t, "variance", square.Variances[k], math.Pow(math.Pi*math.Pi*squared, -2), 1e-16)
	}
	near(t, "mode (2, 2) at (1/4, 1/8)", square.Modes[3][9+1], 2*math.Sin(math.Pi/2)*math.Sin(math.Pi/4), 1e-15)
}
