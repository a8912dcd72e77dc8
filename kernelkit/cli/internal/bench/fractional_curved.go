package bench

import (
	"context"
	"fmt"
	"math"

	"github.com/oplab/oplab/solvers/fractional"
)

// curved is D^½ u = −u + e^(4t) with u(0) = 2, for which no side's method is exact.
// Each takes the fewest steps that bring its largest relative error to Error.
type curved struct {
	Error float64 `json:"error"`
	// Powers are the gradings to choose from, by their error at Trial steps.
	Powers []float64 `json:"powers"`
	Trial  int       `json:"trial"`
}

func curvedTo(target float64) curved {
	return curved{Error: target, Powers: []float64{1, 1.25, 1.5, 1.75, 2, 2.5, 3}, Trial: 200}
}

// exact is the solution, by Laplace transform and partial fractions in √s.
func (curved) exact(t float64) float64 {
	root := math.Sqrt(t)
	return 7*math.Exp(t)*math.Erfc(root)/3 + math.Exp(4*t)*(math.Erfc(-2*root)/6-math.Erfc(2*root)/2)
}

// solve makes the mesh and samples the forcing too, as the peers do.
func (curved) solve(steps int, power float64) (t, u []float64, err error) {
	t = fractional.Graded(1, steps, power)
	f := make([]float64, len(t))
	for j := range t {
		f[j] = math.Exp(4 * t[j])
	}
	u, err = fractional.Equation{Alpha: 0.5, Mu: -1, U0: 2}.Solve(t, f)
	return t, u, err
}

// mesh is the best grading, and its fewest steps to within 2%. peers/fractional.py searches in the same way.
func (c curved) mesh() (steps int, power float64, err error) {
	miss := func(steps int, power float64) float64 {
		t, u, failure := c.solve(steps, power)
		if failure != nil {
			err = failure
			return 0
		}
		return largestError(t, u, c.exact)
	}
	least := math.Inf(1)
	for _, p := range c.Powers {
		if e := miss(c.Trial, p); e < least {
			least, power = e, p
		}
	}
	few, enough := 8, 16
	for miss(enough, power) > c.Error {
		if few, enough = enough, 2*enough; enough > 1<<20 {
			return 0, 0, fmt.Errorf("%d steps do not reach the error %g", few, c.Error)
		}
	}
	for enough-few > max(1, enough/50) {
		if middle := (few + enough) / 2; miss(middle, power) > c.Error {
			few = middle
		} else {
			enough = middle
		}
	}
	return enough, power, err
}

func (c curved) row(name string, peers ...string) row {
	return row{name: name, peers: peers, settings: c, oneThread: true, ours: func(context.Context, string) (workload, error) {
		steps, power, err := c.mesh()
		var t, u []float64
		return workload{
			steps: steps,
			run: func() (err error) {
				t, u, err = c.solve(steps, power)
				return err
			},
			accuracy: func() (float64, error) { return largestError(t, u, c.exact), nil },
		}, err
	}}
}
