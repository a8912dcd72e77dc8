package optim

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// Adam is θ ← θ − η·m̂/(√v̂ + ε), with m̂ and v̂ the bias-corrected running means
// of the gradient and its square (Kingma and Ba, 2015). It keeps two numbers a weight.
type Adam struct {
	// Beta1 is the memory of m, unless the schedule moves it. Beta2 is that of v.
	Beta1   float64 `default:"0.9"`
	Beta2   float64 `default:"0.999"`
	Epsilon float64 `default:"1e-8"`
	// Decay·θ is added to the gradient: an L2 penalty.
	Decay float64 `default:"0"`
}

// AdamW is Adam whose Decay shrinks the weights directly, θ ← (1 − η·Decay)·θ
// (Loshchilov and Hutter, 2019).
type AdamW Adam

// Revision changes whenever the same settings give another result.
func (Adam) Revision() int { return 1 }

// Revision changes whenever the same settings give another result.
func (AdamW) Revision() int { return 1 }

// Update implements [Optimizer].
func (a Adam) Update(step Step) []*graph.Node { return blocks.Defaults(a).update(step, false) }

// Update implements [Optimizer].
func (a AdamW) Update(step Step) []*graph.Node { return Adam(blocks.Defaults(a)).update(step, true) }

func (a Adam) update(step Step, decoupled bool) []*graph.Node {
	checkMemories(a.Beta1, a.Beta2)
	beta1 := step.beta1(a.Beta1)
	rate := graph.Div(step.Rate, step.warmth(graph.Log(beta1)))
	correction := graph.Rsqrt(step.warmth(step.scalar(math.Log(a.Beta2))))
	updated := make([]*graph.Node, len(step.Weights))
	for i, w := range step.Weights {
		g := step.Gradients[i]
		if decoupled {
			w = step.shrink(w, a.Decay)
		} else if a.Decay > 0 {
			g = graph.Add(g, graph.MulScalar(w, a.Decay))
		}
		m := step.average("m/"+step.Names[i], g, graph.OneMinus(beta1))
		v := step.average("v/"+step.Names[i], graph.Square(g), step.scalar(1-a.Beta2))
		updated[i] = graph.Sub(w, graph.Div(graph.Mul(rate, m), graph.AddScalar(graph.Mul(graph.Sqrt(v), correction), a.Epsilon)))
	}
	return updated
}
