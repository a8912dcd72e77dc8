package optim

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// Lion is θ ← θ − η·(sign(β₁m + (1 − β₁)g) + λθ), then m ← β₂m + (1 − β₂)g
// (Chen et al., 2023). It keeps one number a weight. Every weight moves by the
// whole rate, so give it a rate 3 to 10 times below Adam's, and a schedule that ends near zero.
type Lion struct {
	// Beta1 is the share of m in the direction, unless the schedule moves it. Beta2 is the memory of m.
	Beta1 float64 `default:"0.9"`
	Beta2 float64 `default:"0.99"`
	// Decay is λ.
	Decay float64 `default:"0"`
}

// Revision changes whenever the same settings give another result.
func (Lion) Revision() int { return 1 }

// Update implements [Optimizer].
func (l Lion) Update(step Step) []*graph.Node {
	l = blocks.Defaults(l)
	checkMemories(l.Beta1, l.Beta2)
	share := graph.OneMinus(step.beta1(l.Beta1))
	updated := make([]*graph.Node, len(step.Weights))
	for i, w := range step.Weights {
		name, g := "m/"+step.Names[i], step.Gradients[i]
		m := step.State.Get(name, w.Shape().Dimensions...)
		direction := graph.Sign(graph.Add(m, graph.Mul(share, graph.Sub(g, m))))
		step.average(name, g, step.scalar(1-l.Beta2))
		updated[i] = graph.Sub(step.shrink(w, l.Decay), graph.Mul(step.Rate, direction))
	}
	return updated
}
