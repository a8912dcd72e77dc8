package randfield

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// An Expansion is a Gaussian field in Karhunen–Loève form,
//
//	f = m + Σ_k √γ_k·ξ_k·φ_k,
//
// with independent standard normal ξ_k. Fill it in yourself, or get it from
// [Decompose], [InverseLaplacian] or a field's Expand method. A draw costs one
// multiplication for each mode and point.
type Expansion struct {
	Mean      []float64   // m at each point; nil means 0
	Variances []float64   // the eigenvalues γ_k of the covariance operator
	Modes     [][]float64 // its eigenfunctions φ_k, as [mode][point]
}

// Truncate returns the expansion with only its first k modes. For one seed,
// its samples are the partial sums of the full expansion's.
func (e Expansion) Truncate(k int) Expansion {
	k = max(0, min(k, len(e.Modes), len(e.Variances)))
	return Expansion{Mean: e.Mean, Variances: e.Variances[:k:k], Modes: e.Modes[:k:k]}
}

// Covariance returns Σ_k γ_k·φ_k(i)·φ_k(j), the covariance of points i and j.
func (e Expansion) Covariance(i, j int) float64 {
	sum := 0.0
	for k, mode := range e.Modes {
		sum += e.Variances[k] * mode[i] * mode[j]
	}
	return sum
}

// Sample returns samples 0 to n−1 of the seed.
func (e Expansion) Sample(ctx context.Context, seed uint64, n int) ([][]float64, error) {
	s, err := e.Prepare()
	if err != nil {
		return nil, err
	}
	return s.Sample(ctx, seed, n)
}

// Prepare returns a sampler, which shares the expansion's slices.
func (e Expansion) Prepare() (*Sampler, error) {
	points := len(e.Mean)
	if points == 0 && len(e.Modes) > 0 {
		points = len(e.Modes[0])
	}
	if err := e.check(points); err != nil {
		return nil, err
	}
	return &Sampler{draw: func(rng *rand.Rand) []float64 {
		f := make([]float64, points)
		copy(f, e.Mean)
		for k, mode := range e.Modes {
			floats.AddScaled(f, math.Sqrt(e.Variances[k])*rng.NormFloat64(), mode)
		}
		return f
	}}, nil
}

func (e Expansion) check(points int) error {
	if points == 0 {
		return errors.New("the field has no points; give at least one")
	}
	if len(e.Variances) != len(e.Modes) {
		return fmt.Errorf("the expansion has %d variances for %d modes; give one for each", len(e.Variances), len(e.Modes))
	}
	for k, mode := range e.Modes {
		if len(mode) != points {
			return fmt.Errorf("mode %d has %d points, but the field has %d", k, len(mode), points)
		}
		if v := e.Variances[k]; !(v >= 0) || math.IsInf(v, 0) {
			return fmt.Errorf("variance %d is %g; it must be finite and at least 0", k, v)
		}
		if err := checkFinite(fmt.Sprint("mode ", k), mode...); err != nil {
			return err
		}
	}
	return checkFinite("Mean", e.Mean...)
}
