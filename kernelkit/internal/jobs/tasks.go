package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
)

// prepare lists the sweep's runs and tasks, and finds their faults before any starts.
func (s Sweep) prepare() (*sweep.Sweep, []spec.Variant, error) {
	schedule := s.Schedule
	schedule.Store, schedule.Lab = s.Lab.Store, Worker{s.Lab.Reporter}
	variants, err := s.seeded()
	if err == nil {
		schedule.Tasks, err = s.tasks(variants)
	}
	return &schedule, variants, cmp.Or(err, schedule.Check())
}

func (s Sweep) seeded() (all []spec.Variant, err error) {
	if len(s.Variants) == 0 {
		return nil, errors.New("the sweep has no Variants: make some with Vary, such as experiment.Smooth(1).Vary(nil)")
	}
	if err := spec.CheckRuns(float64(len(s.Variants)) * float64(s.Seeds)); err != nil {
		return nil, err
	}
	labelled, seen := map[[2]string]string{}, map[string]bool{}
	for _, v := range s.Variants {
		seeded, err := study.WithSeeds([]spec.Variant{v}, cmp.Or(s.Seeds, 1))
		if err != nil {
			return nil, err
		}
		unseeded := v.Experiment
		unseeded.Seed = 0
		key, err := runs.Key(unseeded)
		if err != nil {
			return nil, err
		}
		name := [2]string{v.Experiment.Name, seeded[0].Label}
		if labelled[name] = cmp.Or(labelled[name], key.ID); labelled[name] != key.ID {
			return nil, fmt.Errorf("two variants are labelled %q: give each a Label of its own", name[1])
		}
		for _, run := range seeded {
			if !seen[labelOf(run)] {
				seen[labelOf(run)], all = true, append(all, run)
			}
		}
	}
	return all, nil
}

func labelOf(v spec.Variant) string {
	return study.RunName(catalogue.Result{Label: v.Label, Experiment: v.Experiment.Name, Seed: v.Experiment.Seed})
}

func (s Sweep) tasks(variants []spec.Variant) ([]sweep.Task, error) {
	byStage, seen := map[sweep.Stage][]sweep.Task{}, map[string]bool{}
	add := func(task sweep.Task) {
		if !seen[task.ID] {
			seen[task.ID], byStage[task.Stage] = true, append(byStage[task.Stage], task)
		}
	}
	var sets dataSets
	for _, v := range variants {
		e := v.Experiment
		key, err := runs.Key(e)
		if err != nil {
			return nil, err
		}
		needs, err := sets.shardsOf(e, add)
		if err != nil {
			return nil, err
		}
		add(sweep.Task{ID: key.ID, Stage: sweep.Run, Label: labelOf(v), Needs: needs, Work: work{experiment: e}})
		if e.Snapshots == 0 {
			continue
		}
		for _, plane := range s.Planes {
			task, err := landscapeTask(v, key.ID, plane)
			if err != nil {
				return nil, err
			}
			task.Needs = append(task.Needs, needs...)
			add(task)
		}
	}
	if len(s.Planes) > 0 && len(byStage[sweep.Landscape]) == 0 {
		return nil, errors.New("the sweep has Planes, but no variant keeps snapshots: use their experiments' WithPath()")
	}
	return slices.Concat(byStage[sweep.Data], byStage[sweep.Run], byStage[sweep.Landscape]), nil
}

// dataSets remembers each problem's shards, and gives problems of one name different labels.
type dataSets struct {
	shards map[string][]store.Key
	named  map[string]int
}

func (d *dataSets) shardsOf(e spec.Experiment, add func(sweep.Task)) ([]store.Key, error) {
	if d.shards == nil {
		d.shards, d.named = map[string][]store.Key{}, map[string]int{}
	}
	problem, err := store.NewKey(store.Dataset, e.Problem)
	if keys, known := d.shards[problem.ID]; known || err != nil {
		return keys, err
	}
	label := cmp.Or(e.Name, "data")
	if d.named[label]++; d.named[label] > 1 {
		label += fmt.Sprintf(" (set %d)", d.named[label])
	}
	shards, err := datastore.Shards(store.Store{}, e) // only their ids are used
	for _, shard := range shards {
		d.shards[problem.ID] = append(d.shards[problem.ID], store.Key{Kind: store.Dataset, ID: shard.ID})
		add(sweep.Task{ID: shard.ID, Stage: sweep.Data, Label: label, Work: work{experiment: spec.Experiment{Name: e.Name, Preset: e.Preset, Problem: e.Problem}}})
	}
	return d.shards[problem.ID], err
}

func landscapeTask(v spec.Variant, run string, plane study.Plane) (sweep.Task, error) {
	task := sweep.Task{Stage: sweep.Landscape, Work: work{v.Experiment, plane}, Needs: []store.Key{{Kind: store.Run, ID: run}}, Label: labelOf(v) + ", principal"}
	if plane.Random {
		task.Label = labelOf(v) + ", random"
	}
	key, err := store.NewKey(store.Analysis, []any{run, plane})
	task.ID = key.ID
	return task, cmp.Or(study.CheckPlane(plane), err)
}

// storeOwnData stores the data sets that only this process has the means to make.
func storeOwnData(ctx context.Context, schedule *sweep.Sweep) error {
	for _, task := range schedule.Tasks {
		if _, own := task.Work.(work).experiment.Problem.(datafiles.OwnProblem); own && task.Stage == sweep.Data {
			if err := schedule.Lab.Do(ctx, schedule.Store, task); err != nil {
				return err
			}
		}
	}
	return nil
}

// whyNot is the cause of a run's failure, after that of its data. It is nil if the status knows of none.
func whyNot(s store.Store, e spec.Experiment, status sweep.Status) error {
	key, _ := runs.Key(e)
	shards, _ := datastore.Shards(s, e)
	for _, task := range status.Tasks {
		switch {
		case task.State != sweep.Failed:
		case slices.ContainsFunc(shards, func(shard datastore.Shard) bool { return shard.ID == task.ID }):
			return fmt.Errorf("its data failed: %s", task.Detail)
		case task.ID == key.ID:
			return errors.New(task.Detail)
		}
	}
	return nil
}
