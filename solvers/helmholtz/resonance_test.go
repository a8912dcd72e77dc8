package helmholtz

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/solvers/helmholtz/internal/lobatto"
)

// lineModes returns the squared wave numbers at which a line of unit elements, fixed at both ends, resonates.
func lineModes(t *testing.T, cells, order int) []float64 {
	line := newAxis(lobatto.New(order), cells)
	a := mat.NewSymDense(len(line)-2, nil)
	for i := 1; i < len(line)-1; i++ {
		for q, k := range line[i].stiffness {
			if j := line[i].first + q; j >= i && j < len(line)-1 {
				a.SetSym(i-1, j-1, k/math.Sqrt(line[i].mass*line[j].mass))
			}
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(a, false) {
		t.Fatal("no eigenvalues")
	}
	return eigen.Values(nil)
}

// In a uniform medium all boxes of one size resonate at once, some in two modes, and many pivots vanish.
func TestResonancesOfSubdomains(t *testing.T) {
	speed := sample(17, 17, func(int, int) float64 { return 1 })
	var broken int
	for _, order := range []int{1, 2, 3} {
		for _, cells := range [][2]int{{2, 2}, {2, 4}, {4, 4}} {
			down, across := lineModes(t, cells[0], order), lineModes(t, cells[1], order)
			for _, mode := range across[:min(3, len(across))] {
				resonance := math.Sqrt(down[0]+mode) / (2 * math.Pi)
				if resonance*minPoints > float64(order) {
					continue
				}
				at := func(offset float64) Problem {
					return Problem{Spacing: 1, Frequency: resonance * (1 + offset), Source: Point{5.3, 6.1}, Order: order}
				}
				if !isStable(t, at(0), speed) {
					broken++
				}
				// The true field is smooth in the frequency, so a cubic through four safe ones predicts it.
				safe, nearby := []float64{-2e-5, -1e-5, 1e-5, 2e-5}, [][]complex128{}
				for _, offset := range safe {
					nearby = append(nearby, solve(t, at(offset), speed).values)
				}
				for _, offset := range []float64{0, 1e-15, -1e-13, 1e-11, -1e-9, 1e-8, -3e-8, 1e-7, -1e-6} {
					want := make([]complex128, len(nearby[0]))
					for q, field := range nearby {
						for i, v := range field {
							want[i] += scale(lobatto.Element{Nodes: safe}.Basis(q, offset), v)
						}
					}
					if miss := relative(solve(t, at(offset), speed).values, want); !(miss < 1e-9) {
						t.Errorf("order %d, %v cells, %g from the resonance at %g: wrong by %g", order, cells, offset, resonance, miss)
					}
				}
			}
		}
	}
	if broken < 10 {
		t.Errorf("only %d of these frequencies have a vanishing pivot, so the test has lost its point", broken)
	}
}

func TestResonanceAgainstDenseSolve(t *testing.T) {
	speed := sample(9, 9, func(int, int) float64 { return 1 })
	p := Problem{Spacing: 1, Frequency: math.Sqrt(2*lineModes(t, 2, 2)[0]) / (2 * math.Pi), Source: Point{3, 3}, Order: 2}
	if isStable(t, p, speed) {
		t.Error("no pivot vanishes")
	}
	if miss := relative(solve(t, p, speed).values, denseSolve(t, p, speed)); !(miss < 1e-10) {
		t.Errorf("wrong by %g", miss)
	}
}

// isStable reports whether plain elimination gets through without a tiny pivot.
func isStable(t *testing.T, p Problem, speed mat.Matrix) bool {
	m, err := newMedium(p, speed)
	if err != nil {
		t.Fatal(err)
	}
	g := meshFor(m)
	diagonal := g.newVector()
	g.fillDiagonal(diagonal, m, m.omega)
	stable, err := g.plan().NewFactors().Factor(t.Context(), diagonal, tinyPivot)
	if err != nil {
		t.Fatal(err)
	}
	return stable
}
