package experiment

import (
	"maps"
	"slices"

	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// optimizers turn a phase into a recipe of as many steps.
var optimizers = map[string]func(p fit.Phase) fit.Recipe{
	"adam":  func(p fit.Phase) fit.Recipe { return using(p, optim.Adam{}, 3e-3, optim.OneCycle{}) },
	"adamw": func(p fit.Phase) fit.Recipe { return using(p, optim.AdamW{Decay: 1e-5}, 3e-3, optim.OneCycle{}) },
}

func using(p fit.Phase, optimizer optim.Optimizer, rate float64, schedule optim.Schedule) fit.Recipe {
	p.Optimizer, p.Rate, p.Schedule = optimizer, rate, schedule
	return fit.Recipe{p}
}

// Optimizers lists the names that WithOptimizer takes.
func Optimizers() []string { return slices.Sorted(maps.Keys(optimizers)) }

// WithOptimizer is the experiment with the named optimizer, at a rate and
// schedule that suit it, for the same number of steps of the same batch.
func (e Experiment) WithOptimizer(name string) Experiment {
	recipe, known := optimizers[name]
	switch {
	case e.fault != nil:
	case !known:
		e.fault = unknown("optimizer", name, Optimizers())
	case len(e.Recipe) > 0:
		phase := e.Recipe[0]
		phase.Steps = e.Recipe.Steps()
		e.Recipe = recipe(phase)
	}
	return e
}
