// Package datafiles makes data sets of users' arrays and solvers.
package datafiles

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/samples"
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
	// Grid is that of the training part's inputs.
	Grid []int
	// Form is zero for pairs of fields on that grid.
	Form Form
	// The layouts of the files, if any, in which predictions are read and written.
	InputLayout, TargetLayout Layout
	ComplexTargets            bool
	// Names label figures, and are not part of the key.
	Names spec.Labels `json:"-"`

	// source is nil in a problem that was read from the store.
	source *source `json:"-"` //nolint:govet // the store's key reads the tag
}

// Form is how a problem's training samples differ from pairs on one grid, as in [dataset.Geometry].
type Form struct {
	TargetGrid                          []int
	Dimensions, TargetDimensions, Times int
	// OwnPoints says that each sample has its own, on either side.
	OwnPoints, Missing bool
}

func init() {
	setting.Register(OwnProblem{}, "experiment.OwnProblem")
	setting.Name(solved{}, "experiment.solved")
}

type source struct {
	Traits
	// Given samples are at hand, and others are generated.
	given    *samples.Data
	generate func(context.Context, func(done, total int)) (dataset.Data, error)
}

// Traits are what given samples say of how to train on them.
type Traits struct {
	spec.Origin
	// Outputs counts the targets' channels, and Unequal is for those of very different sizes.
	Outputs int
	Unequal bool
	// History is that of a set of trajectories, which the experiment takes over.
	History int
	// Periodic says that they look so.
	Periodic bool
}

// TraitsOf are zero where the samples are not at hand.
func TraitsOf(p OwnProblem) Traits { return cmp.Or(p.source, &source{}).Traits }

// Given is the samples of a problem that was made of files or of sets, in this process.
func Given(p spec.Problem) (samples.Data, bool) {
	if own, _ := p.(OwnProblem); own.source != nil && own.source.given != nil {
		return *own.source.given, true
	}
	return samples.Data{}, false
}

// FromData is the problem of samples that are in memory.
func FromData(data dataset.Data) (OwnProblem, error) {
	for _, set := range []dataset.Set{data.Train, data.Validation, data.Test} {
		if err := set.Check(); err != nil {
			return OwnProblem{}, fmt.Errorf("each of the data's three parts needs samples: %w", err)
		}
	}
	return OwnProblem{}.holding(context.Background(), samples.Held(data))
}

// holding reads the samples through, for their digest and their traits.
func (p OwnProblem) holding(ctx context.Context, data samples.Data) (OwnProblem, error) {
	train := samples.FormOf(data.Train)
	g, digest := train.Geometry(), sha256.New()
	sizes := targetSizes{squares: make([]float64, g.Outputs)}
	for i, part := range []dataset.Source{data.Train, data.Validation, data.Test} {
		if err := checkAlike(g, part.Geometry()); err != nil {
			return p, fmt.Errorf("the %s set %w", []string{"training", "validation", "test"}[i], err)
		}
		form := samples.FormOf(part)
		for at, a := range samples.Parts(&form) {
			if at >= 3+len(form.Axes) { // arrays that pairs on a grid lack
				if a.Shape == nil {
					continue
				}
				fmt.Fprint(digest, a.Name)
			}
			fmt.Fprint(digest, a.Shape)
			err := samples.Each(part, a, func(values []float32) error {
				if _, _ = digest.Write(samples.Bytes(values)); a.Name == samples.Targets || a.Name == samples.States {
					sizes.add(values, i == 0)
				}
				return ctx.Err()
			})
			if err != nil {
				return p, err
			}
		}
		if form.Missing || form.TargetGrid != nil {
			fmt.Fprint(digest, form.Missing, form.TargetGrid)
		}
	}
	periodic, err := looksPeriodic(data.Train)
	if err != nil {
		return p, err
	}
	p.Digest, p.Grid = fmt.Sprintf("%x", digest.Sum(nil)), g.Grid
	p.Form = Form{g.TargetGrid, g.Dimensions, g.TargetDimensions, g.Times, len(train.Points.Shape) == 3 || len(train.TargetPoints.Shape) == 3, g.Missing}
	p.source = &source{given: &data, Traits: Traits{Outputs: g.Outputs, Unequal: sizes.unequal(), History: train.History, Periodic: periodic,
		Origin: spec.Origin{Extreme: sizes.extreme, Regrids: !slices.Equal(data.Test.Geometry().Grid, g.Grid)}}}
	return p, nil
}

// checkAlike finds before training what would stop a part from being scored after it.
func checkAlike(train, part dataset.Geometry) error {
	kind := func(g dataset.Geometry) string {
		text := fmt.Sprintf("%d input channels, %d params and %d target channels", g.Channels, g.Params, g.Outputs)
		if g.Dimensions+g.TargetDimensions == 0 {
			text += fmt.Sprintf(", on %d and %d axes", len(g.Grid), len(g.OutputGrid()))
		} else {
			text += fmt.Sprintf(", with %d and %d coordinates of points", g.Dimensions, cmp.Or(g.TargetDimensions, g.Dimensions))
		}
		if g.TargetGrid != nil && g.TargetDimensions == 0 {
			text += ", with a grid of the targets' own"
		}
		return text + map[bool]string{true: ", in trajectories"}[g.Times > 0]
	}
	if train.Dimensions > 0 && part.Dimensions == 0 || train.TargetDimensions > 0 && part.TargetDimensions == 0 {
		return errors.New("lacks the points that the training samples have: give its own, as with --test-points and --test-target-points")
	}
	if kind(train) != kind(part) {
		return fmt.Errorf("has %s, but the training set has %s", kind(part), kind(train))
	}
	return nil
}

const (
	// unequal is the ratio of two channels' sizes past which the relative error all but ignores the smaller.
	unequal = 10
	// extreme is the factor, either way from 1, past which fit.RelativeL2 rescales a target.
	extreme = 1e12
)

// targetSizes has the training targets' sum of squares in each channel.
type targetSizes struct {
	squares []float64
	extreme bool
}

func (t *targetSizes) add(sample []float32, training bool) {
	var peak float32
	for c := range t.squares {
		sum := 0.0
		for at := c; at < len(sample); at += len(t.squares) {
			if v := sample[at]; !isNaN(v) {
				if sum += float64(v) * float64(v); v > peak || -v > peak {
					peak = max(v, -v)
				}
			}
		}
		if training {
			t.squares[c] += sum
		}
	}
	t.extreme = t.extreme || peak > extreme || peak > 0 && peak < 1/extreme
}

func (t *targetSizes) unequal() bool {
	squares := slices.DeleteFunc(slices.Clone(t.squares), func(sum float64) bool { return sum == 0 })
	return len(squares) > 1 && slices.Max(squares) > unequal*unequal*slices.Min(squares)
}

// Generate implements [Problem].
func (p OwnProblem) Generate(ctx context.Context, progress func(done, total int)) (data dataset.Data, err error) {
	given, has := Given(p)
	switch {
	case p.source == nil:
		return data, errors.New("this run's data are not in the store: import them, or make them again with experiment.FromFiles, FromData or FromSolver")
	case !has:
		return p.source.generate(ctx, progress)
	}
	for set, part := range map[*dataset.Set]dataset.Source{&data.Train: given.Train, &data.Validation: given.Validation, &data.Test: given.Test} {
		if err == nil {
			*set, err = samples.InMemory(part)
		}
	}
	return data, err
}

// Labels implements [Problem].
func (p OwnProblem) Labels() spec.Labels { return p.Names }
