package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// Plan is what a sweep would start, and what that would cost.
type Plan struct {
	// Scripts are Slurm's, and empty for a local sweep.
	Scripts []sweep.Script `json:"scripts"`
	Costs   []sweep.Cost   `json:"costs"`
	// Device is where the steps were timed.
	Device string `json:"device,omitempty"`
}

// estimator times each distinct piece of work once, on a few samples that it does not store.
type estimator struct {
	lab     runs.Lab
	device  *device.Device
	probes  map[string]probe
	timings map[string]float64
}

// probe is a few samples of a problem, and what they say of the whole.
type probe struct {
	// few are training samples, repeated as often as a batch needs.
	few         dataset.Set
	train, test int
	// The core time of making n draws is fixed + n·perDraw.
	fixed, perDraw float64
}

func estimateTasks(ctx context.Context, l runs.Lab, tasks []sweep.Task) (Plan, error) {
	plan := Plan{Scripts: []sweep.Script{}, Costs: []sweep.Cost{}}
	m := estimator{lab: l, probes: map[string]probe{}, timings: map[string]float64{}}
	bar := l.Progress("estimating", len(tasks))
	defer bar.Done()
	for i, task := range tasks {
		bar.Set(i + 1)
		label := strings.Replace(task.Label, fmt.Sprint(", seed ", task.Work.(work).experiment.Seed), "", 1)
		if at := slices.IndexFunc(plan.Costs, func(c sweep.Cost) bool { return c.Stage == task.Stage && c.Label == label }); at >= 0 {
			plan.Costs[at].Jobs++
			continue
		}
		cost := sweep.Cost{Stage: task.Stage, Label: label, Jobs: 1}
		var err error
		if cost.Units, cost.Seconds, err = m.cost(ctx, task); ctx.Err() != nil {
			return plan, ctx.Err()
		} else if err != nil {
			cost.Seconds, cost.Unknown = 0, err.Error()
		}
		plan.Costs = append(plan.Costs, cost)
	}
	if m.device != nil {
		plan.Device = m.device.Description
	}
	return plan, nil
}

func (m *estimator) cost(ctx context.Context, task sweep.Task) (units int, seconds float64, err error) {
	e := task.Work.(work).experiment
	p, err := m.probe(ctx, e)
	if err != nil {
		return 0, 0, err
	}
	if p.few.History = e.History; task.Stage == sweep.Data {
		shards, err := datastore.Shards(m.lab.Store, e)
		if err != nil {
			return 0, 0, err
		}
		return shards[0].Draws, p.fixed + p.perDraw*float64(shards[0].Draws), nil
	}
	if spec.IsBaseline(e.Model) {
		return 0, 0, nil
	}
	if m.device, err = device.Open(); err != nil {
		return 0, 0, fmt.Errorf("steps can be timed only on a node with the jobs' device: %w", err)
	}
	if task.Stage == sweep.Landscape {
		return m.landscape(ctx, task, p)
	}
	for _, phase := range e.Recipe {
		piece, pieces := runs.OnePiece(phase, p.train)
		alike := piece
		alike.Steps, alike.Rate, alike.Schedule = 0, 0, nil
		each, err := m.once(p, func() (float64, error) {
			return runs.TimeStep(ctx, m.device, e, piece, p.repeated(piece.Batch))
		}, e.Model, alike)
		if err != nil {
			return 0, 0, err
		}
		seconds += each * float64(pieces*phase.Steps)
	}
	return e.Recipe.Steps(), seconds, nil
}

// once remembers a timing by the samples' shapes and the settings that decide it.
func (m *estimator) once(p probe, measure func() (float64, error), settings ...any) (seconds float64, err error) {
	one := p.few.Head(1)
	key, err := setting.Canonical(append(settings, one.Geometry()))
	seconds, known := m.timings[string(key)]
	if err == nil && !known {
		if seconds, err = measure(); err == nil {
			m.timings[string(key)] = seconds
		}
	}
	return seconds, err
}

// landscape counts the smallest grid that the plane can have, since the path is not yet known.
func (m *estimator) landscape(ctx context.Context, task sweep.Task, p probe) (points int, seconds float64, err error) {
	e := task.Work.(work).experiment
	plane, err := study.Resolve(task.Work.(work).plane, e, analysis.Path{Coordinates: [][]float64{{0, 1}, {0, 1}}})
	if err != nil {
		return 0, 0, err
	}
	points, count := len(plane.A)*len(plane.B), map[bool]int{false: p.train, true: p.test}[plane.Test]
	count = min(cmp.Or(plane.Samples, count), count)
	pairs, err := dataset.Windows(p.repeated(min(count, runs.TimedSamples)), 1)
	if err != nil {
		return 0, 0, err
	}
	set, err := samples.Head(pairs, runs.TimedSamples)
	if err != nil {
		return 0, 0, err
	}
	each, err := m.once(p, func() (float64, error) { return timePoint(ctx, m.device, e, set) }, e.Model, set.Len())
	return points, each * float64(points) * float64(count) / float64(set.Len()), err
}

func timePoint(ctx context.Context, d *device.Device, e spec.Experiment, set dataset.Set) (float64, error) {
	network, err := fit.New(d.Backend, e.Model, set, 0)
	if err != nil {
		return 0, err
	}
	names, fault := network.Trained()
	weights, err := network.Weights()
	if err := errors.Join(fault, err); err != nil {
		return 0, err
	}
	direction := analysis.FilterDirection(weights, names, 0)
	plane, err := network.CompilePlane(set, direction, direction)
	if err != nil {
		return 0, err
	}
	defer plane.Close()
	begin, count := time.Now(), 0
	for ; err == nil && time.Since(begin) < runs.SampleTime; count++ {
		_, err = plane.Error(ctx, 0, 0)
	}
	return time.Since(begin).Seconds() / float64(count), err
}

func (p probe) repeated(count int) dataset.Set {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i % p.few.Len()
	}
	return p.few.Pick(rows...)
}

func (m *estimator) probe(ctx context.Context, e spec.Experiment) (p probe, err error) {
	key, err := store.NewKey(store.Dataset, e.Problem)
	p, known := m.probes[key.ID]
	if err != nil || known {
		return p, err
	}
	sizes, _ := spec.SizesOf(e.Problem)
	if entry, _ := m.lab.Store.Get(key); sizes != (spec.Sizes{}) {
		p, err = probeFewDraws(ctx, e, sizes)
	} else if entry.Finished() {
		p, err = m.probeStored(ctx, e)
	} else {
		err = errors.New("a problem with no field of type Sizes cannot be sampled, so make its data first with lab.Data")
	}
	if err == nil {
		m.probes[key.ID] = p
	}
	return p, err
}

func (m *estimator) probeStored(ctx context.Context, e spec.Experiment) (p probe, err error) {
	data, err := m.lab.Sources(ctx, e)
	if err != nil {
		return p, err
	}
	p.train, p.test = runs.Pairs(data.Train, fit.Phase{}), runs.Pairs(data.Test, fit.Phase{})
	p.few, err = samples.Head(data.Train, 4)
	return p, err
}

// probeFewDraws makes ever more training draws, until their cost stands out from that of setting up.
func probeFewDraws(ctx context.Context, e spec.Experiment, sizes spec.Sizes) (p probe, err error) {
	least := 0.0
	for draws := 1; ; draws = min(4*draws, sizes.Train) {
		before := coreSeconds()
		data, err := catalogue.Adopt(e).With("samples", spec.Sizes{Train: draws, Validation: 1, Test: 1}).Problem.Generate(ctx, func(_, _ int) {})
		if err != nil {
			return p, err
		}
		spent := coreSeconds() - before
		p.few, p.train, p.test = data.Train, data.Train.Len()*sizes.Train/draws, data.Test.Len()*sizes.Test
		if draws == 1 {
			least = spent
		}
		if p.perDraw = spent / float64(draws+2); spent > least { // the first call may also have filled caches
			p.perDraw = min(p.perDraw, (spent-least)/float64(draws-1))
		}
		if p.fixed = spent - p.perDraw*float64(draws+2); draws >= sizes.Train || draws > 1 && spent > max(2*least, runs.SampleTime.Seconds()) || spent > 20 {
			return p, nil
		}
	}
}

func coreSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for faulty arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
