package problems

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
	"github.com/oplab/oplab/solvers/randfield"
)

// DiffusionProblem is described in package experiment.
type DiffusionProblem struct {
	// Mu is the diffusivity; zero means 1.
	Mu     float64 `means:"1"`
	Alphas []float64
	// Steps and Grading give the times t_j = (j/Steps)^Grading.
	Steps   int
	Grading float64
	Method  fractional.Method
	// Points is the number of equally spaced nodes in x. TrainPoints, unless
	// zero, replaces it in the training and validation parts, to keep them small.
	Points, TrainPoints int

	// Forcing draws each g_k.
	Forcing   randfield.Periodic
	Modes     int
	Amplitude float64
	Sources   spec.Sizes
	Seed      uint64
}

// Revision changes whenever the same settings give other samples.
func (DiffusionProblem) Revision() int { return 1 }

// Labels implements [Problem].
func (DiffusionProblem) Labels() spec.Labels {
	return spec.Labels{Axes: []string{"time t", "position x"}, Inputs: []string{"source f"}, Params: []string{"α"}, Targets: []string{"solution u"}}
}

// WithNodes implements [Meshed]. The training grid stays no finer in x than it was.
func (p DiffusionProblem) WithNodes(nodes int) spec.Problem {
	p.Steps, p.Points, p.TrainPoints = nodes-1, nodes, min(p.TrainPoints, nodes)
	return p
}

func (p DiffusionProblem) valuesInADraw() float64 {
	return 2 * float64(len(p.Alphas)) * float64(p.Steps+1) * float64(cmp.Or(p.TrainPoints, p.Points))
}

// Generate implements [Problem].
func (p DiffusionProblem) Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	solved := spec.Counter(progress, spec.Total(p.Sources)*len(p.Alphas))
	return spec.Generate(p.Sources, p.Seed, func(count int, stream uint64) (dataset.Set, error) {
		part := p
		if stream != spec.TestStream(p.Seed) {
			part.Points = cmp.Or(p.TrainPoints, p.Points)
		}
		return part.solve(ctx, stream, 0, count, ParamLists(p.Alphas, nil), solved)
	})
}

// Sample solves test source number draw, counted from 0, on the test grid for
// each list of params, such as []float64{0.5}. They need not be in the data set.
func (p DiffusionProblem) Sample(ctx context.Context, draw int, params ...[]float64) (dataset.Set, error) {
	if err := checkSample(draw, params, p.Labels().Params); err != nil {
		return dataset.Set{}, err
	}
	return p.solve(ctx, spec.TestStream(p.Seed), draw, 1, params, func(int) {})
}

// solve takes count sources of a stream, from number first on.
func (p DiffusionProblem) solve(ctx context.Context, stream uint64, first, count int, params [][]float64, solved func(int)) (dataset.Set, error) {
	if len(params) == 0 || p.Steps < 1 || p.Modes < 1 || p.Points < p.Modes+2 {
		return dataset.Set{}, fmt.Errorf("a DiffusionProblem has %d Alphas, %d Steps, %d Modes and %d points in x: it needs 1 or more of each, and 2 more points than modes",
			len(params), p.Steps, p.Modes, p.Points)
	}
	t, x := fractional.Graded(1, p.Steps, p.Grading), fractional.Uniform(1, p.Points-1)
	field, err := p.Forcing.Prepare(t)
	if err != nil {
		return dataset.Set{}, err
	}
	sources := make([][][]float64, count) // [source][mode][time]
	for i := range sources {
		for k := range p.Modes {
			g := field.Draw(stream, (first+i)*p.Modes+k)
			floats.Scale(p.Amplitude/float64(k+1), g)
			sources[i] = append(sources[i], g)
		}
	}
	set, sines := emptySet(count*len(params), 1, t, x), sineModes(p.Modes, x)
	for k, values := range params {
		solver, err := fractional.Diffusion{Alpha: values[0], Mu: p.Mu, Method: p.Method}.Prepare(t, p.Points)
		if err != nil {
			return dataset.Set{}, err
		}
		err = spec.InParallel(ctx, count, func(i int) error {
			sample := i*len(params) + k
			u, err := solver.SolveModes([]float64{1}, sources[i])
			for j := range u {
				f := make([]float64, p.Points)
				for mode, sine := range sines {
					floats.AddScaled(f, sources[i][mode][j], sine)
				}
				spec.Fill(set.Inputs.At(sample, j), f)
				spec.Fill(set.Targets.At(sample, j), u[j])
			}
			spec.Fill(set.Params.At(sample), values)
			return err
		})
		if err != nil {
			return dataset.Set{}, err
		}
		solved(count)
	}
	return set, nil
}

// sineModes is sin(kπx) for k = 1 … modes, exactly 0 at the ends.
func sineModes(modes int, x []float64) [][]float64 {
	sines := make([][]float64, modes)
	for k := range sines {
		sines[k] = make([]float64, len(x))
		for j := 1; j < len(x)-1; j++ {
			sines[k][j] = math.Sin(float64(k+1) * math.Pi * x[j])
		}
	}
	return sines
}

// SolverError implements [Solved], against the exact method on 16 times as many
// time steps. Sine modes are exact in x, so a few points there give the whole grid's error.
func (p DiffusionProblem) SolverError(ctx context.Context) (float64, error) {
	p.Points = min(p.Points, p.Modes+2)
	fine, params := p, ParamLists(p.Alphas, nil)
	fine.Steps, fine.Method = refinement*p.Steps, fractional.Exact
	got, err := p.solve(ctx, spec.TestStream(p.Seed), 0, 2, params, func(int) {})
	if err != nil {
		return 0, err
	}
	want, err := fine.solve(ctx, spec.TestStream(p.Seed), 0, 2, params, func(int) {})
	if err != nil {
		return 0, err
	}
	return meanDistance(got, func(i int) ([]float64, error) { return coarsened(want.Targets.At(i)), nil })
}
