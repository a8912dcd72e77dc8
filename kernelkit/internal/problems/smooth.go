package problems

import (
	"context"
	"errors"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
	"github.com/oplab/oplab/solvers/randfield"
)

// SmoothProblem is described in package experiment.
type SmoothProblem struct {
	Mu, U0 float64
	Alphas []float64
	// Sigmas is nil for no tempering; σ is then no input of the model.
	Sigmas []float64
	// Shifted tempers u − u₀, as the thesis's data do. False tempers u, as its Definition 2.8 does.
	Shifted bool
	// Steps and Grading give the mesh t_j = (j/Steps)^Grading.
	Steps   int
	Grading float64
	Method  fractional.Method

	Forcing  randfield.Periodic
	Forcings spec.Sizes
	Seed     uint64
}

// Revision changes whenever the same settings give other samples.
func (SmoothProblem) Revision() int { return 1 }

// Labels implements [Problem].
func (p SmoothProblem) Labels() spec.Labels {
	return spec.Labels{Axes: []string{"time t"}, Inputs: []string{"forcing f"}, Params: paramNames(p.Sigmas), Targets: []string{"solution u"}}
}

// Equation implements [Fractional].
func (p SmoothProblem) Equation(params []float64) (e fractional.Equation, gain float64) {
	return withParams(fractional.Equation{Mu: p.Mu, U0: p.U0, Shifted: p.Shifted, Method: p.Method}, params), 1
}

// VariesForcing implements [Fractional].
func (SmoothProblem) VariesForcing() bool { return true }

// WithNodes implements [Meshed].
func (p SmoothProblem) WithNodes(nodes int) spec.Problem {
	p.Steps = nodes - 1
	return p
}

func (p SmoothProblem) valuesInADraw() float64 {
	return 2 * float64(len(p.Alphas)*max(len(p.Sigmas), 1)) * float64(p.Steps+1)
}

// Generate implements [Problem].
func (p SmoothProblem) Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	params := ParamLists(p.Alphas, p.Sigmas)
	solved := spec.Counter(progress, spec.Total(p.Forcings)*len(params))
	return spec.Generate(p.Forcings, p.Seed, func(count int, stream uint64) (dataset.Set, error) {
		return p.solve(ctx, stream, 0, count, params, solved)
	})
}

// Sample implements [Fractional].
func (p SmoothProblem) Sample(ctx context.Context, draw int, params ...[]float64) (dataset.Set, error) {
	if err := checkSample(draw, params, p.Labels().Params); err != nil {
		return dataset.Set{}, err
	}
	return p.solve(ctx, spec.TestStream(p.Seed), draw, 1, params, func(int) {})
}

// solve takes count forcings of a stream, from number first on.
func (p SmoothProblem) solve(ctx context.Context, stream uint64, first, count int, params [][]float64, solved func(int)) (dataset.Set, error) {
	if len(params) == 0 || p.Steps < 1 {
		return dataset.Set{}, errors.New("a SmoothProblem needs one or more Alphas, and one or more Steps")
	}
	t := fractional.Graded(1, p.Steps, p.Grading)
	field, err := p.Forcing.Prepare(t)
	if err != nil {
		return dataset.Set{}, err
	}
	forcings := make([][]float64, count)
	for i := range forcings {
		forcings[i] = field.Draw(stream, first+i)
	}
	set := emptySet(count*len(params), len(params[0]), t)
	for k, values := range params {
		equation, _ := p.Equation(values)
		solutions, err := equation.SolveAll(ctx, t, forcings)
		if err != nil {
			return dataset.Set{}, err
		}
		for i, u := range solutions {
			sample := i*len(params) + k
			spec.Fill(set.Inputs.At(sample), forcings[i])
			spec.Fill(set.Params.At(sample), values)
			spec.Fill(set.Targets.At(sample), u)
		}
		solved(count)
	}
	return set, nil
}

// SolverError implements [Solved], against the exact method on a mesh 16 times as fine.
func (p SmoothProblem) SolverError(ctx context.Context) (float64, error) {
	const forcings = 4
	fine, params := p, ParamLists(p.Alphas, p.Sigmas)
	fine.Steps, fine.Method = refinement*p.Steps, fractional.Exact
	got, err := p.solve(ctx, spec.TestStream(p.Seed), 0, forcings, params, func(int) {})
	if err != nil {
		return 0, err
	}
	want, err := fine.solve(ctx, spec.TestStream(p.Seed), 0, forcings, params, func(int) {})
	if err != nil {
		return 0, err
	}
	return meanDistance(got, func(i int) ([]float64, error) { return coarsened(want.Targets.At(i)), nil })
}
