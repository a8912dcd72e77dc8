package study

import (
	"context"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/runs"
)

// Drifts are those of the runs' test trajectories: as stored, unless a network's weights were changed since.
func Drifts(ctx context.Context, all []*Run) (drifts []runs.Drift, err error) {
	if err := checkRuns(all); err != nil {
		return nil, err
	}
	for _, run := range all {
		if run.Info.Drift.Persistence == nil {
			return nil, fmt.Errorf("run %s was not trained on trajectories, so it has no rollouts", run.ID)
		}
		drift, err := driftOf(ctx, run)
		if err != nil {
			return nil, err
		}
		drifts = append(drifts, drift)
	}
	return drifts, nil
}

func driftOf(ctx context.Context, run *Run) (runs.Drift, error) {
	if changed, err := run.Changed(); err != nil || changed == "" {
		return run.Info.Drift, err
	}
	network, err := run.Network()
	if err != nil {
		return runs.Drift{}, err
	}
	test, err := run.Lab.TestSource(ctx, run.Experiment)
	if err != nil {
		return runs.Drift{}, err
	}
	return runs.DriftOn(ctx, network, test)
}
