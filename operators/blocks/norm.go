package blocks

import "github.com/gomlx/gomlx/pkg/core/graph"

// Normalise is (x − mean)/√(variance + epsilon) over the last axis, with the biased variance.
func Normalise(x *graph.Node, epsilon float64) *graph.Node {
	centred := graph.Sub(x, graph.ReduceAndKeep(x, graph.ReduceMean, -1))
	variance := graph.ReduceAndKeep(graph.Square(centred), graph.ReduceMean, -1)
	return graph.Mul(centred, graph.Rsqrt(graph.AddScalar(variance, epsilon)))
}

// LayerNorm is Normalise with a learned "scale" (from 1) and "shift" (from 0). Epsilon is usually 1e-5.
func LayerNorm(s *Scope, x *graph.Node, epsilon float64) *graph.Node {
	width := x.Shape().Dim(-1)
	return Scale{Spread: s.Weight("scale", Filled(1), width), Mean: s.Weight("shift", Filled(0), width)}.Decode(Normalise(x, epsilon))
}
