package optim

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

func checkMemories(beta1, beta2 float64) {
	if beta1 >= 1 || beta2 >= 1 {
		blocks.Refuse("the optimizer's Beta1 and Beta2 are %g and %g: both must be below 1", beta1, beta2)
	}
}

func (s Step) scalar(value float64) *graph.Node {
	return graph.Scalar(s.Rate.Graph(), s.Rate.DType(), value)
}

// beta1 is the schedule's momentum where it sets one, else the optimizer's own.
func (s Step) beta1(own float64) *graph.Node {
	return graph.Where(graph.IsPositive(s.Momentum), s.Momentum, s.scalar(own))
}

// warmth is the bias correction 1 − βᵗ, from log β: float32 cannot subtract it accurately.
func (s Step) warmth(logBeta *graph.Node) *graph.Node {
	return graph.Neg(graph.Expm1(graph.Mul(s.Count, logBeta)))
}

// average moves the named running mean towards value by share, and returns it.
func (s Step) average(name string, value, share *graph.Node) *graph.Node {
	mean := s.State.Get(name, value.Shape().Dimensions...)
	mean = graph.Add(mean, graph.Mul(share, graph.Sub(value, mean)))
	s.State.Set(name, mean)
	return mean
}

// shrink is decoupled weight decay, (1 − η·decay)·w.
func (s Step) shrink(w *graph.Node, decay float64) *graph.Node {
	if decay == 0 {
		return w
	}
	return graph.Mul(w, graph.OneMinus(graph.MulScalar(s.Rate, decay)))
}
