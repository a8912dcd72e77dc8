package experiment

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

// LIF is case 1, 2 or 3 of the thesis's section 4.2, at the current preset: a
// fixed current; then random currents; then a fixed one with a tempering σ.
func LIF(n int) Experiment { return Named(fmt.Sprint("lif-", n), CurrentPreset()) }

// LIFProblem is the leaky integrate-and-fire neuron below its threshold,
//
//	τ·D^{α,σ}u = −u + R·I(t),   u(0) = 0,
//
// for a current I of rectangular pulses. Samples are ordered by current, then α, then σ.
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
	Draws Sizes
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

// Span is Count evenly spaced values, from First to Last.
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

func lifProblem(n int, preset Preset) LIFProblem {
	p := LIFProblem{Tau: 0.0255, R: 5.1, End: 0.5, Grading: 2, Method: methodOf(preset)}
	pulses := fractional.Pulses{{Start: 0.1, End: 0.11, Height: 0.1}, {Start: 0.2, End: 0.21, Height: 0.1}, {Start: 0.3, End: 0.31, Height: 0.1}}
	switch n {
	case 1:
		p.Current, p.Steps = pulses, []int{39, 12, 36, 12, 36, 12, 56}
		p.Draws = pick(preset, Sizes{72, 18, 72}, Sizes{1600, 200, 200}, Sizes{1600, 200, 200}, Sizes{1600, 200, 200})
		p.Alphas = Span{0.11, 0.99, p.Draws.total()}
	case 2:
		p.Random = RandomPulses{Width: 0.01, Earliest: 0.05, Latest: 0.4, Apart: 0.07, Unit: 0.001, Levels: 100}
		p.Steps, p.Alphas = []int{41, 12, 41, 12, 41, 12, 40}, Span{0.11, 0.99, pick(preset, 9, 23, 23, 23)}
		p.Draws = pick(preset, smokeDraws, Sizes{300, 10, 30}, Sizes{500, 20, 50}, Sizes{500, 50, 50})
	default:
		p.Current, p.Steps, p.Recovered = pulses, []int{60, 18, 56, 18, 56, 18, 87}, true
		p.Draws = pick(preset, Sizes{24, 6, 24}, Sizes{70, 10, 10}, Sizes{70, 10, 10}, Sizes{70, 10, 10})
		p.Alphas, p.Sigmas = Span{0.1, 0.99, p.Draws.total()}, hundredths(10, 200, pick(preset, 95, 10, 10, 10))
	}
	if preset == Smoke {
		p.Steps = []int{5, 4, 5, 4, 5, 4, smokeSteps - 27}
	}
	return p
}

// Revision changes whenever the same settings give other samples.
func (LIFProblem) Revision() int { return 1 }

// Labels implements [Problem].
func (p LIFProblem) Labels() Labels {
	return Labels{Axes: []string{"time t"}, Inputs: []string{"current I"}, Params: paramNames(p.Sigmas), Targets: []string{"voltage u"}}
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
func (p LIFProblem) WithNodes(nodes int) Problem {
	shares := make([]float64, len(p.Steps))
	for i, steps := range p.Steps {
		shares[i] = float64(steps)
	}
	p.Steps = apportion(nodes-1, shares)
	return p
}

// Generate implements [Problem].
func (p LIFProblem) Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	alphas := p.Alphas.values()
	if p.VariesForcing() {
		params := paramLists(alphas, p.Sigmas)
		solved := counter(progress, p.Draws.total()*len(params))
		return p.Draws.generate(p.Seed, func(count int, stream uint64) (dataset.Set, error) {
			return p.solve(ctx, stream, 0, count, params, solved)
		})
	}
	if p.Draws.total() > len(alphas) {
		return dataset.Data{}, fmt.Errorf("the Draws %+v need %d values of α, but Alphas.Count is %d: raise it, or draw fewer", p.Draws, p.Draws.total(), p.Alphas.Count)
	}
	deck, solved := dealt(alphas, p.Seed), counter(progress, p.Draws.total()*max(len(p.Sigmas), 1))
	return p.Draws.generate(p.Seed, func(count int, stream uint64) (dataset.Set, error) {
		hand := slices.Sorted(slices.Values(deck[:count]))
		deck = deck[count:]
		return p.solve(ctx, stream, 0, 1, paramLists(hand, p.Sigmas), solved)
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
	return p.solve(ctx, testStream(p.Seed), draw, 1, params, func(int) {})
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
		err = inParallel(ctx, len(params), func(k int) error {
			sample := i*len(params) + k
			equation, gain := p.Equation(params[k])
			u, err := equation.SolvePulses(t, scaled(current, gain))
			if count > 1 {
				fill(set.Axes[0].At(sample), t)
			}
			fill(set.Inputs.At(sample), current.At(t))
			fill(set.Params.At(sample), params[k])
			fill(set.Targets.At(sample), u)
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
	params := paramLists(Span{p.Alphas.First, p.Alphas.Last, min(p.Alphas.Count, 9)}.values(), p.Sigmas)
	got, err := p.solve(ctx, testStream(p.Seed), 0, 1, params, func(int) {})
	if err != nil {
		return 0, err
	}
	current, t, err := p.draw(testStream(p.Seed), 0)
	if err != nil {
		return 0, err
	}
	return meanDistance(got, func(i int) ([]float64, error) {
		equation, gain := p.Equation(params[i])
		equation.Method = fractional.Exact
		return equation.SolvePulses(t, scaled(current, gain))
	})
}
