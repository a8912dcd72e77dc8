package randfield

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// Periodic is the Gaussian field of period 1 with covariance operator
// s²(−Δ + τ²)^(−γ), used by Li et al. for Fourier neural operators:
//
//	f(t) = m + Σ_k √2·s·((2πk)² + τ²)^(−γ/2)·(ξ_k cos 2πkt + η_k sin 2πkt),
//
// with k from 1 and independent standard normal ξ_k and η_k. Every sample has
// mean m over a period. The defaults give a standard deviation of 0.274.
//
// A sample is one function, whatever points it is evaluated at, and raising
// Modes only adds finer detail to it.
type Periodic struct {
	Mean  float64 // m
	Scale float64 `zero:"49"`  // s; zero means 49
	Tau   float64 `zero:"7"`   // τ, an inverse correlation length; zero means 7
	Gamma float64 `zero:"2.5"` // γ: larger is smoother; zero means 2.5
	Modes int     `zero:"100"` // the last k; zero means 100
}

// Sample returns samples 0 to n−1 of the seed, evaluated at the points t.
func (p Periodic) Sample(ctx context.Context, seed uint64, n int, t []float64) ([][]float64, error) {
	s, err := p.Prepare(t)
	if err != nil {
		return nil, err
	}
	return s.Sample(ctx, seed, n)
}

// Prepare returns a sampler of the field at the points t, in any order.
func (p Periodic) Prepare(t []float64) (*Sampler, error) {
	e, err := p.Expand(t)
	if err != nil {
		return nil, err
	}
	return e.Prepare()
}

// Expand returns the field's Karhunen–Loève expansion at the points t. Its
// modes are √2·cos 2πt, √2·sin 2πt, √2·cos 4πt, and so on.
func (p Periodic) Expand(t []float64) (Expansion, error) {
	err := cmp.Or(
		resolve(setting{"Scale", &p.Scale, 49}, setting{"Tau", &p.Tau, 7}, setting{"Gamma", &p.Gamma, 2.5}),
		checkFinite("Mean", p.Mean), checkFinite("t", t...))
	if err != nil {
		return Expansion{}, err
	}
	if p.Modes < 0 {
		return Expansion{}, fmt.Errorf("the setting Modes is %d; it must be positive, or zero for 100", p.Modes)
	}
	e := Expansion{Mean: slices.Repeat([]float64{p.Mean}, len(t))}
	for k := range cmp.Or(p.Modes, 100) {
		omega := 2 * math.Pi * float64(k+1)
		variance := p.Scale * p.Scale * math.Pow(omega*omega+p.Tau*p.Tau, -p.Gamma)
		cosine, sine := make([]float64, len(t)), make([]float64, len(t))
		for j, tj := range t {
			sin, cos := math.Sincos(omega * (tj - math.Floor(tj)))
			cosine[j], sine[j] = math.Sqrt2*cos, math.Sqrt2*sin
		}
		e.Variances = append(e.Variances, variance, variance)
		e.Modes = append(e.Modes, cosine, sine)
	}
	return e, nil
}
