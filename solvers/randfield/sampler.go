// Package randfield draws Gaussian random fields: the periodic series that
// forces the fractional equations ([Periodic]), Matérn fields on one- and
// two-dimensional grids ([Matern]), and Karhunen–Loève expansions ([Expansion]).
//
// Each field has a Sample method for a set of draws, and a Prepare method that
// returns a [Sampler] for drawing them one by one. Sample i depends only on the
// seed and on i: the number of threads does not matter, and a larger set begins
// with the smaller one.
package randfield

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/oplab/oplab/solvers/internal/parallel"
	"gonum.org/v1/gonum/floats"
)

// A Sampler draws one field on one set of points. It comes from a field's
// Prepare method, and is safe for concurrent use.
type Sampler struct {
	draw func(*rand.Rand) []float64
}

// Draw returns sample i of the seed.
func (s *Sampler) Draw(seed uint64, i int) []float64 {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(i))
	return s.draw(rand.New(rand.NewChaCha8(key)))
}

// Sample returns samples 0 to n−1 of the seed, drawn in parallel.
func (s *Sampler) Sample(ctx context.Context, seed uint64, n int) ([][]float64, error) {
	if n < 0 {
		return nil, fmt.Errorf("the number of samples is %d; it must be 0 or more", n)
	}
	return parallel.Map(ctx, n, func(i int) ([]float64, error) { return s.Draw(seed, i), nil })
}

// Rescale maps a sample in place so that its least value is lo and its
// greatest is hi, and returns it: lo + (hi − lo)·(g − min g)/(max g − min g).
// A constant sample becomes (lo + hi)/2.
func Rescale(g []float64, lo, hi float64) []float64 {
	if len(g) == 0 {
		return g
	}
	least, greatest := floats.Min(g), floats.Max(g)
	for i, v := range g {
		share := 0.5
		if greatest > least {
			share = (v - least) / (greatest - least)
		}
		g[i] = (1-share)*lo + share*hi
	}
	return g
}

// setting is a named number whose zero value selects a default.
type setting struct {
	name  string
	value *float64
	zero  float64
}

// resolve replaces zeros by defaults, and checks that all are then positive and finite.
func resolve(settings ...setting) error {
	for _, s := range settings {
		*s.value = cmp.Or(*s.value, s.zero)
		if !(*s.value > 0) || math.IsInf(*s.value, 0) {
			return fmt.Errorf("%s is %g; it must be positive and finite", s.name, *s.value)
		}
	}
	return nil
}

func checkFinite(name string, values ...float64) error {
	for i, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Errorf("%s is %g at index %d; it must be finite", name, v, i)
		}
	}
	return nil
}
