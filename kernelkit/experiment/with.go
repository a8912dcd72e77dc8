package experiment

import (
	"errors"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
)

// With is the experiment with one setting changed. The setting is one of
//
//	model, optimizer   a name, as for WithModel and WithOptimizer
//	width              the model's Width, or that of each of its stages
//	rate               the peak learning rate of each phase
//	steps, seed        as for WithSteps and WithSeed
//	loss               a fit.Loss, or a sum of l2, balanced, mse, h1, and the problem's residual: "l2+0.1*residual"
//	labelled, patience those fields
//	history, horizon   for trajectories: the states that the model is given, and those that its loss is unrolled through
//	samples            the number of training draws, or a whole [Sizes]
//
// or the path of any field, such as "Model.Layers" or "Problem.Frequency". In a
// list, "Recipe.0.Batch" picks one element and "Recipe.Batch" all. Text is read
// as JSON where the field is not text, or as a built-in type's name where it is
// an interface: "[8,8]", "true", "Constant". Check reports a faulty setting.
func (e Experiment) With(setting string, value any) Experiment {
	return Experiment(e.spec().With(setting, value))
}

// WithModel is the experiment with the named model, sized for its problem and preset, and that model's
// recipe. At quick and long, every model's recipe takes about as long as the default model's on 2 cores,
// but for scattering, which takes less, and fewer of a wave problem's training samples.
//
// It replaces an assigned Model and Recipe, all but the Loss. What With… calls have set stays, where the new model has such a setting.
func (e Experiment) WithModel(name string) Experiment { return Experiment(e.spec().WithModel(name)) }

// WithOptimizer is the experiment with the named optimizer, at a rate and schedule that suit
// it unless With has set them, for the same number of steps of the same batch. At the
// paper preset, an optimizer that the source used comes with the source's whole recipe.
func (e Experiment) WithOptimizer(name string) Experiment {
	return Experiment(e.spec().WithOptimizer(name))
}

// WithPreset is the experiment with another preset's defaults for whatever you have
// not set yourself. A Problem or a Model that you assigned stays as it is.
func (e Experiment) WithPreset(preset Preset) Experiment {
	return Experiment(e.spec().WithPreset(preset))
}

// Parent names the run that an experiment starts from, and the checksum of its weights.
type Parent = spec.Parent

// Start is what a finished run hands on to an experiment that starts from it.
type Start = spec.Start

// From is the experiment starting from a finished lab.Run of the same store: with its model, history, weights and scales of the data.
// The problem, the recipe and the rest stay this experiment's; for another kind of model the recipe changes, as in WithModel.
//
//	tuned := experiment.Helmholtz(15).From(run).WithSteps(200)
func (e Experiment) From(run interface{ Start() (Start, error) }) Experiment {
	if run == nil {
		return Experiment(e.spec().Fail(errors.New("there is no run to start from: get one from lab.Train or lab.Open")))
	}
	start, err := run.Start()
	return Experiment(e.spec().Fail(err).From(start))
}

// WithSteps is the experiment with its recipe stretched to a total number of steps.
func (e Experiment) WithSteps(steps int) Experiment { return Experiment(e.spec().WithSteps(steps)) }

// WithSeed is the experiment with another seed.
func (e Experiment) WithSeed(seed uint64) Experiment { return Experiment(e.spec().WithSeed(seed)) }

// WithNodes is the experiment on a mesh of so many nodes along each axis. Its problem must be [Meshed].
func (e Experiment) WithNodes(nodes int) Experiment { return Experiment(e.spec().WithNodes(nodes)) }

// WithPath is the experiment with enough Snapshots to trace its training path, as
// a loss landscape needs: 8 at smoke, 30 at quick, 50 at long, and 100 at paper,
// which is one an epoch in the wave experiments. Snapshots are part of a run's
// key, so this is another run in the store, with the same result.
func (e Experiment) WithPath() Experiment { return Experiment(e.spec().WithPath()) }

// AsPrinted is a wave experiment of the paper preset with the settings that Lara Benitez
// et al. print in Tables 2 and 4, where those differ from the code that made their results:
// GELU in FNO, positions on [−1, 1], all 18 blocks of v2, and for every model Adam with
// its rate halved every 80 epochs. Call it after WithModel, which starts from the code again.
func (e Experiment) AsPrinted() Experiment { return Experiment(catalogue.AsPrinted(e.spec())) }

// Variant is one row of a comparison: an experiment under a label. An empty Label is the model's name.
type Variant struct {
	Label      string
	Experiment Experiment
}

// Grid has a list of values for each of some settings, named as for [Experiment.With].
type Grid = spec.Grid

// Vary gives a variant for every combination of the grid's values, labelled by
// its model and by the settings that differ. Those that differ only in their seed
// share a label. The baselines mean and linear take only the settings of the data.
// There may be 100,000.
//
//	variants := experiment.Smooth(2).Vary(experiment.Grid{"width": {16, 32}, "Recipe.Batch": {8, 32}})
func (e Experiment) Vary(grid Grid) []Variant { return variantsOf(e.spec().Vary(grid)) }

func variantsOf(list []spec.Variant) (variants []Variant) {
	for _, v := range list {
		variants = append(variants, Variant{v.Label, Experiment(v.Experiment)})
	}
	return variants
}
