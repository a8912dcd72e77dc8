package spec

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators/fit"
)

// Tuner knows the defaults of experiments, by their [Origin] and their problem.
type Tuner interface {
	// At is the experiment with the problem, model and recipe that it starts from at its Preset.
	At(e Experiment) (Experiment, error)
	// Tune sizes a built-in model and its recipe.
	Tune(e Experiment, model string) (Experiment, error)
	// Recipe is the source's own for an optimizer, or nil.
	Recipe(e Experiment, optimizer string) fit.Recipe
	Published(Problem) []Published
}

// past is how an experiment came to be. Another preset, model or optimizer brings
// defaults of its own, and the user's changes are then made again on top of them.
type past struct {
	tuner   Tuner
	origin  Origin
	changes []change
	// made is a copy of the settings as the last call left them. What differs was assigned since.
	made *Experiment
	// ownPublished is set once the user has assigned Published.
	ownPublished bool
}

type change struct {
	path     string
	value    any
	assigned bool // to the field, and not through a call
}

// Begin gives an experiment its tuner. With asDefaults, its settings count as nobody's choice.
func (e Experiment) Begin(tuner Tuner, origin Origin, asDefaults bool) Experiment {
	e.past = past{tuner: tuner, origin: origin, made: &Experiment{}}
	if asDefaults {
		return e.seal()
	}
	return e
}

// Begun is false for a struct literal.
func (e Experiment) Begun() bool { return e.past.tuner != nil }

// Copy is the experiment with settings that it shares with no other, and the published errors of its problem as it is now.
func (e Experiment) Copy() Experiment {
	if e.fault != nil || !e.Begun() {
		return setting.Clone(e)
	}
	e.past.ownPublished = e.past.ownPublished || !slices.Equal(e.Published, e.past.made.Published)
	for _, c := range e.assignments() {
		c.value, c.assigned = setting.Clone(c.value), true
		before, _ := c.sort(e.past.changes)
		e.past.changes = append(before, c)
	}
	return e.seal()
}

func (e Experiment) seal() Experiment {
	if !e.past.ownPublished {
		e.Published = e.past.tuner.Published(e.Problem)
	}
	made := setting.Clone(e)
	e = setting.Clone(e)
	made.past, made.Published, e.Published = past{}, slices.Clone(e.Published), slices.Clone(e.Published)
	e.past.made = &made
	return e
}

// assignments lists what was assigned since the last call: a recipe field by field where it can be, and the rest whole.
func (e Experiment) assignments() (changes []change) {
	made := e.past.made
	note := func(path string, now, was any) {
		if !reflect.DeepEqual(now, was) {
			changes = append(changes, change{path: path, value: now})
		}
	}
	note("Problem", e.Problem, made.Problem)
	note("Model", e.Model, made.Model)
	note("Seed", e.Seed, made.Seed)
	note("Snapshots", e.Snapshots, made.Snapshots)
	note("History", e.History, made.History)
	note("Parent", e.Parent, made.Parent)
	note("Frozen", e.Frozen, made.Frozen)
	note("KeepBest", e.KeepBest, made.KeepBest)
	note("Patience", e.Patience, made.Patience)
	note("Labelled", e.Labelled, made.Labelled)
	was := made.Recipe
	if len(e.Recipe) != len(was) {
		note("Recipe", e.Recipe, was)
		was = slices.Clone(e.Recipe)
		for i := range was {
			was[i].Loss = nil // a loss is noted on its own, as it outlives the recipe
		}
	}
	for field := range reflect.TypeFor[fit.Phase]().Fields() {
		column := func(recipe fit.Recipe) (values []any) {
			for _, phase := range recipe {
				values = append(values, reflect.ValueOf(phase).FieldByIndex(field.Index).Interface())
			}
			return values
		}
		now, before := column(e.Recipe), column(was)
		switch {
		case reflect.DeepEqual(now, before):
		case field.Name == "Steps" && len(now) == 1 && e.Recipe.Steps() > 0:
			note(stepsCall, now[0], nil)
		case reflect.DeepEqual(now[1:], now[:len(now)-1]):
			changes = append(changes, change{path: "Recipe." + field.Name, value: now[0]})
		default:
			for i := range now {
				note(fmt.Sprintf("Recipe.%d.%s", i, field.Name), now[i], before[i])
			}
		}
	}
	return changes
}

var listIndex = regexp.MustCompile(`\.(\d+|\*)`)

// under reports whether a change lies at or below any of the paths, in any element of a list.
func (c change) under(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return strings.HasPrefix(c.path+".", path+".") || strings.HasPrefix(listIndex.ReplaceAllString(c.path, "")+".", path+".")
	})
}

// sort gives the earlier changes that c leaves alone, and those that must be made again after it. It replaces the rest.
func (c change) sort(earlier []change) (before, after []change) {
	for _, old := range earlier {
		// A field that was assigned gives way to the call that is there to choose it. No call chooses a loss.
		givesWay := old.assigned && !old.under("Recipe.Loss")
		switch {
		case old.under(c.path):
		case c.path == modelCall && (old.path == "Model" || givesWay && old.under("Model", "Recipe")):
		case c.path == modelCall && old.under("Model", "Recipe", samplesCall):
			after = append(after, old)
		case c.path == optimizerCall && old.under("Recipe.Optimizer"):
		case c.path == optimizerCall && old.under("Recipe") && old.path != "Recipe" && !givesWay:
			after = append(after, old)
		default:
			before = append(before, old)
		}
	}
	return before, after
}

// record makes a change in a copy, and keeps the earlier ones.
func (e Experiment) record(c change) Experiment { return e.Copy().recordIn(c, false) }

// recordIn passes over a repeated change that is another model's setting, or is for a recipe that has no steps. A later model may take it.
func (e Experiment) recordIn(c change, repeated bool) Experiment {
	if e.fault != nil {
		return e
	}
	before, after := c.sort(e.past.changes)
	next := e
	for i, c := range append([]change{c}, after...) {
		changed, err := next.apply(c)
		switch again := repeated || i > 0; {
		case err == nil:
			next = changed
		case again && (c.under("Model") || errors.Is(err, setting.ErrEmpty)):
		case again:
			return e.Fail(fmt.Errorf("your earlier change of %s cannot be kept, so make it after this call: %w", strings.Trim(strings.ReplaceAll(c.path, "(", ""), ")"), err))
		default:
			return e.Fail(err)
		}
	}
	next.past.changes = slices.Concat(before, []change{c}, after)
	return next.seal()
}

// WithPreset starts again from another preset's defaults, and repeats every change.
func (e Experiment) WithPreset(preset Preset) Experiment {
	if e = e.Copy().Fail(CheckPreset(preset)); e.fault != nil {
		return e
	}
	changes := e.past.changes
	e.Preset, e.Parent, e.past.changes = preset, Parent{}, nil
	e, err := e.past.tuner.At(e)
	e = e.Fail(err).seal()
	for _, c := range changes {
		e = e.recordIn(c, true)
	}
	return e
}
