package lab

import (
	"context"
	"fmt"
	"time"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
)

// estimate times the first steps on weights of its own, and scales that to the whole recipe.
func estimate(ctx context.Context, d *device.Device, e experiment.Experiment, train dataset.Set) (time.Duration, error) {
	_, trainer, err := start(d, e, train)
	if err != nil {
		return 0, err
	}
	defer trainer.Close()
	const sample = time.Second
	var begin time.Time
	for !trainer.Done() && ctx.Err() == nil {
		if _, err := trainer.Step(ctx); err != nil {
			return 0, err
		}
		switch done, total := trainer.Progress(); {
		case done <= 1: // the first step compiles
			begin = time.Now()
		case time.Since(begin) > sample || trainer.Done():
			return time.Since(begin) / time.Duration(done-1) * time.Duration(total), nil
		}
	}
	return 0, ctx.Err()
}

func roughly(d time.Duration) string {
	switch {
	case d > 48*time.Hour:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	case d > 2*time.Hour:
		return fmt.Sprintf("%.0f hours", d.Hours())
	case d > 2*time.Minute:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	default:
		return fmt.Sprintf("%.0f seconds", d.Seconds())
	}
}
