package helmholtz_test

import (
	"context"
	"fmt"
	"log"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/solvers/helmholtz"
)

// layered returns a 41×61 medium whose speed grows with depth, by the given amount a row.
func layered(gradient float64) *mat.Dense {
	speed := mat.NewDense(41, 61, nil)
	speed.Apply(func(row, _ int, _ float64) float64 { return 1500 + gradient*float64(row) }, speed)
	return speed
}

func ExampleProblem_Solve() {
	problem := helmholtz.Problem{Spacing: 20, Frequency: 10, Source: helmholtz.Point{X: 610, Z: 10}}
	field, err := problem.Solve(context.Background(), layered(40))
	if err != nil {
		log.Fatal(err)
	}
	re, _ := helmholtz.Parts(field.Grid())
	fmt.Println(re.Dims())
	fmt.Printf("order %d, p = %.2f\n", field.Order(), field.At(helmholtz.Point{X: 300, Z: 455}))
	// Output:
	// 41 61
	// order 2, p = (-2.13+0.26i)
}

// Swapping source and receiver changes nothing.
func ExampleProblem_SolveSources() {
	a, b := helmholtz.Point{X: 610, Z: 10}, helmholtz.Point{X: 300, Z: 455}
	fields, err := helmholtz.Problem{Spacing: 20, Frequency: 10}.SolveSources(context.Background(), layered(40), []helmholtz.Point{a, b})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f %.2f\n", fields[0].At(b), fields[1].At(a))
	// Output:
	// (-2.13+0.26i) (-2.13+0.26i)
}

// A data set, on a coarser grid than that of the speed.
func ExampleProblem_SolveEach() {
	problem := helmholtz.Problem{Spacing: 20, Frequency: 10, Source: helmholtz.Point{X: 610, Z: 10}, Order: 2}
	targets := make([]*mat.CDense, 3)
	err := problem.SolveEach(context.Background(), len(targets),
		func(i int) (mat.Matrix, error) { return layered(20 * float64(i+1)), nil },
		func(i int, field *helmholtz.Field) (err error) {
			targets[i], err = field.Resample(16, 24)
			return err
		})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range targets {
		fmt.Printf("%.2f\n", cmplx.Abs(p.At(8, 12)))
	}
	// Output:
	// 2.61
	// 2.67
	// 2.85
}
