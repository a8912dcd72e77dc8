package runs

import (
	"context"
	"fmt"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// SampleTime is how long something is repeated in order to time it.
const SampleTime = 500 * time.Millisecond

// estimate is the seconds that the recipe's steps take, from the first steps of each phase on weights of its own.
func estimate(ctx context.Context, d *device.Device, e spec.Experiment, train dataset.Set) (seconds float64, err error) {
	for _, phase := range e.Recipe {
		piece, pieces := OnePiece(phase, train.Len())
		each, err := TimeStep(ctx, d, e, piece, train)
		if err != nil {
			return 0, err
		}
		seconds += each * float64(pieces*phase.Steps)
	}
	return seconds, nil
}

// OnePiece is the phase with one piece of its batch, which takes its share of a step's time.
func OnePiece(phase fit.Phase, samples int) (piece fit.Phase, pieces int) {
	phase.Batch = min(blocks.Defaults(fit.Phase{Batch: max(phase.Batch, 0)}).Batch, samples)
	pieces = min(max(phase.Pieces, 1), phase.Batch)
	phase.Batch, phase.Pieces = phase.Batch/pieces, 1
	return phase, pieces
}

// TimeStep is the seconds of one step of a phase, and 0 for a model that takes no steps.
func TimeStep(ctx context.Context, d *device.Device, e spec.Experiment, phase fit.Phase, train dataset.Set) (float64, error) {
	phase.Steps = 1000
	e.Recipe = fit.Recipe{phase}
	_, trainer, err := start(d, 1, e, train.Head(max(phase.Batch, TimedSamples)))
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
