package experiment

import (
	"fmt"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
	"github.com/oplab/oplab/solvers/fractional"
)

const thesisTable = "Shih (2024), Table 4.1"

// At the smoke preset every problem in time has 33 nodes, and 72, 18 and 72
// samples, so that experiments share their compiled programs.
const smokeSteps = 32

var smokeDraws = Sizes{8, 2, 8}

// thesisRecipes are the settings that a block of Table 4.1 gives each optimizer.
type thesisRecipes struct {
	adamRate             float64
	adamSteps            int
	lionBatch, lionSteps int
	// piece is how many samples are held in memory at once.
	piece int
}

var (
	smoothRecipes    = thesisRecipes{adamRate: 1e-3, adamSteps: 1_000_000, lionBatch: 2000, lionSteps: 500_000, piece: 100}
	lifRecipes       = thesisRecipes{adamRate: 1e-4, adamSteps: 2_000_000, lionBatch: 1000, lionSteps: 200_000, piece: 100}
	diffusionRecipes = thesisRecipes{adamRate: 1e-4, adamSteps: 50_000, lionBatch: 32, lionSteps: 50_000, piece: 1}
)

// thesisCase is one experiment of the thesis.
type thesisCase struct {
	problem func(Preset) Problem
	recipes thesisRecipes
	// adam and lion are the published errors, or zero where the problem is not the table's.
	adam, lion float64
	// quick and long are the transformer's steps. They set every model's budget.
	quick, long int
}

var thesisCases = map[string]thesisCase{
	"smooth-1":         {smoothCase(1, false), smoothRecipes, 4.7e-4, 5.5e-5, 2000, 6000},
	"smooth-2":         {smoothCase(2, false), smoothRecipes, 9.2e-4, 7.9e-5, 2000, 4000},
	"smooth-3":         {smoothCase(3, false), smoothRecipes, 6.5e-4, 1.1e-2, 2000, 4000},
	"smooth-3-printed": {smoothCase(3, true), smoothRecipes, 0, 0, 2000, 4000},
	"lif-1":            {lifCase(1, false), lifRecipes, 3.9e-4, 3.9e-5, 2000, 5000},
	"lif-2":            {lifCase(2, false), lifRecipes, 1.3e-2, 3.0e-1, 2000, 3000},
	"lif-3":            {lifCase(3, false), lifRecipes, 1.3e-3, 3.4e-2, 1500, 3000},
	"lif-3-printed":    {lifCase(3, true), lifRecipes, 0, 0, 1500, 3000},
	"diffusion":        {func(p Preset) Problem { return diffusionProblem(p) }, diffusionRecipes, 6.1e-3, 8.6e-2, 1500, 8000},
}

func init() {
	for name, c := range thesisCases {
		definitions[name] = definition{build: c.build, tune: c.tune, recipe: c.recipe}
	}
}

func smoothCase(n int, printed bool) func(Preset) Problem {
	return func(preset Preset) Problem {
		p := smoothProblem(n, preset)
		p.Shifted = p.Shifted && !printed
		return p
	}
}

func lifCase(n int, printed bool) func(Preset) Problem {
	return func(preset Preset) Problem {
		p := lifProblem(n, preset)
		p.Recovered = p.Recovered && !printed
		return p
	}
}

// methodOf is the thesis's solver at the paper preset, and the exact one otherwise.
func methodOf(preset Preset) fractional.Method {
	return pick(preset, fractional.Exact, fractional.Exact, fractional.Exact, fractional.CorrectedL1)
}

func (c thesisCase) build(preset Preset) Experiment {
	e := Experiment{Preset: preset, Problem: c.problem(preset)}
	if c.adam > 0 {
		e.Published = []Published{
			{Source: thesisTable, Method: "transformer, Adam", Steps: c.recipes.adamSteps, Batch: 32, Error: c.adam},
			{Source: thesisTable, Method: "transformer, Lion", Steps: c.recipes.lionSteps, Batch: c.recipes.lionBatch, Error: c.lion},
		}
	}
	return c.tune(e, "transformer")
}

// tune gives the named model its size, and a recipe that costs as much as the transformer's.
func (c thesisCase) tune(e Experiment, model string) Experiment {
	problem := c.problem(e.Preset)
	_, plane := problem.(DiffusionProblem)
	field := lineEntrants
	if plane {
		field = planeEntrants
	}
	entrant, suits := field[model]
	if !suits {
		e.fault = fmt.Errorf("the model %s is for waves, and does not suit %s: try memory", model, e.Name)
		return e
	}
	if neuron, ok := problem.(LIFProblem); ok && model == "memory" {
		entrant = neuronMemory(neuron)
	}
	e.Model = entrant.model
	switch e.Preset {
	case Smoke:
		e.Model, e.Recipe = smokeModels[model], entrant.recipe(10)
		for i := range e.Recipe {
			e.Recipe[i].Batch, e.Recipe[i].Queries = 8, 0
		}
	case Paper:
		if e.Recipe = nil; entrant.millis > 0 {
			e.Recipe = c.recipe(Paper, "adam-lbfgs")
		}
		if model == "transformer" && plane {
			e.Model = operators.DarcyOFormer()
		} else if model == "transformer" {
			e.Model = operators.ThesisTransformer()
		}
	default:
		e.Recipe = entrant.recipe(entrant.stepsBeside(field["transformer"], pick(e.Preset, 0, c.quick, c.long, 0)))
	}
	return e
}

// recipe is the thesis's own for an optimizer, at the paper preset. The L2 term and the
// schedule's ends are OFormer's. L-BFGS runs a quarter as long as Adam, as in Figure 4.2.
func (c thesisCase) recipe(preset Preset, optimizer string) fit.Recipe {
	if preset != Paper {
		return nil
	}
	r, cycle := c.recipes, optim.OneCycle{}
	if r == diffusionRecipes {
		cycle = optim.OneCycle{Start: 1e-2, End: 1e-7}
	}
	adam := fit.Phase{Optimizer: optim.Adam{Decay: 1e-4}, Rate: r.adamRate, Schedule: cycle, Steps: r.adamSteps, Batch: 32, Pieces: max(32/r.piece, 1)}
	return map[string]fit.Recipe{
		"adam":       {adam},
		"adam-lbfgs": {adam, {Optimizer: optim.LBFGS{}, Steps: r.adamSteps / 4, Batch: r.lionBatch, Pieces: r.lionBatch / r.piece}},
		"lion":       {{Optimizer: optim.Lion{}, Rate: 1e-4, Schedule: optim.Polynomial{}, Steps: r.lionSteps, Batch: r.lionBatch, Pieces: r.lionBatch / r.piece}},
	}[optimizer]
}
