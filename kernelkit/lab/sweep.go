package lab

import (
	"context"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/jobs"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
	"github.com/oplab/oplab/kernelkit/internal/views"
)

// Sweep is many runs, each made by a process of its own: one to each GPU or share of
// the cores here, or as job arrays on Slurm. Data come first, then runs, then landscapes.
// What the store has is not repeated. A model written in a cell can be swept too.
//
//	s := lab.Sweep{Variants: experiment.Smooth(2).Vary(experiment.Grid{"width": {16, 32}}), Seeds: 3}
//	kernelkit.Show(kernelkit.Must(s.Run(ctx)).Report())
type Sweep struct {
	// Variants may share a label only if they differ in nothing but their seed.
	Variants []experiment.Variant
	// Seeds trains each variant with so many seeds, counting up from its own. Zero is 1.
	Seeds int
	// Planes are the landscapes to measure around each run that has snapshots: see [experiment.Experiment.WithPath].
	Planes []Plane

	// Jobs is how many processes work at once. Zero is one for each GPU, or else as many as
	// the cores allow. On Slurm it limits each job array, and zero leaves that to the cluster.
	Jobs int
	// Threads is the number of cores for each job, on which the last bits of a run on a CPU
	// depend. Zero is OPLAB_THREADS, or else an even share of the cores here, and 4 on Slurm.
	Threads int
	// Devices is how many GPUs, or virtual devices on a CPU, share each run's batches.
	// Zero is the number of [OnDevices] or OPLAB_DEVICES, or else 1.
	Devices int
	// Slurm is nil for this machine.
	Slurm *Slurm
	// Store is where the work goes. Zero is the usual one.
	Store Store
}

// A sweep's jobs are copies of the program that called it, and leave its course here.
func init() { sweep.Enter(jobs.Worker{Reporter: views.Reporter{}}) }

// do gives a method the sweep's work.
func do[T any](ctx context.Context, s Sweep, method func(jobs.Sweep) (T, error)) (result T, err error) {
	l, err := s.Store.lab(false)
	if err != nil {
		return result, err
	}
	if s.Devices != 0 {
		ctx = OnDevices(ctx, s.Devices)
	}
	if s.Devices, err = runs.Devices(ctx); err != nil {
		return result, err
	}
	return method(jobs.Sweep{Lab: l, Variants: each(s.Variants, variantOf), Seeds: s.Seeds, Planes: s.Planes,
		Schedule: sweep.Sweep{Jobs: s.Jobs, Threads: s.Threads, Devices: s.Devices, Slurm: s.Slurm, Screen: &views.SweepScreen{}}})
}

// Slurm is what each job of a [Sweep] asks for: its Partition, GPUs, Time, Memory and other Options.
// A field that is zero leaves it to the cluster.
// The nodes must see the store and oplab's home under the same paths as this machine.
type Slurm = sweep.Slurm

// SweepStatus has in Tasks the Stage, Label, State and Detail of each shard of data, run and
// landscape. A state is "missing", "queued", "running", "failed" or "done".
type SweepStatus sweep.Status

// Count is the number of tasks in any of the states.
func (s SweepStatus) Count(states ...sweep.State) (count int) {
	return sweep.Status(s).Count(states...)
}

// Table has a row for each run and landscape, and for the shards of a data set that are in one state.
func (s SweepStatus) Table() kernelkit.Table { return views.SweepTable(sweep.Status(s)) }

// SweepPlan has Slurm's Scripts and the estimated Costs.
type SweepPlan jobs.Plan

// Report is the scripts, and then the table of costs.
func (p SweepPlan) Report() kernelkit.View { return views.SweepReport(jobs.Plan(p)) }

// String is Report as text.
func (p SweepPlan) String() string { return views.SweepText(jobs.Plan(p)) }

// NamedSweep is "thesis" or "paper": every run and landscape behind the notebooks
// that hold that document's figures and tables, at a preset.
func NamedSweep(name string, preset experiment.Preset) (Sweep, error) {
	variants, err := experiment.SweepVariants(name, preset)
	if catalogue.HasLandscapes(name) {
		return Sweep{Variants: variants, Planes: []Plane{{}, {Random: true}}}, err
	}
	return Sweep{Variants: variants}, err
}

// Run does what is missing under a live table, and waits for it. When ctx is cancelled,
// local jobs save and stop, while Slurm's go on; the next call takes up either.
//
// A run that fails is noted in its Result, and the others go on: the error is
// for faulty settings, for a cancelled ctx, or when every run failed.
func (s Sweep) Run(ctx context.Context) (Comparison, error) {
	return comparison(do(ctx, s, func(s jobs.Sweep) (study.Comparison, error) { return s.Run(ctx) }))
}

// Submit queues on Slurm what is neither done nor queued, and returns at once.
func (s Sweep) Submit(ctx context.Context) (SweepStatus, error) {
	result, err := do(ctx, s, func(s jobs.Sweep) (sweep.Status, error) { return s.Submit(ctx) })
	return SweepStatus(result), err
}

// Status says where each task stands, and starts none.
func (s Sweep) Status() (SweepStatus, error) {
	result, err := do(context.Background(), s, jobs.Sweep.Status)
	return SweepStatus(result), err
}

// DryRun gives the scripts for what is missing, and estimates its cost on this machine
// by timing a few samples and steps. It submits nothing and stores nothing.
func (s Sweep) DryRun(ctx context.Context) (SweepPlan, error) {
	result, err := do(ctx, s, func(s jobs.Sweep) (jobs.Plan, error) { return s.DryRun(ctx) })
	return SweepPlan(result), err
}

// Export copies what is done, data included, to a folder for each entry in dir, for
// `oplab runs import DIR/*` on another machine. A second call adds what has been done since.
func (s Sweep) Export(ctx context.Context, dir string) (SweepStatus, error) {
	result, err := do(ctx, s, func(s jobs.Sweep) (sweep.Status, error) { return s.Export(ctx, dir) })
	return SweepStatus(result), err
}
