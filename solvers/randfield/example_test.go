package randfield_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/oplab/oplab/solvers/randfield"
	"gonum.org/v1/gonum/floats"
)

// A sample is the same function wherever it is evaluated. These digits also
// guard the random stream, on which stored data sets depend.
func ExamplePeriodic() {
	const seed, samples = 1, 2
	f, err := randfield.Periodic{Mean: 1}.Sample(context.Background(), seed, samples, []float64{0, .5, 1})
	fmt.Printf("%.4f %v\n", f, err)
	// Output: [[1.3242 0.7218 1.3242] [1.0187 1.0946 1.0187]] <nil>
}

// A wave speed between 1500 and 5000 m/s, in layers: it varies faster with depth.
func ExampleMatern() {
	sampler, err := randfield.Matern{Nu: 1.5, Lengths: [2]float64{.05, .3}}.Prepare(32, 48)
	if err != nil {
		log.Fatal(err)
	}
	speed := randfield.Rescale(sampler.Draw(1, 0), 1500, 5000)
	fmt.Printf("%d values from %g to %g, starting %.1f\n", len(speed), slices.Min(speed), slices.Max(speed), speed[:2])
	// Output: 1536 values from 1500 to 5000, starting [3274.6 3274.4]
}

// Brownian motion has the covariance min(s, t), and variances 1/((k − ½)π)².
func ExampleDecompose() {
	expansion, err := randfield.Decompose(floats.Span(make([]float64, 101), 0, 1), math.Min)
	fmt.Printf("%.3f %v\n", expansion.Truncate(3).Variances, err)
	// Output: [0.405 0.045 0.016] <nil>
}
