package fractional

import (
	"context"
	"fmt"
	"slices"

	"github.com/oplab/oplab/solvers/internal/parallel"
)

// An Equation is the linear initial value problem
//
//	D u = μu + f,   u(0) = u₀,
//
// where D is the tempered Caputo derivative. Only Alpha must be set.
type Equation struct {
	Alpha float64 // the order α, with 0 < α ≤ 1
	Sigma float64 // the tempering σ ≥ 0: memory fades as e^(−σt)
	Mu    float64 // μ: negative relaxes, positive grows
	U0    float64 // u₀

	// Shifted tempers u − u₀ in place of u, that is D[u − u₀] = μu + f, so that
	// a constant has derivative 0. It has no effect when σ = 0 or u₀ = 0.
	Shifted bool

	Method Method // zero means Exact
}

// Solve returns u at the times t, for the forcing that has the values f there
// and is linear in between. A nil f means no forcing.
func (e Equation) Solve(t, f []float64) ([]float64, error) {
	s, err := e.newSolver(t)
	if err != nil {
		return nil, err
	}
	return s.Solve(f)
}

// SolveAll solves for many forcings on one mesh, in parallel. Result i has the
// same bits as Solve(t, forcings[i]).
func (e Equation) SolveAll(ctx context.Context, t []float64, forcings [][]float64) ([][]float64, error) {
	s, err := e.newSolver(t)
	if err != nil {
		return nil, err
	}
	if len(forcings) > 1 {
		s.scheme.tabulate()
	}
	return parallel.Map(ctx, len(forcings), func(i int) ([]float64, error) {
		u, err := s.solveSampled(ctx, forcings[i])
		if err != nil && len(forcings) > 1 {
			err = fmt.Errorf("forcing %d: %w", i, err)
		}
		return u, err
	})
}

// Prepare computes the method's weights on the mesh t once, for solving many
// forcings one at a time.
func (e Equation) Prepare(t []float64) (*Solver, error) {
	s, err := e.newSolver(slices.Clone(t))
	if err != nil {
		return nil, err
	}
	s.scheme.tabulate()
	return s, nil
}

func (e Equation) check() error {
	switch {
	case !(e.Alpha > 0 && e.Alpha <= 1):
		return fmt.Errorf("the order alpha is %v; it must be in the range 0 < alpha ≤ 1", e.Alpha)
	case e.Sigma < 0 || !finite(e.Sigma):
		return fmt.Errorf("the tempering sigma is %v; it must be finite and at least 0", e.Sigma)
	case !finite(e.Mu):
		return fmt.Errorf("mu is %v; it must be finite", e.Mu)
	case !finite(e.U0):
		return fmt.Errorf("u0 is %v; it must be finite", e.U0)
	}
	return e.Method.check()
}

// offset returns the constant c for which u − c solves the unshifted equation
// with forcing f + μc.
func (e Equation) offset() float64 {
	if e.Shifted && e.Sigma != 0 {
		return e.U0
	}
	return 0
}
