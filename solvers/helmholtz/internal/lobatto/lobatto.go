// Package lobatto describes the one-dimensional spectral element: Lagrange polynomials on the
// Gauss–Lobatto–Legendre nodes of [0, 1], with the quadrature on those same nodes.
package lobatto

import "math"

// Element is the spectral element of one polynomial order. It has order+1 nodes.
type Element struct {
	Nodes     []float64   // from 0 to 1
	Weights   []float64   // of the quadrature, and so the diagonal mass matrix
	Stiffness [][]float64 // ∫ φᵢ′ φⱼ′
}

// New returns the element of the given order, at least 1.
func New(order int) Element {
	n := float64(order)
	e := Element{Nodes: make([]float64, order+1), Weights: make([]float64, order+1)}
	peak := make([]float64, order+1) // the Legendre polynomial Pₙ at each node
	for i := range e.Nodes {
		// The nodes on [−1, 1] are the roots of x·Pₙ − Pₙ₋₁, whose derivative is (n+1)·Pₙ.
		x := -math.Cos(math.Pi * float64(i) / n)
		for range 10 {
			p, previous := legendre(order, x)
			x -= (x*p - previous) / ((n + 1) * p)
		}
		peak[i], _ = legendre(order, x)
		e.Nodes[i], e.Weights[i] = (x+1)/2, 1/(n*(n+1)*peak[i]*peak[i])
	}
	// Off the diagonal, ∫ φᵢ′ φⱼ′ = Σ_q w_q·φᵢ′(x_q)·φⱼ′(x_q). Rows sum to zero: constants have no slope.
	slope := func(j, q int) float64 {
		switch {
		case j != q:
			return peak[q] / (peak[j] * (e.Nodes[q] - e.Nodes[j]))
		case q == 0:
			return -n * (n + 1) / 2
		case q == order:
			return n * (n + 1) / 2
		}
		return 0
	}
	for i := range e.Nodes {
		row := make([]float64, order+1)
		for j := range row {
			if j == i {
				continue
			}
			for q, w := range e.Weights {
				row[j] += w * (slope(i, q) * slope(j, q))
			}
			row[i] -= row[j]
		}
		e.Stiffness = append(e.Stiffness, row)
	}
	return e
}

// Basis returns φᵢ(x), the polynomial that is 1 at node i and 0 at the others.
func (e Element) Basis(i int, x float64) float64 {
	value := 1.0
	for j, node := range e.Nodes {
		if j != i {
			value *= (x - node) / (e.Nodes[i] - node)
		}
	}
	return value
}

// legendre returns Pₙ(x) and Pₙ₋₁(x), by Bonnet's recursion.
func legendre(n int, x float64) (p, previous float64) {
	p, previous = x, 1
	for k := 1.0; k < float64(n); k++ {
		p, previous = ((2*k+1)*x*p-k*previous)/(k+1), p
	}
	return p, previous
}
