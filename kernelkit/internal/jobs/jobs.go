// Package jobs turns many experiments into the tasks of a sweep, and does each in its job.
package jobs

import (
	"cmp"
	"context"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
)

// Sweep is the work of lab.Sweep. Its fields and methods are as described there.
type Sweep struct {
	Lab      runs.Lab
	Variants []spec.Variant
	Seeds    int
	Planes   []study.Plane

	// Schedule has the jobs, threads, Slurm and screen.
	Schedule sweep.Sweep
}

// Run does what is missing, and gathers the results.
func (s Sweep) Run(ctx context.Context) (study.Comparison, error) {
	schedule, variants, err := s.prepare()
	if err != nil {
		return study.Comparison{}, err
	}
	var status sweep.Status
	if !schedule.Serve() {
		if err = storeOwnData(ctx, schedule); err == nil {
			status, err = schedule.Run(ctx)
		}
		if err != nil {
			return study.Comparison{}, err
		}
	}
	return study.Compare(ctx, variants, func(e spec.Experiment) (*runs.Run, error) {
		run, err := s.Lab.Stored(e)
		if err != nil {
			err = cmp.Or(whyNot(s.Lab.Store, e, status), err)
		}
		return run, err
	})
}

func (s Sweep) Submit(ctx context.Context) (sweep.Status, error) {
	schedule, _, err := s.prepare()
	if err != nil || schedule.Serve() {
		return sweep.Status{}, err
	}
	if err := storeOwnData(ctx, schedule); err != nil {
		return sweep.Status{}, err
	}
	return schedule.Submit(ctx)
}

func (s Sweep) Status() (sweep.Status, error) {
	schedule, _, err := s.prepare()
	if err != nil {
		return sweep.Status{}, err
	}
	return schedule.Status()
}

func (s Sweep) DryRun(ctx context.Context) (Plan, error) {
	schedule, _, err := s.prepare()
	if err != nil || schedule.Serve() {
		return Plan{}, err
	}
	tasks, scripts, err := schedule.Missing()
	if err != nil {
		return Plan{}, err
	}
	plan, err := estimateTasks(ctx, s.Lab, tasks)
	plan.Scripts = append(plan.Scripts, scripts...)
	return plan, err
}

func (s Sweep) Export(ctx context.Context, dir string) (sweep.Status, error) {
	schedule, _, err := s.prepare()
	if err != nil || schedule.Serve() {
		return sweep.Status{}, err
	}
	bar := s.Lab.Progress("exporting", len(schedule.Tasks))
	defer bar.Done()
	return schedule.Export(ctx, dir, bar.Set)
}
