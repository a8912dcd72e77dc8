package fractional

import (
	"cmp"
	"context"
	"fmt"
)

// A Solver is an [Equation] prepared on one mesh by [Equation.Prepare]. It is
// safe for concurrent use.
type Solver struct {
	equation Equation
	t        []float64
	scheme   scheme
}

// A scheme is a method applied to one equation on one mesh.
type scheme interface {
	// tabulate stores the weights of every step, if they fit in maxTable.
	tabulate()
	// start begins a solution of the unshifted equation.
	start(u0 float64) stepper
}

// A stepper carries one solution from node n−1 to node n, for n = 1, 2, …,
// under a forcing that goes linearly from f0 to f1.
type stepper interface {
	// advance takes the step and returns u.
	advance(n int, f0, f1 float64) float64
	// preview returns u as base + gain·f1, without taking the step.
	preview(n int, f0 float64) (base, gain float64)
}

// maxTable limits the numbers that a prepared solver stores. Beyond it, each
// solve computes its weights as it goes.
const maxTable = 1 << 22

// A forcing gives the values at the two ends of step n. They need not join up
// with those of the next step.
type forcing func(n int) (f0, f1 float64)

// sampled returns the forcing that is linear between the values f, or 0 for nil.
func sampled(f []float64, nodes int) (forcing, error) {
	if f == nil {
		return func(int) (float64, float64) { return 0, 0 }, nil
	}
	return func(n int) (float64, float64) { return f[n-1], f[n] }, checkValues("f", f, nodes)
}

func (e Equation) newSolver(t []float64) (*Solver, error) {
	if err := cmp.Or(e.check(), checkMesh(t)); err != nil {
		return nil, err
	}
	s := &Solver{equation: e, t: t}
	var err error
	if e.Method == Exact {
		s.scheme, err = newExactScheme(e, t)
	} else {
		s.scheme, err = newL1Scheme(e, t)
	}
	return s, err
}

// Solve is [Equation.Solve] on the prepared mesh, and gives the same bits.
func (s *Solver) Solve(f []float64) ([]float64, error) {
	return s.solveSampled(context.Background(), f)
}

func (s *Solver) solveSampled(ctx context.Context, values []float64) ([]float64, error) {
	f, err := sampled(values, len(s.t))
	if err != nil {
		return nil, err
	}
	return s.solve(ctx, s.equation, f)
}

// solve takes its initial value from e, which is otherwise the solver's equation.
func (s *Solver) solve(ctx context.Context, e Equation, f forcing) ([]float64, error) {
	offset := e.offset()
	stepper := s.scheme.start(e.U0 - offset)
	u := make([]float64, len(s.t))
	u[0] = e.U0
	for n := 1; n < len(u); n++ {
		if n%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		f0, f1 := f(n)
		u[n] = offset + stepper.advance(n, f0+e.Mu*offset, f1+e.Mu*offset)
		if !finite(u[n]) {
			return nil, overflowError(s.t[n])
		}
	}
	return u, nil
}

// solveOnce solves for one forcing that may jump at the nodes.
func (e Equation) solveOnce(t []float64, f forcing) ([]float64, error) {
	s, err := e.newSolver(t)
	if err != nil {
		return nil, err
	}
	return s.solve(context.Background(), e, f)
}

func overflowError(t float64) error {
	return fmt.Errorf("the solution outgrows float64 by t = %g; end sooner, or lower mu or the forcing", t)
}
