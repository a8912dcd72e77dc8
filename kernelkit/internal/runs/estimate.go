package runs

import (
	"context"
	"fmt"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// SampleTime is how long something is repeated in order to time it.
const SampleTime = 500 * time.Millisecond

// estimate is the seconds that the recipe's steps take, from the first steps of each phase on weights of its own.
func estimate(ctx context.Context, d *device.Device, e spec.Experiment, train dataset.Source) (seconds float64, err error) {
	for _, phase := range e.Recipe {
		piece, pieces := OnePiece(phase, Pairs(train, phase))
		each, err := TimeStep(ctx, d, e, piece, train)
		if err != nil {
			return 0, err
		}
		seconds += each * float64(pieces*phase.Steps)
	}
	return seconds, nil
}

// OnePiece is the phase with one piece of its batch, which takes its share of a step's time.
func OnePiece(phase fit.Phase, pairs int) (piece fit.Phase, pieces int) {
	phase.Batch = min(blocks.Defaults(fit.Phase{Batch: max(phase.Batch, 0)}).Batch, pairs)
	pieces = min(max(phase.Pieces, 1), phase.Batch)
	phase.Batch, phase.Pieces = phase.Batch/pieces, 1
	return phase, pieces
}

// TimeStep is the seconds of one step of a phase, and 0 for a model that takes no steps.
func TimeStep(ctx context.Context, d *device.Device, e spec.Experiment, phase fit.Phase, train dataset.Source) (float64, error) {
	phase.Steps = 1000
	e.Recipe, e.Frozen = fit.Recipe{phase}, nil
	few, err := samples.Head(train, max(phase.Batch, min(TimedSamples, timedValues/train.Geometry().Values())))
	if err != nil {
		return 0, err
	}
	_, trainer, err := start(d, 1, e, few, nil)
	if err != nil {
		return 0, err
	}
	defer trainer.Close()
	var begin time.Time
	for _, total := trainer.Progress(); total > 0 && ctx.Err() == nil; {
		if _, err := trainer.Step(ctx); err != nil {
			return 0, err
		}
		switch done, _ := trainer.Progress(); {
		case done <= 1: // the first step compiles
			begin = time.Now()
		case time.Since(begin) > SampleTime || trainer.Done():
			return time.Since(begin).Seconds() / float64(done-1), nil
		}
	}
	return 0, ctx.Err()
}

// TimedSamples is enough of a training set to time steps on.
const TimedSamples = 64

// timedValues bounds them, unless a batch is larger.
const timedValues = 1 << 24

// Pairs counts those that a phase trains on: the samples, or the windows of trajectories.
func Pairs(train dataset.Source, phase fit.Phase) int {
	if pairs, err := dataset.Windows(train, max(phase.Horizon, 1)); err == nil {
		return pairs.Len()
	}
	return train.Len() // training reports the fault
}

// Roughly is a time in the unit that suits it.
func Roughly(seconds float64) string {
	switch {
	case seconds > 48*3600:
		return fmt.Sprintf("%.0f days", seconds/(24*3600))
	case seconds > 2*3600:
		return fmt.Sprintf("%.0f hours", seconds/3600)
	case seconds > 120:
		return fmt.Sprintf("%.0f minutes", seconds/60)
	case seconds < 1.5:
		return "a second"
	}
	return fmt.Sprintf("%.0f seconds", seconds)
}
