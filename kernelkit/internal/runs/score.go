package runs

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
)

const (
	// barelyBetter is the share of a baseline's error above which a run has learned nothing.
	barelyBetter = 0.98
	// collapsed is an error so near that of predicting zero that a residual may be to blame.
	collapsed = 0.9
	// A validation error above blownUp, and growth times where it began, has blown up. The run has
	// diverged if it ends so, or if it has been so and ends no better than the mean.
	blownUp, growth = 100, 10
)

func checkGrowth(history []fit.Point, learned bool) error {
	for i, point := range history {
		if first := history[0].Validation; (!learned || i == len(history)-1) && point.Validation > max(blownUp, growth*first) {
			return fmt.Errorf("%w: the validation error rose from %.2g to %.2g at step %d; try a lower rate", fit.ErrDiverged, first, point.Validation, point.Step)
		}
	}
	return nil
}

// score fills in a run's errors and warnings, and gives the error of each test sample.
func (i *Info) score(ctx context.Context, network *fit.Network, data samples.Data) (each []float64, err error) {
	if err := checkGrowth(i.kept(), true); err != nil {
		return nil, err
	}
	each, err = network.ErrorsOn(ctx, data.Test)
	if errors.Is(err, fit.ErrUnconverged) {
		i.Warnings = append(i.Warnings, fmt.Sprintf("On the test set, %v. Their errors are those of the best iterate.", err))
	} else if err != nil {
		return nil, fmt.Errorf("the test set: %w", err)
	}
	mean := stat.Mean(each, nil)
	if math.IsNaN(mean) || math.IsInf(mean, 0) {
		return nil, fmt.Errorf("%w: the test error is %v", fit.ErrDiverged, mean)
	}
	if i.TestError, i.ChannelErrors = &mean, []float64{mean}; data.Test.Geometry().Outputs > 1 {
		if i.ChannelErrors, err = ChannelErrors(ctx, network, data.Test); err != nil {
			return nil, err
		}
	}
	if _, isMean := network.Model().(operators.Mean); !isMean {
		warnings, learned, err := i.besideBaseline(data)
		if err := errors.Join(err, checkGrowth(i.kept(), learned)); err != nil {
			return nil, err
		}
		i.Warnings = append(i.Warnings, warnings...)
	}
	if network.History() > 0 {
		i.Drift, err = DriftOn(ctx, network, data.Test)
		if steps := len(i.Drift.Errors); steps < len(i.Drift.Persistence) {
			i.Warnings = append(i.Warnings, fmt.Sprintf("Its rollout of a test trajectory blows up at step %d. Try a longer horizon.", steps+1))
		}
		return each, err
	}
	return each, nil
}
