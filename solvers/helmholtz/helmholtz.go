// Package helmholtz computes the pressure of a time-harmonic point source in a two-dimensional medium:
//
//	−Δp − (ω/c)²·p = −iω·δ(x − xₛ),  ω = 2π·frequency, time dependence e^(−iωt),
//	p = 0 on the top edge (a free surface),
//	∂p/∂n = i(ω/c)·p on the other three (first-order absorbing).
//
// The wave speed c is a matrix indexed [depth, x], bilinear between its nodes. Row 0 is the surface,
// column 0 is x = 0, and the last row and column lie on the edges. Units are metres, m/s and hertz.
//
// Each cell of the grid is one spectral element, and the linear system is solved directly, by nested
// dissection. On one machine a result has the same bits whatever the number of threads.
package helmholtz

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/solvers/internal/parallel"
)

// FivePoint is the Order at which the method is the five-point stencil of finite differences.
// It is for teaching: at five points a wavelength, its error is about as large as the wave.
const FivePoint = 1

// Point is a position in metres: X from the left edge, and Z down from the surface.
type Point struct{ X, Z float64 }

// Problem is everything about a solve but the wave speed.
type Problem struct {
	// Spacing is the distance between neighbouring nodes of the speed grid, in metres.
	Spacing float64
	// DepthSpacing is the distance between its rows, if that differs. Zero means Spacing.
	DepthSpacing float64
	// Frequency is in hertz.
	Frequency float64
	// Source lies anywhere in the domain below the surface, between nodes too.
	Source Point
	// Order is the degree of the polynomials on each cell, from 1 to 8. The cost grows about as Order³.
	// Zero means the lowest order from 2 up whose [Field.PhaseError] is at most 0.005.
	Order int
}

// Solve returns the pressure in a medium of the given wave speed, indexed [depth, x].
// It uses one core, and reuses the analysis and the memory of recent solves on the same grid.
func (p Problem) Solve(ctx context.Context, speed mat.Matrix) (*Field, error) {
	fields, err := p.SolveSources(ctx, speed, []Point{p.Source})
	if err != nil {
		return nil, err
	}
	return fields[0], nil
}

// SolveSources returns the pressure of each of the sources, which replace p.Source.
// They share one factorisation, so each source after the first costs a small part of a Solve.
func (p Problem) SolveSources(ctx context.Context, speed mat.Matrix, sources []Point) ([]*Field, error) {
	m, err := newMedium(p, speed)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		if err := m.checkSource(source); err != nil {
			return nil, err
		}
	}
	s, err := factor(ctx, m)
	if err != nil {
		return nil, err
	}
	defer s.release()
	return parallel.Map(ctx, len(sources), func(i int) (*Field, error) { return s.solve(sources[i]) })
}

// SolveEach solves for n media on all cores: it calls speed(i), and hands the result to use(i, field).
// Both are called from several goroutines at once, in no fixed order. An error stops the work.
func (p Problem) SolveEach(ctx context.Context, n int, speed func(i int) (mat.Matrix, error), use func(i int, field *Field) error) error {
	if n < 0 {
		return fmt.Errorf("helmholtz: the number of samples is %d; it must be at least 0", n)
	}
	sample := func(i int) error {
		c, err := speed(i)
		if err != nil {
			return err
		}
		field, err := p.Solve(ctx, c)
		if err != nil {
			return err
		}
		return use(i, field)
	}
	_, err := parallel.Map(ctx, n, func(i int) (done struct{}, err error) {
		if err := sample(i); err != nil {
			return done, fmt.Errorf("sample %d: %w", i, err)
		}
		return done, nil
	})
	return err
}
