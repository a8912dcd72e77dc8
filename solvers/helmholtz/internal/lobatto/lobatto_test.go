package lobatto

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestClosedFormOfOrderFour(t *testing.T) {
	e, x := New(4), math.Sqrt(3.0/7)/2
	if !floats.EqualApprox(e.Nodes, []float64{0, 0.5 - x, 0.5, 0.5 + x, 1}, 1e-15) ||
		!floats.EqualApprox(e.Weights, []float64{1.0 / 20, 49.0 / 180, 16.0 / 45, 49.0 / 180, 1.0 / 20}, 1e-15) {
		t.Errorf("nodes %v, weights %v", e.Nodes, e.Weights)
	}
}

func TestExactOnPolynomials(t *testing.T) {
	for order := 1; order <= 8; order++ {
		e, n := New(order), float64(order)
		var integral, energy, value float64
		for i, x := range e.Nodes {
			integral += e.Weights[i] * math.Pow(x, 2*n-1)
			value += e.Basis(i, 0.3) * math.Pow(x, n)
			for j, y := range e.Nodes {
				energy += math.Pow(x, n) * e.Stiffness[i][j] * math.Pow(y, n)
			}
		}
		got, want := []float64{integral, energy, value}, []float64{1 / (2 * n), n * n / (2*n - 1), math.Pow(0.3, n)}
		if !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("order %d: ∫x^(2n−1), ∫(xⁿ)′² and 0.3ⁿ are %v, want %v", order, got, want)
		}
	}
}
