package optim_test

import (
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// HeavyBall is gradient descent with momentum: v ← βv + g, then θ ← θ − ηv.
type HeavyBall struct{ Beta float64 }

func (h HeavyBall) Update(step optim.Step) (updated []*graph.Node) {
	for i, w := range step.Weights {
		name := "velocity/" + step.Names[i]
		v := graph.Add(graph.MulScalar(step.State.Get(name, w.Shape().Dimensions...), h.Beta), step.Gradients[i])
		step.State.Set(name, v)
		updated = append(updated, graph.Sub(w, graph.Mul(step.Rate, v)))
	}
	return updated
}

// An optimizer of your own goes into a recipe like any other.
func ExampleOptimizer() {
	recipe := fit.Recipe{
		{Optimizer: HeavyBall{Beta: 0.9}, Rate: 1e-2, Steps: 500},
		{Optimizer: optim.SOAP{}, Rate: 3e-3, Steps: 2000},
	}
	fmt.Println(recipe.Steps())
	// Output: 2500
}

func ExampleOneCycle() {
	for _, step := range []int{0, 19, 59, 99} {
		factor, momentum := optim.OneCycle{}.At(step, 100)
		fmt.Printf("step %d: %.1g of the rate, β₁ = %.2f\n", step, factor, momentum)
	}
	// Output:
	// step 0: 0.0001 of the rate, β₁ = 0.95
	// step 19: 1 of the rate, β₁ = 0.85
	// step 59: 0.5 of the rate, β₁ = 0.90
	// step 99: 1e-08 of the rate, β₁ = 0.95
}
