package operators

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// Scattering is oplab's own model of time-harmonic waves on a 2D grid. Its
// output is the complex field u that solves a learned Lippmann–Schwinger equation:
//
//	u = u₀ + G(V(c)·u + S(c))
//	G q = O_zᵀ (D ∘ (P_z q P_xᵀ)) O_x
//
// The background field u₀, the bases O and P, the multiplier D, and the pointwise
// network that gives the potential V and the source S are all learned. It is told no
// frequency, source or boundary condition. It does assume that the field scatters linearly,
// off a local function of the input c, in a background that separates along the two axes.
//
// The targets' two channels are the real and imaginary parts. On another grid than
// the training one, the input and the prediction are interpolated. It records "potential"
// and "background" as [batch, grid…, 2], "multiplier" as [1, modes, modes, 2], and
// each sample's "solve/iterations" and "solve/residual". SOAP at a rate near 0.04 suits it.
type Scattering struct {
	// Modes is the number of basis functions along each axis, at most its nodes.
	// It takes two to four for each half wavelength across the domain.
	Modes int `default:"48"`
	// Width is the size of the pointwise network's hidden layer.
	Width int `default:"8"`
	// Tolerance and Iterations end a prediction's solve, as in [blocks.Solver].
	Tolerance  float64 `default:"1e-3"`
	Iterations int     `default:"200"`
	// Damping is the absorption that the preconditioner gives the background, in units of V's spread.
	// It changes the number of iterations, and not the solution.
	Damping float64 `default:"0.5"`
	// Solved is the share of the recipe's steps that go through the solve, at a small part of its rate.
	// The steps before them put the target on the equation's right side, and cost a tenth as much.
	Solved float64 `default:"0.02"`
	// RealPart takes a target of one channel as the real part of u. Training then assumes more: it starts from
	// a fitted wave equation, with one compact source, and edges that let waves out unless the targets vanish there.
	RealPart bool
}

// Revision changes whenever the same settings give another result.
func (Scattering) Revision() int { return 1 }

// Forward solves the equation.
func (m Scattering) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	m = blocks.Defaults(m)
	e := m.equation(s, in, false)
	u := e.solve(s, blocks.Solver{Tolerance: m.Tolerance, Iterations: m.Iterations}, m.Damping, e.background, e.source)
	if m.RealPart {
		u = realPart(u)
	}
	return blocks.Resample(s, graph.Mul(channelsLast(u), fieldUnit(in)), in.Grid())
}

// check refuses data and settings that the model cannot serve.
func (m Scattering) check(in blocks.Input) {
	least := 3
	if m.RealPart {
		least = 2 * len(secondDifference)
	}
	switch grid := in.TrainedGrid; {
	case len(grid) != 2 || min(grid[0], grid[1]) < least:
		blocks.Refuse("Scattering needs a 2D grid with %d or more nodes along each axis, not %v: try operators.FNO", least, grid)
	case m.RealPart && in.Outputs != 1:
		blocks.Refuse("Scattering.RealPart is for targets of one channel, and these have %d: turn it off", in.Outputs)
	case !m.RealPart && in.Outputs != 2:
		blocks.Refuse("Scattering needs complex targets, or two channels for their real and imaginary parts, and these have %d: "+
			"set RealPart if that is the real part of a wave, or try operators.FNO", in.Outputs)
	case m.Solved > 1:
		blocks.Refuse("Scattering.Solved is %g: it is a share of the steps, and must be at most 1", m.Solved)
	}
}
