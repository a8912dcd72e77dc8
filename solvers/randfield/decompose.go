package randfield

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Decompose returns the Karhunen–Loève expansion of the field with mean 0 and
// the given covariance, at up to 4,096 increasing points x, largest variance
// first. It solves ∫ covariance(s, t)·φ(t) dt = γ·φ(s) with ∫ φ² = 1 by the
// trapezoidal rule. With all its modes, the expansion has exactly that
// covariance at the points. For P points it costs O(P³).
func Decompose(x []float64, covariance func(s, t float64) float64) (Expansion, error) {
	if len(x) < 2 || covariance == nil {
		return Expansion{}, fmt.Errorf("an expansion needs a covariance function and at least 2 points; there are %d points", len(x))
	}
	if err := cmp.Or(checkDense(len(x)), checkFinite("x", x...)); err != nil {
		return Expansion{}, err
	}
	weights := make([]float64, len(x))
	for j := 1; j < len(x); j++ {
		if x[j] <= x[j-1] {
			return Expansion{}, fmt.Errorf("points must increase, but x[%d] = %v follows %v", j, x[j], x[j-1])
		}
		weights[j-1] += (x[j] - x[j-1]) / 2
		weights[j] += (x[j] - x[j-1]) / 2
	}
	return decompose(weights, func(i, j int) float64 { return covariance(x[i], x[j]) })
}

func checkDense(points int) error {
	const limit = 4096
	if points > limit {
		return fmt.Errorf("there are %d points, and a dense eigendecomposition is limited to %d; use a coarser grid", points, limit)
	}
	return nil
}

// decompose diagonalises W^½·C·W^½, where W holds the quadrature weights.
func decompose(weights []float64, covariance func(i, j int) float64) (Expansion, error) {
	n := len(weights)
	matrix := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			c, mirrored := covariance(i, j), covariance(j, i)
			if !(math.Abs(c-mirrored) <= 1e-9*math.Abs(c)+1e-12) {
				return Expansion{}, fmt.Errorf("the covariance of points %d and %d is %v one way and %v the other; it must be finite and symmetric", i, j, c, mirrored)
			}
			matrix.SetSym(i, j, c*math.Sqrt(weights[i]*weights[j]))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(matrix, true) {
		return Expansion{}, errors.New("the eigenvalues of the covariance did not converge; check its scale")
	}
	values := eigen.Values(nil)
	if values[0] < -1e-9*values[n-1] {
		return Expansion{}, fmt.Errorf("the covariance has the eigenvalue %.3g; it must be positive semidefinite", values[0])
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	var e Expansion
	for k, value := range slices.Backward(values) {
		mode := mat.Col(nil, k, &vectors)
		// A mode's sign is arbitrary: make its first clear lobe positive.
		threshold := 0.1 * floats.Norm(mode, math.Inf(1))
		sign := math.Copysign(1, mode[slices.IndexFunc(mode, func(v float64) bool { return math.Abs(v) > threshold })])
		for i := range mode {
			mode[i] *= sign / math.Sqrt(weights[i])
		}
		e.Variances, e.Modes = append(e.Variances, max(0, value)), append(e.Modes, mode)
	}
	return e, nil
}
