// Package experiment describes experiments as data: a problem, a model, a
// recipe and the published result. It also makes and stores their data sets.
// The command line, the notebooks and the benchmarks share these definitions.
package experiment

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
)

// Experiment is everything that decides a training run. Every setting can be
// changed; the store keeps one run for each distinct set of them.
type Experiment struct {
	// Name and Preset label results. They are not part of a run's key.
	Name   string `json:"-"`
	Preset Preset `json:"-"`

	Problem Problem
	Model   operators.Model
	Recipe  fit.Recipe
	// Seed draws the first weights, the batches and dropout. The data have their own.
	Seed uint64
	// Snapshots keeps the weights at so many evenly spaced steps, and at step 0.
	Snapshots int

	// Published are the errors that the source reports for this problem.
	Published []Published `json:"-"`

	// fault is a constructor's error, which Check reports, so that constructors chain.
	fault error `json:"-"` //nolint:govet // the store's key reads the tag
}

// Published is a test error that others reported. It was not measured here.
type Published struct {
	// Source names the document and its table.
	Source string
	// Method is the model and recipe that reached the error.
	Method string
	Steps  int
	Batch  int
	Error  float64
}

// Revision changes whenever the training loop gives another result for the same settings.
func (Experiment) Revision() int { return 1 }

// definition is a built-in experiment.
type definition struct {
	// build gives the problem, the default model with its recipe, and the published errors.
	build func(Preset) Experiment
	// tune sizes a named model and its recipe for the problem.
	tune func(e Experiment, model string) Experiment
	// recipe is the source's own recipe for a named optimizer, or nil.
	recipe func(preset Preset, optimizer string) fit.Recipe
}

// definitions has an entry from each problem's file.
var definitions = map[string]definition{}

// Names lists the built-in experiments.
func Names() []string { return slices.Sorted(maps.Keys(definitions)) }

// Named is the built-in experiment of that name. An unknown name or preset is reported by Check.
func Named(name string, preset Preset) Experiment {
	d, known := definitions[name]
	if !known {
		return Experiment{fault: unknown("experiment", name, Names())}
	}
	e := d.build(preset)
	e.Name, e.Preset, e.fault = name, preset, preset.check()
	return e
}

func unknown(kind, name string, names []string) error {
	return fmt.Errorf("there is no %s %q: choose from %s", kind, name, strings.Join(names, ", "))
}

// Check reports an unknown name, or a missing part.
func (e Experiment) Check() error {
	switch {
	case e.fault != nil:
		return e.fault
	case e.Problem == nil:
		return errors.New("the experiment has no Problem: start from one, such as experiment.Smooth(1)")
	case e.Model == nil:
		return errors.New("the experiment has no Model: set one, such as operators.Transformer{}")
	case e.Snapshots < 0:
		return fmt.Errorf("the experiment has %d Snapshots: the number cannot be negative", e.Snapshots)
	}
	return nil
}

// WithSteps is the experiment with its recipe stretched to a total number of steps.
func (e Experiment) WithSteps(steps int) Experiment {
	if steps < 1 && e.fault == nil {
		e.fault = fmt.Errorf("the number of steps is %d: it must be 1 or more", steps)
	}
	e.Recipe = e.Recipe.WithSteps(steps)
	return e
}

// WithSeed is the experiment with another seed.
func (e Experiment) WithSeed(seed uint64) Experiment {
	e.Seed = seed
	return e
}

// WithNodes is the experiment on a mesh of so many nodes along each axis. Its problem must be [Meshed].
func (e Experiment) WithNodes(nodes int) Experiment {
	meshed, ok := e.Problem.(Meshed)
	switch {
	case e.fault != nil:
	case !ok:
		e.fault = fmt.Errorf("%T cannot change its mesh: give it the method WithNodes", e.Problem)
	case nodes < 2:
		e.fault = fmt.Errorf("the number of nodes is %d: it must be 2 or more", nodes)
	default:
		e.Problem, e.Published = meshed.WithNodes(nodes), nil
	}
	return e
}
