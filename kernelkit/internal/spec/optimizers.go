package spec

import (
	"maps"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// optimizers turn a phase into a recipe of as many steps.
var optimizers = map[string]func(p fit.Phase) fit.Recipe{
	"adam":  func(p fit.Phase) fit.Recipe { return using(p, optim.Adam{}, 3e-3, optim.OneCycle{}) },
	"adamw": func(p fit.Phase) fit.Recipe { return using(p, optim.AdamW{Decay: 1e-5}, 3e-3, optim.OneCycle{}) },
	"lion":  func(p fit.Phase) fit.Recipe { return using(p, optim.Lion{}, 6e-4, optim.Polynomial{}) },
	"soap":  func(p fit.Phase) fit.Recipe { return using(p, optim.SOAP{}, 3e-3, optim.OneCycle{}) },
	// L-BFGS takes the last twentieth of the steps, on one batch 16 times as large.
	"adam-lbfgs": func(p fit.Phase) fit.Recipe {
		polish := blocks.Defaults(fit.Phase{Batch: max(p.Batch, 0), Pieces: max(p.Pieces, 0)})
		polish = fit.Phase{Optimizer: optim.LBFGS{}, Steps: (p.Steps + 19) / 20, Batch: 16 * polish.Batch, Pieces: 16 * polish.Pieces, Queries: p.Queries, Loss: p.Loss}
		p.Steps -= polish.Steps
		return append(using(p, optim.Adam{}, 3e-3, optim.OneCycle{}), polish)
	},
}

func using(p fit.Phase, optimizer optim.Optimizer, rate float64, schedule optim.Schedule) fit.Recipe {
	p.Optimizer, p.Rate, p.Schedule = optimizer, rate, schedule
	return fit.Recipe{p}
}

// Optimizers lists the names that WithOptimizer takes.
func Optimizers() []string { return slices.Sorted(maps.Keys(optimizers)) }

// usingOptimizer gives the recipe another optimizer, unless the experiment's source has a whole recipe for it.
func (e Experiment) usingOptimizer(name string) (recipe fit.Recipe, err error) {
	convert, known := optimizers[name]
	if !known {
		return nil, setting.Unknown("optimizer", name, Optimizers())
	}
	if recipe = e.past.tuner.Recipe(e, name); recipe != nil {
		return recipe, nil
	}
	for _, phase := range onePhaseToAGrid(e.Recipe) {
		recipe = append(recipe, convert(phase)...)
	}
	return recipe, nil
}

// onePhaseToAGrid gives a phase the steps of those that follow it on the same grid.
func onePhaseToAGrid(recipe fit.Recipe) (merged fit.Recipe) {
	for _, phase := range recipe {
		if last := len(merged) - 1; last >= 0 && merged[last].Nodes == phase.Nodes {
			merged[last].Steps += phase.Steps
		} else {
			merged = append(merged, phase)
		}
	}
	return merged
}
