package catalogue

import (
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/solvers/fractional"
	"github.com/oplab/oplab/solvers/randfield"
)

// At the smoke preset every problem in time has 33 nodes, and 72, 18 and 72
// samples, so that experiments share their compiled programs.
const smokeSteps = 32

var smokeDraws = sizes(8, 2, 8)

// methodOf is the thesis's solver at the paper preset, and the exact one otherwise.
func methodOf(preset spec.Preset) fractional.Method {
	return spec.Pick(preset, fractional.Exact, fractional.Exact, fractional.Exact, fractional.CorrectedL1)
}

func smoothProblem(n int, preset spec.Preset) problems.SmoothProblem {
	p := problems.SmoothProblem{
		U0: 1, Alphas: hundredths(11, 99, 11), Steps: spec.Pick(preset, smokeSteps, 200, 200, 200), Grading: 2,
		Method: methodOf(preset), Forcing: randfield.Periodic{Mean: 1},
		Forcings: spec.Pick(preset, smokeDraws, sizes(1000, 50, 100), sizes(2000, 50, 100), sizes(1000, 100, 100)),
	}
	if n > 1 {
		p.Mu = -1
	}
	if n == 3 {
		count := spec.Pick(preset, 3, 10, 10, 10)
		p.Alphas = floats.Span(make([]float64, count), 0.11, 0.99)
		p.Sigmas, p.Shifted = floats.Span(make([]float64, count), 0.11, 0.99), true
		p.Forcings = spec.Pick(preset, smokeDraws, sizes(200, 10, 20), sizes(400, 10, 20), sizes(200, 20, 20))
	}
	return p
}

func lifProblem(n int, preset spec.Preset) problems.LIFProblem {
	p := problems.LIFProblem{Tau: 0.0255, R: 5.1, End: 0.5, Grading: 2, Method: methodOf(preset)}
	pulses := fractional.Pulses{{Start: 0.1, End: 0.11, Height: 0.1}, {Start: 0.2, End: 0.21, Height: 0.1}, {Start: 0.3, End: 0.31, Height: 0.1}}
	switch n {
	case 1:
		p.Current, p.Steps = pulses, []int{39, 12, 36, 12, 36, 12, 56}
		p.Draws = spec.Pick(preset, sizes(72, 18, 72), sizes(1600, 200, 200), sizes(1600, 200, 200), sizes(1600, 200, 200))
		p.Alphas = problems.Span{First: 0.11, Last: 0.99, Count: spec.Total(p.Draws)}
	case 2:
		p.Random = problems.RandomPulses{Width: 0.01, Earliest: 0.05, Latest: 0.4, Apart: 0.07, Unit: 0.001, Levels: 100}
		p.Steps, p.Alphas = []int{41, 12, 41, 12, 41, 12, 40}, problems.Span{First: 0.11, Last: 0.99, Count: spec.Pick(preset, 9, 23, 23, 23)}
		p.Draws = spec.Pick(preset, smokeDraws, sizes(300, 10, 30), sizes(500, 20, 50), sizes(500, 50, 50))
	default:
		p.Current, p.Steps, p.Recovered = pulses, []int{60, 18, 56, 18, 56, 18, 87}, true
		p.Draws = spec.Pick(preset, sizes(24, 6, 24), sizes(70, 10, 10), sizes(70, 10, 10), sizes(70, 10, 10))
		p.Alphas, p.Sigmas = problems.Span{First: 0.1, Last: 0.99, Count: spec.Total(p.Draws)}, hundredths(10, 200, spec.Pick(preset, 95, 10, 10, 10))
	}
	if preset == spec.Smoke {
		p.Steps = []int{5, 4, 5, 4, 5, 4, smokeSteps - 27}
	}
	return p
}

func diffusionProblem(preset spec.Preset) problems.DiffusionProblem {
	// An amplitude near π² makes the forced response as large as the initial state.
	return problems.DiffusionProblem{
		Mu: 1, Alphas: hundredths(11, 99, 11), Steps: spec.Pick(preset, 16, 256, 256, 256), Grading: 2, Method: methodOf(preset),
		Points: spec.Pick(preset, 9, 257, 257, 257), TrainPoints: spec.Pick(preset, 0, 25, 25, 0),
		Forcing: randfield.Periodic{Mean: 1}, Modes: 4, Amplitude: 10,
		Sources: spec.Pick(preset, smokeDraws, sizes(100, 4, 3), sizes(300, 8, 10), sizes(80, 4, 10)),
	}
}

// hundredths lists first/100, (first + step)/100, … up to last/100.
func hundredths(first, last, step int) (values []float64) {
	for k := first; k <= last; k += step {
		values = append(values, float64(k)/100)
	}
	return values
}
