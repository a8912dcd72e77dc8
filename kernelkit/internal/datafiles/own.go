// Package datafiles makes data sets of users' arrays and solvers.
package datafiles

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// OwnProblem is described in package experiment.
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
	Names spec.Labels `json:"-"`

	// source is nil in a problem that was read from the store.
	source *source `json:"-"` //nolint:govet // the store's key reads the tag
}

func init() {
	setting.Register(OwnProblem{}, "experiment.OwnProblem")
	setting.Name(solved{}, "experiment.solved")
}

type source struct {
	Traits
	generate func(context.Context, func(done, total int)) (dataset.Data, error)
}

// Traits are what given samples say of how to train on them.
type Traits struct {
	spec.Origin
	// Outputs counts the targets' channels, and Unequal is for those of very different sizes.
	Outputs int
	Unequal bool
}

// TraitsOf are zero where the samples are not at hand.
func TraitsOf(p OwnProblem) Traits { return cmp.Or(p.source, &source{}).Traits }

// FromData is the problem of samples that are in memory.
func FromData(data dataset.Data) (OwnProblem, error) { return OwnProblem{}.holding(data) }

func (p OwnProblem) holding(data dataset.Data) (OwnProblem, error) {
	digest := sha256.New()
	for _, set := range []dataset.Set{data.Train, data.Validation, data.Test} {
		if err := set.Check(); err != nil {
			return p, fmt.Errorf("each of the data's three parts needs samples: %w", err)
		}
		for _, a := range append([]dataset.Array{set.Inputs, set.Params, set.Targets}, set.Axes...) {
			fmt.Fprint(digest, a.Shape)
			for chunk := range slices.Chunk(a.Values, 1<<16) {
				_ = binary.Write(digest, binary.LittleEndian, chunk) // a hash takes every write
			}
		}
	}
	p.Digest, p.Grid = fmt.Sprintf("%x", digest.Sum(nil)), data.Train.Grid()
	p.source = &source{traitsOf(data), func(context.Context, func(done, total int)) (dataset.Data, error) { return data, nil }}
	return p, nil
}

const (
	// unequal is the ratio of two channels' sizes past which the relative error all but ignores the smaller.
	unequal = 10
	// extreme is the factor, either way from 1, past which fit.RelativeL2 rescales a target.
	extreme = 1e12
)

func traitsOf(data dataset.Data) (t Traits) {
	t.Outputs, t.Regrids = data.Train.Geometry().Outputs, !slices.Equal(data.Test.Grid(), data.Train.Grid())
	squares := make([]float64, t.Outputs)
	for at, v := range data.Train.Targets.Values {
		squares[at%t.Outputs] += float64(v) * float64(v)
	}
	squares = slices.DeleteFunc(squares, func(sum float64) bool { return sum == 0 })
	t.Unequal = len(squares) > 1 && slices.Max(squares) > unequal*unequal*slices.Min(squares)
	for _, targets := range []dataset.Array{data.Train.Targets, data.Validation.Targets, data.Test.Targets} {
		for i := range targets.Len() {
			peak := max(slices.Max(targets.At(i).Values), -slices.Min(targets.At(i).Values))
			t.Extreme = t.Extreme || peak > extreme || peak > 0 && peak < 1/extreme
		}
	}
	return t
}

// Generate implements [Problem].
func (p OwnProblem) Generate(ctx context.Context, progress func(done, total int)) (dataset.Data, error) {
	if p.source == nil {
		return dataset.Data{}, errors.New("this run's data are not in the store: import them, or make them again with experiment.FromFiles, FromData or FromSolver")
	}
	return p.source.generate(ctx, progress)
}

// Labels implements [Problem].
func (p OwnProblem) Labels() spec.Labels { return p.Names }
