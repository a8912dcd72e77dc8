package command

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// predictedValues is about how many values are held at once.
const predictedValues = 1 << 22

// prediction applies a run to files, some samples at a time, so that neither they nor the result need fit in memory.
type prediction struct {
	datafiles.Reading
	steps int // of a rollout
	warn  func(string)

	network    *fit.Network
	shape      []int // of the whole result
	grid       []int
	dimensions int // of the result's points
	warnings   []string
	unfamiliar bool
	errors     runs.Tally
	drift      runs.DriftSum
}

func (p *prediction) scored() bool { return p.Later != nil || p.Form.Targets.Len() > 0 }

func (p *prediction) run(ctx context.Context, run *runs.Run, out string) (err error) {
	if p.network, err = run.Network(); err != nil {
		return err
	}
	if err := p.countSteps(); err != nil {
		return err
	}
	p.say(p.Doubt)
	// The first sample shows the size of a result, and any fault before a file is begun.
	first, err := p.Batch(0)
	if err != nil {
		return err
	}
	one, err := p.apply(ctx, first)
	if err != nil && !errors.Is(err, fit.ErrUnconverged) {
		return err
	}
	p.shape, p.grid = append([]int{p.Len()}, one.Shape[1:]...), one.Shape[1+min(p.steps, 1):len(one.Shape)-1]
	p.dimensions = p.places(first).Geometry().Dimensions
	fill := func(add func(dataset.Array) error) error {
		return p.walk(ctx, max(predictedValues/(len(one.Values)+p.Geometry().Values()), 1), add)
	}
	if out == "" {
		return fill(func(dataset.Array) error { return nil })
	}
	return p.Write(run.Experiment.Problem, out, p.shape, fill)
}

func (p *prediction) countSteps() error {
	switch history := p.network.History(); {
	case history == 0 && p.steps > 0:
		return errors.New("--rollout is for a run that was trained with --trajectories, and this one was trained on pairs")
	case history == 0:
	case p.Later == nil:
		p.steps = max(p.steps, 1)
	default:
		later := p.Later.Geometry().Times
		if p.steps == 0 {
			p.steps = later
		}
		if later != p.steps || later > 1 && p.startsAlike() {
			return fmt.Errorf("the targets must be the %d states that follow the first %d, and they hold %d, or begin with the first: slice their time, as in FILE[:, %[2]d:%[4]d]",
				p.steps, history, later, history+p.steps)
		}
	}
	return nil
}

// startsAlike finds whole trajectories that were given as the targets, whose errors would be those of the wrong times.
func (p *prediction) startsAlike() bool {
	given, fault := p.Spans([]int{0}, []int{0}, 1)
	later, err := p.Later.Spans([]int{0}, []int{0}, 1)
	return fault == nil && err == nil && slices.Equal(samples.Bytes(given.States.Values), samples.Bytes(later.States.Values))
}

func (p *prediction) say(warning string) {
	if warning != "" {
		p.warnings = append(p.warnings, warning)
		p.warn(warning)
	}
}

func (p *prediction) apply(ctx context.Context, set dataset.Set) (dataset.Array, error) {
	if p.steps > 0 {
		return p.network.Rollout(ctx, set, p.steps)
	}
	return p.network.Predict(ctx, set)
}

// places is a set with the points, if any, at which its predictions lie.
func (p *prediction) places(set dataset.Set) dataset.Set {
	if set.TargetPoints.Len() > 0 {
		return dataset.Set{Points: set.TargetPoints}
	}
	return dataset.Set{Points: set.Points}
}

func (p *prediction) walk(ctx context.Context, step int, add func(dataset.Array) error) error {
	for first := 0; first < p.Len(); first += step {
		rows := make([]int, min(step, p.Len()-first))
		for i := range rows {
			rows[i] = first + i
		}
		predicted, err := p.some(ctx, rows)
		if err != nil && first > 0 {
			err = fmt.Errorf("counting from sample %d: %w", first, err)
		}
		if err == nil {
			err = add(predicted)
		}
		if err != nil {
			return err
		}
	}
	if mean := p.errors.Mean(); p.scored() && (math.IsNaN(mean) || math.IsInf(mean, 0)) {
		return fmt.Errorf("the error is %v, as the targets are zero everywhere", mean)
	}
	return nil
}

// some predicts and scores some samples.
func (p *prediction) some(ctx context.Context, rows []int) (predicted dataset.Array, err error) {
	set, err := p.Batch(rows...)
	if err != nil {
		return predicted, err
	}
	if !p.unfamiliar {
		text, err := p.network.Unfamiliar(set)
		if err != nil {
			return predicted, err
		}
		if p.unfamiliar = text != ""; p.unfamiliar && rows[0] > 0 {
			text += fmt.Sprintf(" That counts from sample %d.", rows[0])
		}
		p.say(text)
	}
	if predicted, err = p.apply(ctx, set); err != nil {
		return predicted, err
	}
	if result := p.places(set); p.steps == 0 {
		if result.Inputs = predicted; result.Check() != nil {
			return predicted, errors.New("the predictions are not finite: check the inputs' units")
		}
	}
	truth := set.Targets
	if p.Later != nil {
		later, err := p.Later.Batch(rows...)
		if err != nil {
			return predicted, err
		}
		truth = later.States
		p.drift.Add(set, p.network.History(), predicted, func(sample, step int) dataset.Array { return truth.At(sample, step) })
	}
	for i := range truth.Len() {
		p.errors.Add(predicted.At(i), truth.At(i))
	}
	return predicted, nil
}
