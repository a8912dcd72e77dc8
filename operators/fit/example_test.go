package fit_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// Affine is the smallest model: u(x) = a·f(x) + b.
type Affine struct{}

func (Affine) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.Linear(s, in.Field, in.Outputs)
}

// This learns u = 2f + 1 by Adam, and polishes the result by L-BFGS.
func Example() {
	train := dataset.Set{
		Inputs:  dataset.NewArray([]float64{0, 1, 2, 3, 1, 0}, 2, 3, 1),
		Targets: dataset.NewArray([]float64{1, 3, 5, 7, 3, 1}, 2, 3, 1),
	}
	heldOut := dataset.Set{Inputs: dataset.NewArray([]float64{2, 0, 4}, 1, 3, 1), Targets: dataset.NewArray([]float64{5, 1, 9}, 1, 3, 1)}
	recipe := fit.Recipe{{Rate: 0.1, Steps: 100}, {Optimizer: optim.LBFGS{}, Steps: 30}}

	d, err := device.Open()
	if err != nil {
		log.Fatal(err)
	}
	network, err := fit.New(d.Backend, Affine{}, train, 1)
	if err != nil {
		log.Fatal(err)
	}
	trainer, err := fit.NewTrainer(network, recipe, train, 1)
	if err != nil {
		log.Fatal(err)
	}
	defer trainer.Close()
	end, err := trainer.Run(context.Background(), heldOut, fit.Options{})
	if err != nil {
		log.Println(err)
		return
	}
	fmt.Printf("a, b = %.2f after %d steps\n", slices.Concat(end.Weights["weight"].Values, end.Weights["bias"].Values), end.Step)
	// Output: a, b = [2.00 1.00] after 130 steps
}

func ExampleRecipe_WithSteps() {
	recipe := fit.Recipe{{Steps: 900}, {Optimizer: optim.LBFGS{}, Steps: 100, Batch: 512}}.WithSteps(50)
	fmt.Println(recipe[0].Steps, recipe[1].Steps)
	// Output: 45 5
}
