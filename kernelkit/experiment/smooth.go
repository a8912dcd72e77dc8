package experiment

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
	"github.com/oplab/oplab/solvers/randfield"
)

// Smooth is case 1, 2 or 3 of the thesis's section 4.1, at the current preset:
// D^α u = f; then D^α u = −u + f; then the same with a tempering σ.
func Smooth(n int) Experiment { return Named(fmt.Sprint("smooth-", n), CurrentPreset()) }

// SmoothProblem is D^{α,σ}u = μu + f on [0, 1], for random forcings f. Every
// forcing is solved for every pair of α and σ, and belongs to one part alone.
// Samples are ordered by forcing, then α, then σ.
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
	Forcings Sizes
	Seed     uint64
}

func smoothProblem(n int, preset Preset) SmoothProblem {
	p := SmoothProblem{
		U0: 1, Alphas: floats.Span(make([]float64, 9), 0.11, 0.99), Steps: pick(preset, 32, 200, 200, 200), Grading: 2,
		Method:   pick(preset, fractional.Exact, fractional.Exact, fractional.Exact, fractional.CorrectedL1),
		Forcing:  randfield.Periodic{Mean: 1},
		Forcings: pick(preset, Sizes{8, 2, 8}, Sizes{1000, 50, 100}, Sizes{2000, 50, 100}, Sizes{1000, 100, 100}),
	}
	if n > 1 {
		p.Mu = -1
	}
	if n == 3 {
		p.Alphas = floats.Span(make([]float64, 10), 0.11, 0.99)
		p.Sigmas, p.Shifted = floats.Span(make([]float64, 10), 0.11, 0.99), true
		p.Forcings = pick(preset, Sizes{2, 1, 8}, Sizes{200, 10, 20}, Sizes{400, 10, 20}, Sizes{200, 20, 20})
	}
	return p
}

// Revision changes whenever the same settings give other samples.
func (SmoothProblem) Revision() int { return 1 }

// Labels implements [Problem].
func (p SmoothProblem) Labels() Labels {
	labels := Labels{Axes: []string{"time t"}, Inputs: []string{"forcing f"}, Params: []string{"α"}, Targets: []string{"solution u"}}
	if len(p.Sigmas) > 0 {
		labels.Params = append(labels.Params, "σ")
	}
	return labels
}

// params lists every (α) or (α, σ).
func (p SmoothProblem) params() (params [][]float64) {
	for _, alpha := range p.Alphas {
		if len(p.Sigmas) == 0 {
			params = append(params, []float64{alpha})
		}
		for _, sigma := range p.Sigmas {
			params = append(params, []float64{alpha, sigma})
		}
	}
	return params
}

func (p SmoothProblem) equation(params []float64) fractional.Equation {
	e := fractional.Equation{Alpha: params[0], Mu: p.Mu, U0: p.U0, Shifted: p.Shifted, Method: p.Method}
	if len(params) > 1 {
		e.Sigma = params[1]
	}
	return e
}

// Generate implements [Problem].
func (p SmoothProblem) Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	done := 0
	return p.Forcings.generate(p.Seed, func(count int, stream uint64) (dataset.Set, error) {
		return p.solve(ctx, count, stream, func() {
			done += count
			progress(done, p.Forcings.total()*len(p.params()))
		})
	})
}

func (p SmoothProblem) solve(ctx context.Context, count int, stream uint64, solved func()) (dataset.Set, error) {
	t, params := fractional.Graded(1, p.Steps, p.Grading), p.params()
	if len(params) == 0 || p.Steps < 1 {
		return dataset.Set{}, errors.New("a SmoothProblem needs one or more Alphas, and one or more Steps")
	}
	forcings, err := p.Forcing.Sample(ctx, stream, count, t)
	if err != nil {
		return dataset.Set{}, err
	}
	samples := count * len(params)
	set := dataset.Set{Inputs: dataset.Zeros(samples, len(t), 1), Targets: dataset.Zeros(samples, len(t), 1),
		Params: dataset.Zeros(samples, len(params[0])), Axes: []dataset.Array{dataset.NewArray(t)}}
	for k, values := range params {
		solutions, err := p.equation(values).SolveAll(ctx, t, forcings)
		if err != nil {
			return dataset.Set{}, err
		}
		for i, u := range solutions {
			sample := i*len(params) + k
			fill(set.Inputs.At(sample), forcings[i])
			fill(set.Params.At(sample), values)
			fill(set.Targets.At(sample), u)
		}
		solved()
	}
	return set, nil
}

func fill(a dataset.Array, values []float64) {
	for i, v := range values {
		a.Values[i] = float32(v)
	}
}

// SolverError implements [Solved], against the exact method on a mesh 16 times as fine.
func (p SmoothProblem) SolverError(ctx context.Context) (float64, error) {
	const refinement, forcings = 16, 4
	fine := p
	fine.Steps, fine.Method = refinement*p.Steps, fractional.Exact
	got, err := p.solve(ctx, forcings, testStream(p.Seed), func() {})
	if err != nil {
		return 0, err
	}
	want, err := fine.solve(ctx, forcings, testStream(p.Seed), func() {})
	if err != nil {
		return 0, err
	}
	var sum float64
	for i := range got.Len() {
		truth := make([]float64, p.Steps+1)
		for j := range truth {
			truth[j] = float64(want.Targets.At(i).Values[refinement*j])
		}
		sum += floats.Distance(got.Targets.At(i).Floats(), truth, 2) / floats.Norm(truth, 2)
	}
	return sum / float64(got.Len()), nil
}
