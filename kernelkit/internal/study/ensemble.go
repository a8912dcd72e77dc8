package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// Ensemble is several runs on the same data, with intervals about their mean that were calibrated on the validation set.
type Ensemble struct {
	members []*Run
	level   float64
	calibration
}

// Members are the runs, and Level is the share of values that an interval should hold.
func (e Ensemble) Members() []*Run { return e.members }
func (e Ensemble) Level() float64  { return e.level }

// Interval is a prediction with its bounds, in the shape and the units of the targets.
type Interval struct{ Mean, Lower, Upper dataset.Array }

// TrainEnsemble trains or finds so many seeds, counting up from the experiment's. It refuses what it can before it trains.
func TrainEnsemble(ctx context.Context, l runs.Lab, e spec.Experiment, seeds int, level float64) (Ensemble, error) {
	if err := cmp.Or(e.Check(), checkSize(seeds, level), spec.CheckRuns(float64(seeds)), checkSeeded(e)); err != nil {
		return Ensemble{}, err
	}
	data, err := l.Sources(ctx, e)
	if err != nil {
		return Ensemble{}, err
	}
	if err := checkEnough(data.Validation.Len(), level); err != nil {
		return Ensemble{}, err
	}
	members := make([]*Run, seeds)
	for i := range members {
		seed := e.Seed + uint64(i)
		if members[i], err = l.Train(ctx, e.WithSeed(seed)); err != nil {
			return Ensemble{}, fmt.Errorf("the member with seed %d: %w", seed, err)
		}
	}
	return NewEnsemble(ctx, members, level)
}

// NewEnsemble calibrates finished runs, unless the first one's store has that calibration.
func NewEnsemble(ctx context.Context, members []*Run, level float64) (Ensemble, error) {
	if err := cmp.Or(checkSize(len(members), level), checkRuns(members)); err != nil {
		return Ensemble{}, err
	}
	if err := checkAlike(members); err != nil {
		return Ensemble{}, err
	}
	e := Ensemble{members: slices.Clone(members), level: level}
	var err error
	if e.calibration, err = storedCalibration(ctx, members); err != nil {
		return Ensemble{}, err
	}
	for c, channel := range e.Channels {
		if err := checkEnough(channel.Validation.Samples, level); err != nil && len(e.Channels) > 1 {
			return Ensemble{}, fmt.Errorf("where channel %d is known: %w", c, err)
		} else if err != nil {
			return Ensemble{}, err
		}
	}
	return e, nil
}

func checkSize(members int, level float64) error {
	switch {
	case members < 2:
		return fmt.Errorf("an ensemble needs 2 or more members to have a spread, and this one has %d", members)
	case !(level > 0 && level < 1):
		return fmt.Errorf("the level is %g: it is the share of values that an interval should hold, above 0 and below 1, such as 0.9", level)
	}
	return nil
}

func checkSeeded(e spec.Experiment) error {
	if spec.IsBaseline(e.Model) {
		return fmt.Errorf("the model %s is fitted in closed form, so its seeds are all alike and have no spread: choose another model", spec.ModelName(e.Model))
	}
	return nil
}

func checkEnough(samples int, level float64) error {
	if least := fewestFor(level); samples < least {
		return fmt.Errorf("intervals that hold %.4g%% of values need %d or more validation samples or trajectories, and there are %d: set more aside, or lower the level",
			100*level, least, samples)
	}
	return nil
}

func checkAlike(members []*Run) error {
	first, data := members[0], make([]string, len(members))
	for i, run := range members {
		key, err := store.NewKey(store.Dataset, run.Experiment.Problem)
		if err = cmp.Or(run.Experiment.Check(), err, checkSeeded(run.Experiment)); err != nil {
			return fmt.Errorf("run %s: %w", run.ID, err)
		}
		switch data[i] = key.ID; {
		case slices.ContainsFunc(members[:i], func(other *Run) bool { return other.ID == run.ID }):
			return fmt.Errorf("run %s is given twice: each member must be another run", run.ID)
		case data[i] != data[0]:
			return fmt.Errorf("runs %s and %s were trained on different data, so they have no validation set in common: `oplab runs diff %.6[1]s %.6[2]s` shows how", first.ID, run.ID)
		case max(run.Experiment.History, 1) != max(first.Experiment.History, 1):
			return fmt.Errorf("runs %s and %s predict from different numbers of states: members need one History", first.ID, run.ID)
		}
	}
	return nil
}

// moments are the members' mean and sample standard deviation. With [fit.ErrUnconverged] it gives them too.
func moments(ctx context.Context, members []*Run, set dataset.Set) (mean dataset.Array, spread []float64, unconverged error) {
	var centre []float64
	for i, run := range members {
		predict := run.Predict
		if set.States.Len() > 0 {
			predict = func(ctx context.Context, set dataset.Set) (dataset.Array, error) { return run.Rollout(ctx, set, 1) }
		}
		one, err := predict(ctx, set)
		if err == nil && i > 0 && !slices.Equal(one.Shape, mean.Shape) {
			err = fmt.Errorf("it predicts the shape %v, and run %s %v", one.Shape, members[0].ID, mean.Shape)
		}
		if errors.Is(err, fit.ErrUnconverged) {
			unconverged = fmt.Errorf("run %s: %w", run.ID, err)
		} else if err != nil {
			return dataset.Array{}, nil, fmt.Errorf("run %s: %w", run.ID, err)
		}
		if i == 0 {
			mean, centre, spread = one, make([]float64, len(one.Values)), make([]float64, len(one.Values))
		}
		for at, v := range one.Values { // Welford's sums are exactly 0 where members agree
			change := float64(v) - centre[at]
			centre[at] += change / float64(i+1)
			spread[at] += change * (float64(v) - centre[at])
		}
	}
	for at := range centre {
		mean.Values[at], spread[at] = float32(centre[at]), math.Sqrt(spread[at]/float64(len(members)-1))
	}
	return mean, spread, unconverged
}

// Predict gives the intervals for a set, or for the state after the first ones of its trajectories.
// With [fit.ErrUnconverged] it gives them too.
func (e Ensemble) Predict(ctx context.Context, set dataset.Set) (Interval, error) {
	if e.members == nil {
		return Interval{}, ErrNoEnsemble
	}
	mean, spread, err := moments(ctx, e.members, set)
	if spread == nil {
		return Interval{}, err
	}
	if err := checkFinite(set, mean, spread); err != nil {
		return Interval{}, err
	}
	in := Interval{mean, dataset.Zeros(mean.Shape...), dataset.Zeros(mean.Shape...)}
	count := len(e.Channels)
	for c, channel := range e.Channels {
		factor := channel.Validation.factor(e.level)
		for at := c; at < len(spread); at += count {
			centre, half := float64(mean.Values[at]), factor*(spread[at]+channel.Floor)
			in.Lower.Values[at], in.Upper.Values[at] = float32(centre-half), float32(centre+half)
		}
	}
	return in, err
}

// ErrNoEnsemble is the error for the zero value.
var ErrNoEnsemble = errors.New("there is no ensemble: make one with ErrorBars")

// checkFinite allows NaN only at points that a sample lacks.
func checkFinite(set dataset.Set, mean dataset.Array, spread []float64) error {
	points := set.TargetPoints
	if points.Len() == 0 && set.TargetGrid == nil {
		points = set.Points
	}
	channels := mean.Shape[len(mean.Shape)-1]
	for at, s := range spread {
		if !math.IsNaN(s) && !math.IsInf(s, 0) {
			continue
		}
		if points.Len() == 0 || !math.IsNaN(float64(points.Values[at/channels*points.Shape[len(points.Shape)-1]%len(points.Values)])) {
			return errors.New("the predictions are not finite: check the inputs' units")
		}
	}
	return nil
}

// Doubt says why the calibration may not hold for a set's grid, and is empty if that is the validation set's.
func (e Ensemble) Doubt(g dataset.Geometry) string {
	if g.Dimensions > 0 || slices.Equal(g.Grid, e.Grid) {
		return ""
	}
	return fmt.Sprintf("lie on a grid of %v, and the intervals were calibrated on %v, so they may hold less often than they should", g.Grid, e.Grid)
}
