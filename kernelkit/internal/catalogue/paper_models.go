package catalogue

import (
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// paperModels are the paper's four architectures, in its order.
var paperModels = []string{"fno", "sfno", "sfno-eps1", "sfno-eps2"}

// paperRecipe follows the authors' code: 100 epochs of 25,000 samples, and 200 for v2.
func paperRecipe(model string) fit.Recipe {
	phase := fit.Phase{Optimizer: optim.Adam{Decay: 1e-5}, Rate: 1e-3, Schedule: optim.Stepwise{Every: 0.4, Factor: 0.5}, Steps: 50_000, Batch: 50}
	if model == "sfno-eps2" {
		phase.Optimizer, phase.Steps, phase.Batch = optim.AdamW{Decay: 1e-5}, 166_800, 30
	}
	return fit.Recipe{phase}
}

// waveSteps are the steps of the quick recipe, and of the long recipe's two phases. They give
// each architecture the same CPU time, as measured on one core of an AMD EPYC with AVX2.
var waveSteps = map[string]struct{ quick, coarse, fine int }{
	"fno":       {1900, 21_500, 3000},
	"sfno":      {1000, 8800, 1000},
	"sfno-eps1": {900, 8000, 900},
	"sfno-eps2": {540, 4600, 490},
}

// tune sizes the named model and its recipe for the preset.
func (c paperCase) tune(e spec.Experiment, name string) spec.Experiment {
	if e = c.withSamplesFor(e, name); name == "scattering" {
		return c.tuneScattering(e)
	}
	if e.Preset == spec.Paper {
		if e.Model, e.Recipe = spec.Model(name), paperRecipe(name); name == "sfno-eps2" {
			e.Model = operators.SFNOEps2{SkipFirstStage: true}
		}
		return e
	}
	p := c.problem(e.Preset)
	size := fourierSize{width: spec.Pick(e.Preset, 8, 16, 16, 0), modes: spec.Pick(e.Preset, 3, 8, c.modes, 0), padding: spec.Pick(e.Preset, 2, 4, 9, 0),
		blocks: spec.Pick(e.Preset, 0, 0, 6, 0), linear: p.RealOnly} // two outputs are projected linearly anyway
	e.Model, e.Recipe = sizedFor([]int{p.Nodes, p.Nodes}, name, size.width, size.modes, fit.Phase{Steps: spec.Pick(e.Preset, 10, 1500, 12_000, 0), Batch: 8})
	steps, tuned := waveSteps[name]
	if tuned {
		e.Model = size.model(name)
	}
	if !tuned || e.Preset == spec.Smoke {
		return e
	}
	if name == "sfno-eps2" {
		e.Model = size.stochastic(spec.Pick(e.Preset, nil, []int{1, 1, 3, 1}, []int{2, 2, 4, 2}, nil)...)
	}
	if e.Preset == spec.Quick {
		e.Recipe = fit.Recipe{{Optimizer: optim.SOAP{}, Rate: 1e-2, Steps: steps.quick, Batch: 4}}
		return e
	}
	// With its padding, the coarse grid spans a whole number of cells: 29 for 26 nodes, and 55 for 52.
	soap, dearer := optim.SOAP{Decay: 0.06}, p.Nodes*p.Nodes/(64*64)
	e.Recipe = fit.Recipe{
		{Optimizer: soap, Rate: 1e-2, Schedule: optim.OneCycle{Rise: 0.05, Start: 0.05}, Steps: steps.coarse / dearer, Batch: 16, Nodes: p.Nodes * 26 / 64},
		{Optimizer: soap, Rate: 1e-3, Steps: steps.fine / dearer, Batch: 4},
	}
	return e
}

// stochastic is an sFNO+ε v2 with fewer blocks than the paper's, and a third
// of its stochastic depth. It has no dropout, as its few epochs hardly overfit.
func (f fourierSize) stochastic(blocks ...int) operators.SFNOEps2 {
	model := f.stages(blocks...)
	model.NoDropPath, model.DropPath = false, 0.1
	return model
}
