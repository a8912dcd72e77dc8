package catalogue

import (
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// scatteringFor sizes the scattering model and its recipe for a grid. Its settings
// were chosen on the validation sets of the paper's full problems.
func scatteringFor(grid []int, realPart bool, preset spec.Preset) (operators.Scattering, fit.Recipe) {
	model := operators.Scattering{Modes: spec.Pick(preset, 8, 48, 56, 64)}
	phase := fit.Phase{Optimizer: optim.SOAP{}, Rate: 0.04, Schedule: optim.OneCycle{Rise: 0.05, Start: 0.05},
		Steps: spec.Pick(preset, 50, 3000, 8000, 100_000), Batch: spec.Pick(preset, 4, 8, 16, 32)}
	if slices.Max(append([]int{0}, grid...)) > 96 && preset != spec.Paper { // a sample costs four times as much, and tells more
		model.Solved, phase.Batch = 0.04, 4
	}
	if realPart {
		model.RealPart, model.Solved = true, spec.Pick(preset, 0.05, 0.25, 0.5, 0.9)
		phase.Steps, phase.Batch = spec.Pick(preset, 400, 800, 1200, 10_000), spec.Pick(preset, 4, 4, 4, 16)
	}
	return model, fit.Recipe{phase}
}

func (c paperCase) tuneScattering(e spec.Experiment) spec.Experiment {
	p := c.problem(e.Preset)
	if given, ok := e.Problem.(problems.WaveProblem); ok {
		p = given
	}
	e.Model, e.Recipe = scatteringFor([]int{p.Nodes, p.Nodes}, p.RealOnly, e.Preset)
	return e
}

// withSamplesFor gives scattering only as many training samples as it can use, and gives the
// rest back to the next model. A number that is not the preset's stays, and so does the test set.
func (c paperCase) withSamplesFor(e spec.Experiment, model string) spec.Experiment {
	p, ok := e.Problem.(problems.WaveProblem)
	all := c.problem(e.Preset).Samples.Train
	few := spec.Pick(e.Preset, all, 1024, 4096, 8192)
	if c.hertz == 7 && e.Preset == spec.Long {
		few = 1024
	}
	switch _, was := e.Model.(operators.Scattering); {
	case !ok:
		return e
	case model == "scattering" && p.Samples.Train == all:
		p.Samples.Train = few
	case model != "scattering" && was && p.Samples.Train == few:
		p.Samples.Train = all
	}
	e.Problem = p
	return e
}
