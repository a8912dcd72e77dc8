package bench

import (
	"context"
	"math"

	"github.com/oplab/oplab/solvers/fractional"
)

func init() {
	peers := []string{"pycaputo-trapezoidal", "pycaputo-pece", "pycaputo-l1"}
	register(kind{
		name: "fractional", order: 40, environment: solverPeers, script: "fractional.py",
		rows: []row{
			relaxation{Steps: 10_000, Power: 1}.row("fractional, 10,000 steps", peers),
			curvedTo(1e-4).row("fractional, curved forcing, error 1e-4", peers...),
			curvedTo(1e-6).row("fractional, curved forcing, error 1e-6", "pycaputo-trapezoidal"), // the others are of lower order
			relaxation{Steps: 10_000, Power: 2}.row("fractional, 10,000 graded steps", peers),
			relaxation{Steps: 100_000, Power: 1}.row("fractional, 100,000 steps", nil),
			relaxation{Steps: 1_000_000, Power: 1}.row("fractional, 1,000,000 steps", nil),
		},
	})
}

// relaxation is D^½ u = −u + t with u(0) = 2, on the mesh (j/Steps)^Power. Our method is
// exact for this straight forcing, so its rows tell the cost of a step; the curved ones compare methods.
type relaxation struct {
	Steps int     `json:"steps"`
	Power float64 `json:"power"`
}

// exact is the solution, by Laplace transform. It uses nothing of the solver's.
func (relaxation) exact(t float64) float64 {
	return t + 1 - 2*math.Sqrt(t/math.Pi) + math.Exp(t)*math.Erfc(math.Sqrt(t))
}

// row times all the work for one forcing: no weights are kept between runs.
func (r relaxation) row(name string, peers []string) row {
	ours := func(context.Context, string) (workload, error) {
		t := fractional.Graded(1, r.Steps, r.Power)
		var u []float64
		return workload{
			run: func() (err error) {
				u, err = fractional.Equation{Alpha: 0.5, Mu: -1, U0: 2}.Solve(t, t)
				return err
			},
			accuracy: func() (float64, error) { return largestError(t, u, r.exact), nil },
		}, nil
	}
	return row{name: name, peers: peers, settings: r, oneThread: true, ours: ours}
}

// largestError is relative, over the nodes t.
func largestError(t, u []float64, exact func(float64) float64) (worst float64) {
	for j := range t {
		worst = max(worst, math.Abs(u[j]/exact(t[j])-1))
	}
	return worst
}
