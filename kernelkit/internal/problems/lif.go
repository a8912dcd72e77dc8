package problems

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

// LIFProblem is described in package experiment.
type LIFProblem struct {
	// Tau is the time constant τ = RC, and R the resistance.
	Tau, R float64
	Alphas Span
	// Sigmas is nil for no tempering; σ is then no input of the model.
	Sigmas []float64

	// Current is the one current of every sample. Nil draws them as Random says.
	Current fractional.Pulses
	Random  RandomPulses
	// Draws counts the random currents of each part, each solved for every α. With a
	// fixed Current it counts values of α, dealt so that each is in one part alone.
	Draws spec.Sizes
	Seed  uint64

	// End is the last time. Steps counts the steps of the gaps and pulses in turn, each
	// graded from its start by the power Grading. A random current's gaps share theirs by length.
	End     float64
	Steps   []int
	Grading float64
	Method  fractional.Method

	// Recovered solves the problem that the thesis's Figure 4.4 shows, in place of
	// the printed one: D^{α,σ}u = I, by plain L1 on equal steps from 0 to 313. A pulse
	// keeps its nodes and its height. Tau, R, Grading and Method play no part.
	Recovered bool
}

// Span is described in package experiment.
type Span struct {
	First, Last float64
	Count       int
}

func (s Span) values() (values []float64) {
	for k := range s.Count {
		values = append(values, s.First+(s.Last-s.First)*float64(k)/float64(max(s.Count-1, 1)))
	}
	return values
}

// Revision changes whenever the same settings give other samples.
func (LIFProblem) Revision() int { return 1 }

// Labels implements [Problem].
func (p LIFProblem) Labels() spec.Labels {
	return spec.Labels{Axes: []string{"time t"}, Inputs: []string{"current I"}, Params: paramNames(p.Sigmas), Targets: []string{"voltage u"}}
}

// Equation implements [Fractional].
func (p LIFProblem) Equation(params []float64) (e fractional.Equation, gain float64) {
	if p.Recovered {
		return withParams(fractional.Equation{Method: fractional.L1}, params), 1
	}
	return withParams(fractional.Equation{Mu: -1 / p.Tau, Method: p.Method}, params), p.R / p.Tau
}

// VariesForcing implements [Fractional].
func (p LIFProblem) VariesForcing() bool { return len(p.Current) == 0 }

// WithNodes implements [Meshed]. Gaps and pulses keep their shares of the steps.
func (p LIFProblem) WithNodes(nodes int) spec.Problem {
	shares := make([]float64, len(p.Steps))
	for i, steps := range p.Steps {
		shares[i] = float64(steps)
	}
	p.Steps = apportion(nodes-1, shares)
	return p
}

func (p LIFProblem) valuesInADraw() (values float64) {
	for _, steps := range p.Steps {
		values += 3 * float64(steps) * float64(max(len(p.Sigmas), 1))
	}
	if p.VariesForcing() {
		values *= float64(p.Alphas.Count)
	}
	return values
}

// Generate implements [Problem].
func (p LIFProblem) Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	alphas := p.Alphas.values()
	if p.VariesForcing() {
		params := ParamLists(alphas, p.Sigmas)
		solved := spec.Counter(progress, spec.Total(p.Draws)*len(params))
		return spec.Generate(p.Draws, p.Seed, func(count int, stream uint64) (dataset.Set, error) {
			return p.solve(ctx, stream, 0, count, params, solved)
		})
	}
	if spec.Total(p.Draws) > len(alphas) {
		return dataset.Data{}, fmt.Errorf("the Draws %+v need %d values of α, but Alphas.Count is %d: raise it, or draw fewer", p.Draws, spec.Total(p.Draws), p.Alphas.Count)
	}
	deck, solved := dealt(alphas, p.Seed), spec.Counter(progress, spec.Total(p.Draws)*max(len(p.Sigmas), 1))
	return spec.Generate(p.Draws, p.Seed, func(count int, stream uint64) (dataset.Set, error) {
		hand := slices.Sorted(slices.Values(deck[:count]))
		deck = deck[count:]
		return p.solve(ctx, stream, 0, 1, ParamLists(hand, p.Sigmas), solved)
	})
}

// dealt shuffles the orders, with both ends first: those are trained on, so no test extrapolates.
func dealt(alphas []float64, seed uint64) []float64 {
	deck := slices.Clone(alphas)
	if last := len(deck) - 1; last > 1 {
		deck[1], deck[last] = deck[last], deck[1]
		rand.New(rand.NewPCG(seed, 0)).Shuffle(last-1, func(i, j int) { deck[2+i], deck[2+j] = deck[2+j], deck[2+i] })
	}
	return deck
}

// Sample implements [Fractional].
func (p LIFProblem) Sample(ctx context.Context, draw int, params ...[]float64) (dataset.Set, error) {
	if err := checkSample(draw, params, p.Labels().Params); err != nil {
		return dataset.Set{}, err
	}
	return p.solve(ctx, spec.TestStream(p.Seed), draw, 1, params, func(int) {})
}

// solve takes count currents of a stream, from number first on.
func (p LIFProblem) solve(ctx context.Context, stream uint64, first, count int, params [][]float64, solved func(int)) (set dataset.Set, err error) {
	if len(params) == 0 || !p.Recovered && !(p.Tau > 0) {
		return set, errors.New("a LIFProblem needs a Tau above 0, and an Alphas.Count of 1 or more")
	}
	for i := range count {
		current, t, err := p.draw(stream, first+i)
		if err != nil {
			return dataset.Set{}, err
		}
		if i == 0 {
			if set = emptySet(count*len(params), len(params[0]), t); count > 1 {
				set.Axes[0] = dataset.Zeros(set.Len(), len(t))
			}
		}
		err = spec.InParallel(ctx, len(params), func(k int) error {
			sample := i*len(params) + k
			equation, gain := p.Equation(params[k])
			u, err := equation.SolvePulses(t, scaled(current, gain))
			if count > 1 {
				spec.Fill(set.Axes[0].At(sample), t)
			}
			spec.Fill(set.Inputs.At(sample), current.At(t))
			spec.Fill(set.Params.At(sample), params[k])
			spec.Fill(set.Targets.At(sample), u)
			return err
		})
		if err != nil {
			return dataset.Set{}, err
		}
		solved(len(params))
	}
	return set, nil
}

// SolverError implements [Solved], against the exact response to the pulses. For the
// exact method that leaves the rounding to float32. Recovered targets are far from their equation.
func (p LIFProblem) SolverError(ctx context.Context) (float64, error) {
	params := ParamLists(Span{p.Alphas.First, p.Alphas.Last, min(p.Alphas.Count, 9)}.values(), p.Sigmas)
	got, err := p.solve(ctx, spec.TestStream(p.Seed), 0, 1, params, func(int) {})
	if err != nil {
		return 0, err
	}
	current, t, err := p.draw(spec.TestStream(p.Seed), 0)
	if err != nil {
		return 0, err
	}
	return meanDistance(got, func(i int) ([]float64, error) {
		equation, gain := p.Equation(params[i])
		equation.Method = fractional.Exact
		return equation.SolvePulses(t, scaled(current, gain))
	})
}
