package experiment

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// OwnProblem is a user's data set, known by its contents or by its solver.
// FromFiles, FromData and FromSolver make one.
type OwnProblem struct {
	// Digest is the SHA-256 of every shape and value, for data that were given.
	Digest string
	// Source is a solver's settings and the hash of its code, as JSON. Being text,
	// it lets a program that lacks the solver's type open the runs.
	Source string
	// Grid is that of the training part.
	Grid []int
	// The layouts of the files, if any, in which predictions are read and written.
	InputLayout, TargetLayout Layout
	ComplexTargets            bool
	// Names label figures, and are not part of the key.
	Names Labels `json:"-"`

	// outputs counts the targets' channels, where they are at hand.
	outputs int `json:"-"` //nolint:govet // the store's key reads the tag

	generate func(context.Context, func(done, total int)) (dataset.Data, error) `json:"-"` //nolint:govet // the store's key reads the tag
}

// FromData is an experiment on samples that are in memory, at the current preset, with an FNO.
// The samples must not be changed afterwards.
func FromData(data dataset.Data) Experiment { return OwnProblem{}.experiment(data) }

func (p OwnProblem) experiment(data dataset.Data) Experiment {
	digest := sha256.New()
	for _, set := range []dataset.Set{data.Train, data.Validation, data.Test} {
		if err := set.Check(); err != nil {
			return Experiment{fault: fmt.Errorf("each of the data's three parts needs samples: %w", err)}
		}
		for _, a := range append([]dataset.Array{set.Inputs, set.Params, set.Targets}, set.Axes...) {
			fmt.Fprint(digest, a.Shape)
			for chunk := range slices.Chunk(a.Values, 1<<16) {
				_ = binary.Write(digest, binary.LittleEndian, chunk) // a hash takes every write
			}
		}
	}
	p.Digest, p.Grid = fmt.Sprintf("%x", digest.Sum(nil)), data.Train.Grid()
	if shape := data.Train.Targets.Shape; shape != nil {
		p.outputs = shape[len(shape)-1]
	}
	p.generate = func(context.Context, func(done, total int)) (dataset.Data, error) { return data, nil }
	return Experiment{Name: "your data", Problem: p}.WithPreset(CurrentPreset())
}

// Generate implements [Problem].
func (p OwnProblem) Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	if p.generate == nil {
		return dataset.Data{}, errors.New("this run's data are not in the store: import them, or make them again with experiment.FromFiles, FromData or FromSolver")
	}
	return p.generate(ctx, progress)
}

// Labels implements [Problem].
func (p OwnProblem) Labels() Labels { return p.Names }

// WithLabels names the axes and channels of one's own data or equation, for figures. It retrains nothing.
func (e Experiment) WithLabels(labels Labels) Experiment {
	if own, ok := e.Problem.(OwnProblem); ok {
		own.Names = labels
		e.Problem = own
	} else if e.fault == nil {
		e.fault = fmt.Errorf("%T has labels of its own: WithLabels is for an experiment from FromFiles, FromData or FromSolver", e.Problem)
	}
	return e
}

// tune fits the named model to the grid. All but scattering get the same steps, not the same time.
func (p OwnProblem) tune(e Experiment, name string) Experiment {
	if name == "scattering" {
		e.Model, e.Recipe = scatteringFor(p.Grid, p.outputs == 1, e.Preset)
		return e
	}
	e.Model, e.Recipe = sizedFor(p.Grid, name, pick(e.Preset, 12, 24, 32, 32), 12,
		fit.Phase{Steps: pick(e.Preset, 10, 1000, 10_000, 100_000), Batch: 16})
	return e
}

// WithPreset is the experiment at another preset, with that preset's default model and recipe.
func (e Experiment) WithPreset(preset Preset) Experiment {
	own, ok := e.Problem.(OwnProblem)
	switch {
	case e.fault != nil:
		return e
	case !ok:
		return Named(e.Name, preset).WithSeed(e.Seed)
	}
	e.Preset, e.fault = preset, preset.check()
	return own.tune(e, "fno")
}
