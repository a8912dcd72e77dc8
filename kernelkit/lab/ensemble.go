package lab

import (
	"context"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
	"github.com/oplab/oplab/operators/dataset"
)

// Ensemble is several runs on the same data, with intervals about their mean that were calibrated on the validation set.
// They hold their share of values on average, for inputs like those: not in every sample, nor at every node.
type Ensemble struct {
	Runs []*Run
	// Coverage says how often each channel's intervals hold on the test set, and TestError is that of the mean.
	Coverage  []study.Coverage
	TestError float64
	Warnings  []string

	inner study.Ensemble
}

// Interval has the Mean, Lower and Upper of a prediction, each in the shape and the units of the targets.
type Interval = study.Interval

// ErrorBars trains or finds so many seeds, counting up from the experiment's, and calibrates intervals that
// hold a share level of the values. The store keeps the calibration, so asking again, at any level, is instant.
//
//	bars := kernelkit.Must(lab.ErrorBars(ctx, experiment.Smooth(1), 5, 0.9))
//	kernelkit.Show(bars.Report())
func ErrorBars(ctx context.Context, e experiment.Experiment, seeds int, level float64) (Ensemble, error) {
	l, err := Store("").lab(false)
	if err != nil {
		return Ensemble{}, err
	}
	return ensemble(study.TrainEnsemble(ctx, l, specOf(e), seeds, level))
}

// ErrorBarsOf is [ErrorBars] for two or more runs of any models on the same data, in the first one's store.
func ErrorBarsOf(ctx context.Context, level float64, runs ...*Run) (Ensemble, error) {
	return ensemble(study.NewEnsemble(ctx, each(runs, (*Run).inner), level))
}

func ensemble(e study.Ensemble, err error) (Ensemble, error) {
	for _, run := range e.Members() {
		views.Uncurved(run.ID)
	}
	return Ensemble{each(e.Members(), newRun), e.CoverageAt(e.Level()), e.TestError, e.Doubts(), e}, err
}

// Predict gives the mean and the bounds for a set. Of trajectories it predicts one step from their first states.
func (e Ensemble) Predict(ctx context.Context, set dataset.Set) (Interval, error) {
	return views.Intervals(ctx, e.inner, set)
}

// Report is a table of Coverage, a plot of measured against nominal coverage, and Bands for three test samples.
func (e Ensemble) Report() kernelkit.View { return views.EnsembleReport(e.inner) }

// Bands shows a small set's predictions: on a line in their bands, and otherwise beside maps of the width and the error.
func (e Ensemble) Bands(set dataset.Set) kernelkit.View { return views.BandsOn(e.inner, set) }
