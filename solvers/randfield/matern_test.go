package randfield

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestMaternCorrelation(t *testing.T) {
	for _, c := range [][3]float64{ // ν, r and the value from mpmath's besselk
		{0.01, 1e-06, 0.2431786419060622},
		{0.1, 0.3, 0.24073533728749438},
		{1, 0.0001, 0.9999999508686405},
		{1, 0.15625, 0.969701241785626},
		{1, 20, 1.1766115939114077e-08},
		{3.7, 2, 0.7106670739159827},
		{40, 9, 0.5970538080412043},
		{500, 30, 0.6371832926974033},
	} {
		near(t, fmt.Sprint(c), maternCorrelation(c[0], c[1]), c[2], 2e-12*c[2])
	}
	rapid.Check(t, func(t *rapid.T) {
		r := rapid.Float64Range(0, 100).Draw(t, "r")
		near(t, "ν = 1/2", maternCorrelation(.5, r)*math.Exp(r), 1, 1e-12)
		near(t, "ν = 5/2", maternCorrelation(2.5, r)*math.Exp(r)/(1+r+r*r/3), 1, 1e-12)
	})
}

func TestMaternConventions(t *testing.T) {
	near(t, "exponential", Matern{Nu: .5, Sigma: 2, Lengths: [2]float64{1, 2}}.Covariance(3, -8), 4*math.Exp(-5), 1e-14)
	near(t, "other scaling", Matern{Nu: .5, Length: 1, Scaling: TwoSqrtNu}.Covariance(1), math.Exp(-math.Sqrt2), 1e-14)
	near(t, "Gaussian limit", Matern{Nu: 1e12, Length: 1}.Covariance(1), math.Exp(-.5), 1e-9)
	near(t, "defaults", Matern{Scaling: TwoSqrtNu}.Covariance(1.0/128), maternCorrelation(1, 20.0/128), 1e-14)
	if c := (Matern{Nu: -1}).Covariance(1); !math.IsNaN(c) {
		t.Errorf("a negative Nu gives %v", c)
	}
}

// covarianceOn returns the formula's covariance of two points of a flattened grid.
func covarianceOn(m Matern, shape []int) func(p, q int) float64 {
	columns := shape[len(shape)-1]
	distance := func(steps, n int) float64 {
		if m.Spacing != 0 {
			return float64(steps) * m.Spacing
		}
		return float64(steps) / float64(n)
	}
	return func(p, q int) float64 {
		across := distance(p%columns-q%columns, columns)
		if len(shape) == 1 {
			return m.Covariance(across)
		}
		return m.Covariance(distance(p/columns-q/columns, shape[0]), across)
	}
}

var maternCases = []struct {
	field Matern
	shape []int
}{
	{Matern{}, []int{1}},
	{Matern{Nu: .2, Length: .3}, []int{2}},
	{Matern{Nu: .5, Sigma: 3, Length: 40, Spacing: 10}, []int{13}},
	{Matern{Nu: 8, Length: 1}, []int{8}}, // needs a larger embedding
	{Matern{Length: .3, Scaling: TwoSqrtNu}, []int{4, 4}},
	{Matern{Nu: 2.5, Lengths: [2]float64{.5, .15}}, []int{3, 7}},
	{Matern{Length: .4}, []int{5, 1}},
	{Matern{Length: .4}, []int{1, 5}},
}

func TestMaternSampleCovariance(t *testing.T) {
	for _, c := range maternCases {
		checkCovariance(t, fmt.Sprint(c), must(c.field.Sample(t.Context(), 1, 10_000, c.shape...)), 0, covarianceOn(c.field, c.shape))
	}
}

func TestEmbeddingKeepsTheCovariance(t *testing.T) {
	for _, c := range maternCases {
		g := must(c.field.on(c.shape))
		embedding := must(embed(g))
		for p := range g.shape[0] * g.shape[1] {
			i, j, sum := p/g.shape[1], p%g.shape[1], 0.0
			for k := range embedding.period[0] {
				for l, column := range embedding.amplitudes {
					a := column[min(k, embedding.period[0]-k)]
					if l > 0 && l < len(embedding.amplitudes)-1 {
						a *= 2
					}
					sum += a * a * math.Cos(2*math.Pi*(float64(i*k)/float64(embedding.period[0])+float64(j*l)/float64(embedding.period[1])))
				}
			}
			near(t, fmt.Sprint(c, i, j), sum, covarianceOn(c.field, c.shape)(0, p), 1e-7*c.field.Covariance())
		}
	}
}

func TestMaternExpansion(t *testing.T) {
	for _, c := range maternCases {
		e, want := must(c.field.Expand(c.shape...)), covarianceOn(c.field, c.shape)
		for p := range e.Modes {
			near(t, fmt.Sprint(c, p), e.Covariance(p, p/2), want(p, p/2), 1e-12)
		}
	}
}

func BenchmarkMatern(b *testing.B) {
	field := Matern{Scaling: TwoSqrtNu}
	b.Run("prepare", func(b *testing.B) {
		for b.Loop() {
			must(field.Prepare(128, 128))
		}
	})
	b.Run("draw", func(b *testing.B) {
		s := must(field.Prepare(128, 128))
		for b.Loop() {
			s.Draw(1, 0)
		}
	})
}
