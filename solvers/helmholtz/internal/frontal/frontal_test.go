package frontal

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// checkRoundTrip multiplies a random vector by a random matrix, element by element, and solves for it again.
func checkRoundTrip(t rapid.TB, rows, cols, order int, seed uint64) {
	random, side, stride := rand.New(rand.NewPCG(seed, 0)), order+1, cols*order+1
	element := mat.NewSymDense(side*side, nil)
	for a := range side * side {
		for b := range a + 1 {
			element.SetSym(a, b, random.Float64()-0.5)
		}
	}
	n := (rows*order + 1) * stride
	diagonal, want, x := make([]complex128, n), make([]complex128, n), make([]complex128, n)
	for i := stride; i < n; i++ {
		diagonal[i] = complex(float64(3*side*side*(2*random.IntN(2)-1)), 0) // dominant, but indefinite
		if i%stride == 0 || i%stride == stride-1 || i >= n-stride {
			diagonal[i] += complex(0, 5*random.NormFloat64())
		}
		want[i] = complex(random.NormFloat64(), random.NormFloat64())
		x[i] = diagonal[i] * want[i]
	}
	for cell := range rows * cols {
		node := func(a int) int { return (cell/cols*order+a/side)*stride + cell%cols*order + a%side }
		for a := range side * side {
			for b := range side * side {
				x[node(a)] += scale(element.At(a, b), want[node(b)])
			}
		}
	}
	clear(x[:stride])

	s := NewPlan(Grid{rows, cols, order, element.At}).NewFactors()
	for _, memory := range append(s.fronts, s.values, s.multipliers) {
		for i := range memory {
			memory[i] = math.NaN() // as a failed factorisation may leave it
		}
	}
	if stable, err := s.Factor(context.Background(), diagonal, 1e-3); !stable || err != nil {
		t.Fatalf("%d×%d cells of order %d: stable %v, error %v", rows, cols, order, stable, err)
	}
	s.Solve(x)
	if miss := cmplxs.Distance(x, want, 2) / cmplxs.Norm(want, 2); !(miss < 1e-14) {
		t.Fatalf("%d×%d cells of order %d: wrong by %g", rows, cols, order, miss)
	}
}

func TestEverySmallGrid(t *testing.T) {
	for order := 1; order <= 4; order++ {
		for rows := 1; rows <= 7; rows++ {
			for cols := 1; cols <= 7; cols++ {
				checkRoundTrip(t, rows, cols, order, 1)
			}
		}
	}
}

func TestRandomGrids(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := rapid.IntRange(1, 8).Draw(t, "order")
		cells := rapid.IntRange(1, 60/order)
		checkRoundTrip(t, cells.Draw(t, "rows"), cells.Draw(t, "cols"), order, rapid.Uint64().Draw(t, "seed"))
	})
}

func TestFrontsWiderThanAStrip(t *testing.T) { checkRoundTrip(t, 101, 97, 2, 1) }

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := NewPlan(Grid{120, 120, 1, func(int, int) float64 { return 1 }}).NewFactors()
	if _, err := s.Factor(ctx, make([]complex128, 121*121), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
