// Package spec is an experiment as data: its settings, the ways to change them, and the registry of its parts.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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
	// History is the number of a trajectory's states from which the model predicts the next.
	History int `default:"1"`
	// Parent is the run whose weights and scales training starts from, and Frozen the patterns of fit.Trainer.Freeze.
	Parent Parent
	Frozen []string
	// KeepBest and Patience are as in fit.Options.
	KeepBest bool
	Patience int
	// Labelled, if above 0, hides the targets of all training samples but the first so many.
	Labelled int

	// Published are the errors that the source reports for this problem. Those of the built-in
	// experiments follow the problem's settings: a changed problem has none.
	Published []Published `json:"-"`

	// fault is a constructor's error, which Check reports, so that constructors chain.
	fault error `json:"-"` //nolint:govet // the store's key reads the tag
	past  past  `json:"-"` //nolint:govet // the same
}

// Parent names a run, and the checksum of its weights, which tells it from its retraining.
type Parent struct{ Run, Weights string }

// Start is what a finished run hands on to one that starts from it.
type Start struct {
	Parent  Parent
	Model   operators.Model
	History int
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

// Variant is an experiment under a label.
type Variant struct {
	Label      string
	Experiment Experiment
}

// Origin is what an experiment knows of its beginning, which its settings do not tell. Runs and jobs keep it.
type Origin struct {
	// Name is that of the built-in experiment whose tuning it takes, whatever its own Name has become.
	Name string `json:"name,omitempty"`
	// Regrids is for a test set on another grid than the training set, and Extreme for targets whose squares leave float32.
	Regrids bool `json:"regrids,omitempty"`
	Extreme bool `json:"extreme,omitempty"`
}

// Origin is as given to [Experiment.Begin].
func (e Experiment) Origin() Origin { return e.past.origin }

// Revision is 2 only where a corrected result would otherwise have the id of a wrong one: for
// extreme targets, and for a transformer that meets another grid than its training set's.
func (e Experiment) Revision() int {
	regrids := e.past.origin.Regrids || slices.ContainsFunc(e.Recipe, func(p fit.Phase) bool { return p.Nodes > 0 })
	if t, is := e.Model.(operators.Transformer); e.past.origin.Extreme || regrids && is && !t.Plain {
		return 2
	}
	return 1
}

// Fail is an experiment that Check reports an error of. One that has an error keeps its first.
func (e Experiment) Fail(err error) Experiment {
	e.fault = cmp.Or(e.fault, err)
	return e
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
	case e.History < 0:
		return fmt.Errorf("the history is %d states: it must be 1 or more", e.History)
	case min(e.Patience, e.Labelled) < 0:
		return fmt.Errorf("the experiment has a Patience of %d and %d Labelled samples: neither can be negative", e.Patience, e.Labelled)
	}
	return nil
}

// CheckProblem is Check for work that needs no model.
func (e Experiment) CheckProblem() error {
	if e.Problem == nil || e.fault != nil {
		return e.Check()
	}
	return nil
}

// Keyed is the settings that a run is known by. It spells out a phase's default parts, so that their revisions count.
func (e Experiment) Keyed() (_ Experiment, err error) {
	if err = e.Check(); err == nil {
		e.Recipe, err = e.Recipe.For(e.Model)
	}
	for i := 0; i < len(e.Recipe) && err == nil; i++ {
		e.Recipe[i].Loss, err = e.withResidual(e.Recipe[i].Loss)
	}
	e.KeepBest = e.KeepBest || e.Patience > 0
	return e, err
}
