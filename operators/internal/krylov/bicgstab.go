// Package krylov solves linear systems inside an XLA program.
package krylov

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// leastCosine keeps the stabilising step from vanishing where A is indefinite (Sleijpen and van der Vorst, 1995).
const leastCosine = 0.7

// System is A x = b for each sample. Its vectors are [batch, parts, n], with one part if real and two if complex.
type System struct {
	// Apply is A x. It may use no nodes but x and its own copies of Operands.
	Apply    func(x *graph.Node, operands []*graph.Node) *graph.Node
	Operands []*graph.Node
	// Each sample stops at ‖b − Ax‖ ≤ Tolerance·‖b‖, or after so many Iterations of two products with A.
	Tolerance  float64
	Iterations int
}

// state is what the loop carries. Best and its residual are the smoothed iterate.
type state struct {
	x, residual, direction, shadow, best, bestResidual *graph.Node
	rho                                                scalar
	// misfit is ‖bestResidual‖², and count is each sample's iterations so far.
	misfit, count *graph.Node
}

func (s *state) fields() []**graph.Node {
	return []**graph.Node{&s.x, &s.residual, &s.direction, &s.shadow, &s.best, &s.bestResidual, &s.rho.re, &s.rho.im, &s.misfit, &s.count}
}

func (s state) pack(operands []*graph.Node) (nodes []*graph.Node) {
	for _, field := range s.fields() {
		nodes = append(nodes, *field)
	}
	return append(nodes, operands...)
}

func unpack(nodes []*graph.Node) (s state, operands []*graph.Node) {
	for i, field := range s.fields() {
		*field = nodes[i]
	}
	return s, nodes[len(s.fields()):]
}

// Solve runs BiCGStab (van der Vorst, 1992) from x = 0, and also gives each sample's iterations, [batch].
// Minimal-residual smoothing (Zhou and Walker, 1994) makes every iterate at least as good as the last.
func (a System) Solve(b *graph.Node) (x, iterations *graph.Node) {
	size := graph.ReduceAndKeep(graph.Abs(b), graph.ReduceMax, 1, 2) // first by the peak, so that no square underflows
	b = quotient(b, size)
	length := graph.Sqrt(squares(b))
	b, size = quotient(b, length), graph.Mul(size, length)

	zero, misfit := graph.ZerosLike(b), squares(b)
	start := state{x: zero, residual: b, direction: b, shadow: b, best: zero, bestResidual: b,
		rho: scalar{misfit, graph.ZerosLike(misfit)}, misfit: misfit, count: graph.ZerosLike(misfit)}
	last, _ := unpack(gradients.While(start.pack(a.Operands), func(nodes []*graph.Node) *graph.Node {
		s, _ := unpack(nodes)
		return graph.LogicalAny(a.unfinished(s))
	}, func(nodes []*graph.Node) []*graph.Node {
		s, operands := unpack(nodes)
		return a.smooth(a.iterate(s, operands)).pack(operands)
	}))
	return graph.Mul(last.best, size), graph.Reshape(last.count, -1)
}

func (a System) unfinished(s state) *graph.Node {
	return graph.And(graph.GreaterThan(s.misfit, constant(s.misfit, a.Tolerance*a.Tolerance)),
		graph.LessThan(s.count, constant(s.count, float64(a.Iterations))))
}

func (a System) iterate(s state, operands []*graph.Node) state {
	v := gradients.Stored(a.Apply(s.direction, operands))
	slope := dot(s.shadow, v)
	alpha := s.rho.over(slope)
	half := gradients.Stored(graph.Sub(s.residual, alpha.times(v)))

	t := gradients.Stored(a.Apply(half, operands))
	overlap, tt := dot(t, half), squares(t)
	cosine := graph.Sqrt(quotient(overlap.squared(), graph.Mul(tt, squares(half))))
	omega := overlap.scaled(quotient(graph.MaxScalar(quotient(constant(tt, leastCosine), cosine), 1), tt))

	s.x = graph.Add(s.x, graph.Add(alpha.times(s.direction), omega.times(half)))
	s.residual = gradients.Stored(graph.Sub(half, omega.times(t)))
	s.rho = dot(s.shadow, s.residual)
	s.direction = graph.Add(s.residual, s.rho.over(slope).over(omega).times(graph.Sub(s.direction, omega.times(v))))
	return s
}

// smooth moves best towards x by the step that minimises its residual. A sample that
// has finished stays as it is, so that its result does not depend on the rest of its batch.
func (a System) smooth(s state) state {
	change := gradients.Stored(graph.Sub(s.bestResidual, s.residual))
	step := dot(change, s.bestResidual).over(scalar{squares(change), graph.ZerosLike(s.misfit)})
	unfinished := a.unfinished(s)
	moves := graph.BroadcastToDims(graph.And(unfinished, graph.IsFinite(graph.Add(step.squared(), squares(change)))), s.x.Shape().Dimensions...)
	s.best = graph.Where(moves, graph.Add(s.best, step.times(graph.Sub(s.x, s.best))), s.best)
	s.bestResidual = graph.Where(moves, graph.Sub(s.bestResidual, step.times(change)), s.bestResidual)
	s.misfit, s.count = squares(s.bestResidual), graph.Add(s.count, graph.ConvertDType(unfinished, s.count.DType()))
	return s
}

// Ratio is ‖a‖/‖b‖ for each sample, [batch], and 0 where b is 0.
func Ratio(a, b *graph.Node) *graph.Node {
	size := graph.ReduceAndKeep(graph.Abs(b), graph.ReduceMax, 1, 2)
	return graph.Reshape(graph.Sqrt(quotient(squares(quotient(a, size)), squares(quotient(b, size)))), -1)
}
