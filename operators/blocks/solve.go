package blocks

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/krylov"
	"github.com/oplab/oplab/operators/internal/trace"
)

// exactTolerance replaces a Solver's own in the float64 of a gradient check, which differences two solves.
const exactTolerance = 1e-14

// Solver is an implicit layer: its output is the solution of a linear system, which
// BiCGStab finds inside the compiled program. Its zero value suits a real system.
type Solver struct {
	// A sample's solve ends when ‖b − Ax‖ ≤ Tolerance·‖b‖. Float32 seldom reaches less than 1e-5.
	Tolerance float64 `default:"1e-4"`
	// Iterations is the most that it may take. Each applies A twice.
	Iterations int `default:"200"`
	// ComplexAxis is the axis of b that holds real and imaginary parts, such as −1 for two channels.
	// A must then commute with multiplying by i. Zero means that the system is real.
	ComplexAxis int
}

// Solve returns the x with apply(x, operands) = b, for each sample of b [batch, …]:
//
//	// x + w·x = b
//	x := blocks.Solver{}.Solve(s.In("solve"), b, func(x *graph.Node, with []*graph.Node) *graph.Node {
//		return graph.Add(x, graph.Mul(with[0], x))
//	}, w)
//
// Apply must be linear in x, and keep the samples apart. It runs inside a loop, where few operations
// take a node from outside: compute weights and constants first, and pass them as operands.
//
// The gradient, to b and the operands, takes one more solve with Aᵀ, and stores no iterate. There is
// no second derivative. Solve records each sample's "iterations" and relative "residual". Where that
// misses the tolerance, an evaluation gives the best iterate, and the error fit.ErrUnconverged.
func (v Solver) Solve(s *Scope, b *graph.Node, apply func(x *graph.Node, operands []*graph.Node) *graph.Node, operands ...*graph.Node) *graph.Node {
	v = Defaults(v)
	if v.Tolerance >= 1 {
		Refuse("Solver.Tolerance is %g: it must be below 1", v.Tolerance)
	}
	if b.DType() == dtypes.Float64 {
		v.Tolerance = exactTolerance
	}
	flatten, restore := v.vectors(b)
	product := func(x *graph.Node, operands []*graph.Node) *graph.Node {
		y := apply(restore(x), operands)
		if y == nil || !y.Shape().Equal(b.Shape()) {
			Refuse("the function that Solve inverts must keep the shape %v of its right side", b.Shape().Dimensions)
		}
		return flatten(y)
	}
	rhs := flatten(b)
	product(rhs, operands) // outside the loop, its faults come with their own messages

	system := krylov.System{Apply: inLoop(product), Operands: operands, Tolerance: v.Tolerance, Iterations: v.Iterations}
	x, iterations := system.Solve(rhs)
	x = graph.StopGradient(x)
	// At the solution, A·dx = d(b − Ax) with x held still.
	residual := graph.Sub(rhs, product(x, operands))
	solved := gradients.Custom(residual, x, func(upstream *graph.Node) *graph.Node {
		transposed := system
		transposed.Apply = func(y *graph.Node, operands []*graph.Node) *graph.Node {
			at := graph.Identity(y)
			return graph.Gradient(graph.ReduceAllSum(graph.Mul(system.Apply(at, operands), y)), at)[0]
		}
		adjoint, _ := transposed.Solve(upstream)
		s.expect("the gradient of "+s.solveName(), krylov.Ratio(graph.Sub(upstream, transposed.Apply(adjoint, operands)), upstream), v)
		return gradients.Custom(graph.Add(upstream, residual), adjoint, func(*graph.Node) *graph.Node {
			Refuse("%s has no second derivative", s.solveName())
			return nil
		})
	})
	relative := graph.StopGradient(krylov.Ratio(residual, rhs))
	s.Record("iterations", graph.StopGradient(iterations))
	s.Record("residual", relative)
	s.expect(s.solveName(), relative, v)
	return restore(solved)
}

// vectors maps b's shape to [batch, parts, n], and back.
func (v Solver) vectors(b *graph.Node) (flatten, restore func(*graph.Node) *graph.Node) {
	axis, parts := 0, 1
	if b.Rank() < 2 {
		Refuse("the right side of Solve has shape %v: it must be [batch, …]", b.Shape().Dimensions)
	}
	if v.ComplexAxis != 0 {
		if axis, parts = v.ComplexAxis, 2; axis < 0 {
			axis += b.Rank()
		}
		if axis < 1 || axis >= b.Rank() || b.Shape().Dim(axis) != 2 {
			Refuse("Solver.ComplexAxis is %d, but the right side has shape %v: that axis must follow the batch, and have 2 entries", v.ComplexAxis, b.Shape().Dimensions)
		}
	}
	swap := func(x *graph.Node) *graph.Node {
		if axis < 2 {
			return x
		}
		return graph.Transpose(x, 1, axis)
	}
	swapped := swap(b).Shape()
	return func(x *graph.Node) *graph.Node { return graph.Reshape(swap(x), b.Shape().Dim(0), parts, -1) },
		func(x *graph.Node) *graph.Node { return swap(graph.ReshapeWithShape(x, swapped)) }
}

// inLoop explains the one fault that a function can have inside the loop and not outside it.
func inLoop(f func(*graph.Node, []*graph.Node) *graph.Node) func(*graph.Node, []*graph.Node) *graph.Node {
	return func(x *graph.Node, operands []*graph.Node) (y *graph.Node) {
		if err := trace.Try(func() { y = f(x, operands) }); err != nil {
			Refuse("the function that Solve inverts uses a node or a weight from outside: pass it as an operand (%v)", err)
		}
		return y
	}
}

func (s *Scope) solveName() string {
	if s.prefix == "" || s.prefix == "solve/" {
		return "the solve"
	}
	return `the solve "` + s.prefix[:len(s.prefix)-1] + `"`
}

// expect asks an evaluation to report the samples whose residual misses the tolerance. It
// allows twice as much, since the loop stops on a residual that rounding has parted from the true one.
func (s *Scope) expect(name string, residual *graph.Node, v Solver) {
	s.pass.Solves = append(s.pass.Solves, trace.Solve{Name: name, Residual: residual, Allowed: 2 * v.Tolerance, Iterations: v.Iterations})
}
