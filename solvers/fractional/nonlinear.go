package fractional

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// SolveNonlinear returns at the times t the solution of
//
//	D u = μu + g(t, u),   u(0) = u₀.
//
// Each step is implicit, and is solved by Newton's method with a numerical
// derivative. The Exact method takes g as linear in time between nodes, and
// keeps its cost of O(N); it treats μu exactly, so put a stiff linear part
// there. A stiff g makes it oscillate, which L1 does not. See [Method.Order] for the orders.
func (e Equation) SolveNonlinear(ctx context.Context, t []float64, g func(t, u float64) float64) ([]float64, error) {
	if g == nil {
		return nil, errors.New("the right-hand side g is nil; give a function, or call Solve")
	}
	s, err := e.newSolver(t)
	if err != nil {
		return nil, err
	}
	offset := e.offset()
	stepper := s.scheme.start(e.U0 - offset)
	u := make([]float64, len(t))
	u[0] = e.U0
	f0 := g(t[0], e.U0) + e.Mu*offset
	if e.Method == Exact && !finite(f0) {
		return nil, fmt.Errorf("g(%g, %g) is %v; it must be finite at the start, unless the method is L1", t[0], e.U0, f0)
	}
	for n := 1; n < len(t); n++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		base, gain := stepper.preview(n, f0)
		f := func(u float64) float64 { return g(t[n], u) + e.Mu*offset }
		var ok bool
		if u[n], ok = solveImplicit(offset+base, gain, f, u[n-1]); !ok {
			return nil, fmt.Errorf("found no solution for the step to t = %g from u = %g; either it blows up or g is not finite there, or the step of %g must be shorter", t[n], u[n-1], t[n]-t[n-1])
		}
		f1 := f(u[n])
		stepper.advance(n, f0, f1)
		f0 = f1
	}
	return u, nil
}

// solveImplicit solves u = base + gain·f(u), from a guess. Where f is steep
// Newton's method can set off the wrong way; a fixed-point step gets it past.
func solveImplicit(base, gain float64, f func(float64) float64, guess float64) (float64, bool) {
	for range 8 {
		if u, ok := newton(base, gain, f, guess); ok {
			return u, true
		}
		guess = base + gain*f(guess)
	}
	return 0, false
}

// newton halves any step that does not lower the residual.
func newton(base, gain float64, f func(float64) float64, u float64) (float64, bool) {
	residual := func(u float64) float64 { return u - base - gain*f(u) }
	r := residual(u)
	for range 200 {
		size := math.Abs(u) + math.Abs(base)
		if r == 0 || !finite(r) {
			return u, r == 0
		}
		if size == 0 {
			size = math.Abs(r)
		}
		delta := 1e-7 * size
		slope := (residual(u+delta) - r) / delta
		if !finite(slope) { // u is at the edge of f's domain
			slope = (r - residual(u-delta)) / delta
		}
		step := r / slope
		if math.Abs(step) <= 1e-13*size {
			return u - step, true
		}
		next := residual(u - step)
		for halvings := 0; !(math.Abs(next) < math.Abs(r)); halvings++ {
			if halvings == 60 {
				// No progress: either f is this noisy, or there is no root.
				return u, math.Abs(r) <= 1e-7*size
			}
			step /= 2
			next = residual(u - step)
		}
		u, r = u-step, next
	}
	return u, false
}
