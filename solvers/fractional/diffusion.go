package fractional

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/oplab/oplab/solvers/internal/parallel"
)

// Diffusion is the tempered fractional diffusion equation
//
//	D u = μ·u_xx + f(t, x)   for 0 < x < L,   u = 0 at both ends,
//
// on equally spaced points that include the ends. It is solved by a sine
// series, in which mode k obeys an [Equation] with the rate −μ(kπ/L)². That is
// exact in x for the modes that the grid holds, and of second order for data
// that do not vanish at the ends.
type Diffusion struct {
	Alpha   float64 // the order α, with 0 < α ≤ 1
	Sigma   float64 // the tempering σ ≥ 0
	Mu      float64 // the diffusivity μ > 0; zero means 1
	Length  float64 // L; zero means 1
	Shifted bool    // temper u − u₀ in place of u, as in Equation
	Method  Method  // zero means Exact
}

// Solve returns u as [time][point], from its initial values and the source as
// [time][point], which is linear between times. A nil source means none.
// Values at the two ends are ignored.
func (d Diffusion) Solve(t, initial []float64, source [][]float64) ([][]float64, error) {
	s, err := d.Prepare(t, len(initial))
	if err != nil {
		return nil, err
	}
	s.modes = nil // each is used once
	return s.Solve(initial, source)
}

// SolveAll solves for many sources with the same initial values, in parallel.
func (d Diffusion) SolveAll(ctx context.Context, t, initial []float64, sources [][][]float64) ([][][]float64, error) {
	s, err := d.Prepare(t, len(initial))
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, len(sources), func(i int) ([][]float64, error) {
		u, err := s.Solve(initial, sources[i])
		if err != nil {
			return nil, fmt.Errorf("source %d: %w", i, err)
		}
		return u, nil
	})
}

// A DiffusionSolver is a [Diffusion] prepared on one grid. It keeps the weights
// of each sine mode that it has met, and is safe for concurrent use.
type DiffusionSolver struct {
	diffusion Diffusion
	t         []float64
	points    int
	modes     []func() (*Solver, error)
}

// Prepare returns a solver for the times t and a number of points in x.
func (d Diffusion) Prepare(t []float64, points int) (*DiffusionSolver, error) {
	d.Mu, d.Length = cmp.Or(d.Mu, 1), cmp.Or(d.Length, 1)
	switch {
	case d.Mu < 0 || !finite(d.Mu):
		return nil, fmt.Errorf("the diffusivity Mu is %v; it must be positive and finite", d.Mu)
	case d.Length < 0 || !finite(d.Length):
		return nil, fmt.Errorf("the Length is %v; it must be positive and finite", d.Length)
	case points < 3:
		return nil, fmt.Errorf("the grid has %d points in x; it needs at least 3, counting both ends", points)
	}
	if err := cmp.Or(d.mode(0).check(), checkMesh(t)); err != nil {
		return nil, err
	}
	s := &DiffusionSolver{diffusion: d, t: slices.Clone(t), points: points}
	const keptSteps = 1 << 17 // about 200 MB of weights, should every mode be met
	for k := range min(points-2, keptSteps/len(t)) {
		s.modes = append(s.modes, sync.OnceValues(func() (*Solver, error) { return d.mode(k).Prepare(s.t) }))
	}
	return s, nil
}

// mode returns the equation for the coefficient of sin((k+1)πx/L).
func (d Diffusion) mode(k int) Equation {
	wavenumber := float64(k+1) * math.Pi / d.Length
	return Equation{Alpha: d.Alpha, Sigma: d.Sigma, Mu: -d.Mu * wavenumber * wavenumber, Shifted: d.Shifted, Method: d.Method}
}

// Solve is [Diffusion.Solve] on the prepared grid.
func (s *DiffusionSolver) Solve(initial []float64, source [][]float64) ([][]float64, error) {
	if err := checkValues("initial", initial, s.points); err != nil {
		return nil, err
	}
	if source != nil && len(source) != len(s.t) {
		return nil, fmt.Errorf("the source has %d rows for %d times; give it as [time][point]", len(source), len(s.t))
	}
	for n, row := range source {
		if err := checkValues(fmt.Sprintf("source[%d]", n), row, s.points); err != nil {
			return nil, err
		}
	}
	start := make([]float64, s.points-2)
	for k, c := range sineCoefficients([][]float64{initial}, s.points) {
		if c != nil {
			start[k] = c[0]
		}
	}
	return s.SolveModes(start, sineCoefficients(source, s.points))
}

// SolveModes is Solve for data given as sine series:
//
//	u(0, x) = Σ_k initial[k]·sin((k+1)πx/L),   f(t_n, x) = Σ_k source[k][n]·sin((k+1)πx/L).
//
// Missing and nil entries are 0. With a few modes it is several times faster.
func (s *DiffusionSolver) SolveModes(initial []float64, source [][]float64) ([][]float64, error) {
	count := max(len(initial), len(source))
	if count > s.points-2 {
		return nil, fmt.Errorf("there are %d sine modes, but %d points hold only %d; add points", count, s.points, s.points-2)
	}
	amplitudes := make([][]float64, count)
	for k := range amplitudes {
		e := s.diffusion.mode(k)
		var f []float64
		if k < len(initial) {
			e.U0 = initial[k]
		}
		if k < len(source) {
			f = source[k]
		}
		if e.U0 == 0 && f == nil {
			continue
		}
		var err error
		if amplitudes[k], err = s.solveMode(k, e, f); err != nil {
			return nil, fmt.Errorf("sine mode %d: %w", k+1, err)
		}
	}
	return sineSeries(amplitudes, len(s.t), s.points), nil
}

func (s *DiffusionSolver) solveMode(k int, e Equation, values []float64) ([]float64, error) {
	f, err := sampled(values, len(s.t))
	if err = cmp.Or(e.check(), err); err != nil {
		return nil, err
	}
	if k >= len(s.modes) {
		return e.solveOnce(s.t, f)
	}
	solver, err := s.modes[k]()
	if err != nil {
		return nil, err
	}
	return solver.solve(context.Background(), e, f)
}
