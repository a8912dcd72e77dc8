package catalogue

import (
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// waveVariants are the paper's architectures and the mean field, on the named problems.
func waveVariants(preset spec.Preset, names ...string) (variants []spec.Variant) {
	for _, name := range names {
		for _, model := range slices.Concat(paperModels, []string{"mean"}) {
			variants = append(variants, variant(model, Named(name, preset).WithModel(model)))
		}
	}
	return variants
}

func paperQuick() []spec.Variant {
	return waveVariants(spec.Quick, "helmholtz-7", "helmholtz-12", "helmholtz-15")
}

func paperLong() (variants []spec.Variant) {
	for _, name := range []string{"helmholtz-7", "helmholtz-12", "helmholtz-15"} {
		variants = slices.Concat(variants, waveVariants(spec.Long, name), []spec.Variant{variant("scattering", Named(name, spec.Long).WithModel("scattering"))})
	}
	return variants
}

func scatteringLong() (variants []spec.Variant) {
	for _, name := range []string{"helmholtz-7", "helmholtz-7-complex", "helmholtz-12", "helmholtz-15"} {
		variants = append(variants, variant("scattering", Named(name, spec.Long).WithModel("scattering")))
	}
	return variants
}

// scatteringSamples trains briefly on the full 12 Hz problem, with fewer and fewer samples.
func scatteringSamples() (variants []spec.Variant) {
	for _, samples := range []int{16, 128, 1024} {
		for _, model := range []string{"scattering", "fno"} {
			e := Named("helmholtz-12", spec.Long).WithModel(model).With("samples", samples).WithSteps(1500)
			if model == "scattering" {
				e.Model, e.Recipe = scatteringFor([]int{64, 64}, false, spec.Quick)
			}
			variants = append(variants, variant(fmt.Sprintf("%s, %d samples", model, samples), e))
		}
	}
	return variants
}

// paperRegularisers tries dropout and stochastic depth at the paper's rates, on a shallow and a
// deep model. They can only help a model that overfits, so each sees 192 samples about 17 times.
func paperRegularisers() (variants []spec.Variant) {
	e := Named("helmholtz-7", spec.Quick).WithNodes(16)
	problem := e.Problem.(problems.WaveProblem)
	problem.Samples.Train = 192
	e.Problem, e.Recipe = problem, fit.Recipe{{Optimizer: optim.SOAP{}, Rate: 1e-2, Steps: 800, Batch: 4}}
	for _, depth := range []int{4, 12} {
		for _, added := range []string{"plain", "dropout", "stochastic depth"} {
			model := fourierSize{width: 16, modes: 5, padding: 2}.stages(depth)
			model.NoDropout, model.NoDropPath = added != "dropout", added != "stochastic depth"
			e.Model = model
			variants = append(variants, variant(fmt.Sprintf("%d blocks, %s", depth, added), e))
		}
	}
	return variants
}
