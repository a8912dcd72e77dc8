package fractional_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/oplab/oplab/solvers/fractional"
	"github.com/oplab/oplab/solvers/randfield"
)

// Four steps are enough: the default method has no error of discretisation.
func ExampleEquation_Solve() {
	t := fractional.Uniform(1, 4)
	u, err := fractional.Equation{Alpha: .5, Mu: -1, U0: 1}.Solve(t, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.10f\n%.10f\n", u[4], fractional.MittagLeffler(.5, 1, -1))
	// Output:
	// 0.4275835762
	// 0.4275835762
}

func ExampleEquation_SolveAll() {
	ctx, t := context.Background(), fractional.Graded(1, 200, 2)
	forcings, err := randfield.Periodic{Mean: 1}.Sample(ctx, 1, 100, t)
	if err != nil {
		log.Fatal(err)
	}
	u, err := fractional.Equation{Alpha: .5, Mu: -1, U0: 1}.SolveAll(ctx, t, forcings)
	fmt.Println(len(u), len(u[0]), err)
	// Output: 100 201 <nil>
}

// The solution remembers a pulse long after it has ended.
func ExampleEquation_SolvePulses() {
	pulse := fractional.Pulses{{Start: 0, End: 1, Height: 1}}
	u, err := fractional.Equation{Alpha: .5}.SolvePulses([]float64{0, 1, 2, 100}, pulse)
	fmt.Printf("%.4f %v\n", u, err)
	// Output: [0.0000 1.1284 0.4674 0.0566] <nil>
}

func ExampleEquation_SolveNonlinear() {
	logistic := func(_, u float64) float64 { return u * (1 - u) }
	u, err := fractional.Equation{Alpha: .8, U0: .1}.SolveNonlinear(context.Background(), fractional.Graded(5, 500, 2), logistic)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", u[500])
	// Output: 0.843
}

func ExampleCaputo() {
	t := fractional.Uniform(math.Pi, 2)
	d, err := fractional.Caputo(.5, t, t) // 2·√(t/π)
	fmt.Printf("%.4f %v\n", d, err)
	// Output: [0.0000 1.4142 2.0000] <nil>
}

func ExampleNeuron() {
	neuron := fractional.Neuron{Alpha: .8, Tau: .0255, R: 5.1, Threshold: .4}
	trace, err := neuron.SolvePulses(fractional.Uniform(.5, 500), fractional.Pulses{{Start: .1, End: .2, Height: .1}})
	fmt.Printf("%.4f %v\n", trace.Spikes, err)
	// Output: [0.1212 0.1499 0.1834] <nil>
}

func ExampleDiffusionSolver_SolveModes() {
	solver, err := fractional.Diffusion{Alpha: .5}.Prepare(fractional.Uniform(1, 1), 5)
	if err != nil {
		log.Fatal(err)
	}
	u, err := solver.SolveModes([]float64{1}, nil) // from sin πx, with no source
	fmt.Printf("%.4f %v\n", u, err)
	// Output: [[0.0000 0.7071 1.0000 0.7071 0.0000] [0.0000 0.0402 0.0569 0.0402 0.0000]] <nil>
}
