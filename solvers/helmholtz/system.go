package helmholtz

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/oplab/oplab/solvers/helmholtz/internal/frontal"
)

const (
	tinyPivot      = 1e-7  // the matrix's entries are near 1
	backwardError  = 1e-13 // the goal for ‖b − A·p‖ / (‖A‖·‖p‖)
	maxRefinements = 20
)

// A system is the factored matrix of one medium.
type system struct {
	*workspace
	medium *medium
	mesh   *mesh
}

// A workspace is the memory of a system, which the next one reuses.
type workspace struct {
	factors  *frontal.Factors
	diagonal []complex128
}

// factor factors the medium's matrix.
//
// Elimination without pivoting solves each box of the dissection with p = 0 around it, and so meets
// a vanishing pivot when the frequency is a resonance of such a box. The whole domain leaks, and has
// no such resonance. So the cure is to factor at a slightly different frequency, and to let iterative
// refinement, against the true matrix, remove the difference.
func factor(ctx context.Context, m *medium) (*system, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	g := meshFor(m)
	s := &system{g.workspaces.Get().(*workspace), m, g}
	for _, detuning := range [...]float64{0, 1e-6, -1e-5} {
		g.fillDiagonal(s.diagonal, m, m.omega*(1+detuning))
		stable, err := s.factors.Factor(ctx, s.diagonal, tinyPivot)
		if err != nil {
			s.release()
			return nil, err
		}
		if detuning != 0 {
			g.fillDiagonal(s.diagonal, m, m.omega)
		}
		if stable {
			break
		}
	}
	return s, nil
}

func (s *system) release() { s.mesh.workspaces.Put(s.workspace) }

// solve returns the field of one source, refined until its residual is that of rounding.
func (s *system) solve(source Point) (*Field, error) {
	g, m := s.mesh, s.medium
	f := &Field{domain: m.domain, element: g.element, phaseError: m.phaseError, values: g.newVector()}
	addSource := func(b []complex128) {
		for node, weight := range f.weights(source) {
			b[node] += complex(weight, 0)
		}
	}
	addSource(f.values)
	s.factors.Solve(f.values)

	pooled := g.residuals.Get().(*[]complex128)
	defer g.residuals.Put(pooled)
	r, size := *pooled, 4*(g.aspect+1/g.aspect) // about ‖A‖
	for step := 0; ; step++ {
		g.residual(r, s.diagonal, f.values)
		addSource(r)
		left, goal := norm(r), size*norm(f.values)
		if left <= backwardError*goal {
			cmplxs.Scale(complex(0, -m.omega), f.values)
			return f, nil
		}
		if step == maxRefinements {
			return nil, fmt.Errorf("helmholtz: the relative residual is still %.2g after %d refinements, and should be below %g; the medium may trap a wave at %g Hz, so try a slightly different frequency",
				left/goal, step, backwardError, m.omega/(2*math.Pi))
		}
		s.factors.Solve(r)
		cmplxs.Add(f.values, r)
	}
}

// norm is the Euclidean norm, without the slow scaling that only extreme values need.
func norm(v []complex128) float64 {
	var re, im float64
	for _, z := range v {
		re += real(z) * real(z)
		im += imag(z) * imag(z)
	}
	return math.Sqrt(re + im)
}
