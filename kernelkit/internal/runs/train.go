package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// Train returns the experiment's run, and trains or resumes it unless the store has it finished.
func (l Lab) Train(ctx context.Context, e spec.Experiment) (*Run, error) {
	e = e.Copy()
	if run, err := l.Stored(e); !errors.Is(err, ErrNotTrained) {
		return run, err
	}
	key, err := Key(e)
	if err != nil {
		return nil, err
	}
	writer, err := l.Store.Lock(ctx, key, func(holder string) { l.Say("Waiting for %s, which is training run %s.", holder, key.ID) })
	if err != nil {
		return nil, err
	}
	defer writer.Unlock()
	defer writer.Discard()
	if !writer.Entry().Finished() {
		t := training{Lab: l, experiment: e, writer: writer, id: key.ID, snapshots: map[string]store.Tensors{}}
		if err := t.run(ctx); err != nil {
			return nil, err
		}
	}
	return l.newRun(e, writer.Entry())
}

// training is one process's work on a run whose lock it holds.
type training struct {
	Lab
	experiment spec.Experiment
	writer     *store.Writer
	id         string
	info       Info
	snapshots  map[string]store.Tensors // taken since the last save
}

func (t *training) run(ctx context.Context) error {
	e := t.experiment
	devices, err := Devices(ctx)
	if err != nil {
		return err
	}
	from, err := t.begin()
	if err != nil {
		return err
	}
	var weights map[string]dataset.Array
	if from != nil && e.Parent.Run != "" { // they have the parent's scales, so the parent may be gone
		weights = from.Weights
	} else if weights, err = t.inherited(e); err != nil {
		return err
	}
	d, err := device.OpenMany(devices)
	if err != nil {
		return err
	}
	most, err := hold(d.Threads == 0)
	if err != nil {
		return err
	}
	data, err := t.open(ctx, e, most)
	if err != nil {
		return err
	}
	if err := t.announce(ctx, d, data.Train); err != nil {
		return err
	}
	network, trainer, err := start(d, devices, e, data.Train, weights)
	if err != nil {
		return err
	}
	defer trainer.Close()
	if err := network.CheckScored(data.Test); err != nil {
		return fmt.Errorf("the test set: %w", err)
	}
	if t.info.Warnings, err = checkResiduals(ctx, network, e, data.Validation); err != nil {
		return err
	}
	t.info.Parent, t.info.KeepsBest = e.Parent.Run, e.KeepBest || e.Patience > 0
	t.info.Experiment, t.info.Preset, t.info.Origin, t.info.Parameters = e.Name, e.Preset, e.Origin(), network.Parameters()
	t.info.Provenance = append(t.info.Provenance, newProvenance(d, t.info.Steps))

	update, finish := t.Training(e)
	last, err := trainer.RunOn(ctx, data.Validation, fit.Options{
		From:     from,
		KeepBest: e.KeepBest,
		Patience: e.Patience,
		Save:     t.commit,
		Every:    t.SaveEvery,
		Halts:    t.snapshotIsDue,
		Watch: func(step, steps int, history []fit.Point) error {
			if err := t.snapshot(network, step, steps); err != nil || ctx.Err() != nil {
				return err // after a restart of the kernel, any display would end the process before it saves
			}
			return update(step, steps, history)
		},
	})
	if err == nil {
		err = t.finish(ctx, network, last, data)
	}
	if err == context.Canceled { // anything more is a failure to save
		err = stopped{t.id, t.info.Steps}
	}
	return errors.Join(err, finish())
}

// stopped is the error of a run that was cancelled, and saved.
type stopped struct {
	id   string
	step int
}

func (s stopped) Error() string {
	return fmt.Sprintf("run %s is saved at step %d; train it again to resume", s.id, s.step)
}

func (stopped) Unwrap() error { return context.Canceled }

// begin gives the checkpoint to resume from. A new run has none, and is listed at once.
func (t *training) begin() (*fit.Checkpoint, error) {
	e, entry := t.experiment, t.writer.Entry()
	if entry == nil || len(entry.Files) == 0 {
		label := fmt.Sprintf("%s %s seed %d", e.Name, spec.ModelName(e.Model), e.Seed)
		if e.Parent.Run != "" {
			label += fmt.Sprintf(" from %.6s", e.Parent.Run)
		}
		t.info = Info{Experiment: e.Name, Preset: e.Preset}
		_, err := t.writer.Commit(store.Commit{Label: strings.TrimSpace(label), Info: t.info})
		return nil, err
	}
	err := entry.DecodeInfo(&t.info)
	c := t.info.Progress
	if err == nil {
		c.Weights, err = datastore.Arrays(entry, weightsFile)
	}
	if err == nil {
		c.State, err = datastore.Arrays(entry, optimizerFile)
	}
	if err == nil && entry.Has(bestFile) {
		c.Best, err = datastore.Arrays(entry, bestFile)
	}
	return &c, err
}

func (t *training) announce(ctx context.Context, d *device.Device, train dataset.Source) error {
	if notice, err := fit.CheckBackend(d.Backend); err != nil {
		return err
	} else if notice != "" {
		t.Say("%s", notice)
	}
	if earlier := t.info.Provenance; len(earlier) > 0 {
		t.Say("Resuming run %s from step %d.", t.id, t.info.Steps)
		if was := earlier[len(earlier)-1]; was.Device != d.Description {
			t.Say("It began on %s and goes on with %s, so its last bits will differ from an unbroken run's.", was.Device, d.Description)
		} else if was.Kernels != kernelsOf(d) {
			t.Say("It began with kernels %s and goes on with %s, so its last bits will differ from an unbroken run's.", cmp.Or(was.Kernels, "off"), cmp.Or(kernelsOf(d), "them off"))
		}
	}
	if t.experiment.Preset != spec.Paper {
		return nil
	}
	one, err := device.Open()
	if err != nil {
		return err
	}
	seconds, err := estimate(ctx, one, t.experiment, train)
	if err == nil {
		t.Say("%s takes %d steps: about %s in all on %s. It can be stopped and resumed.",
			spec.ModelName(t.experiment.Model), t.experiment.Recipe.Steps(), Roughly(seconds), one.Description)
	}
	return err
}

// snapshotIsDue holds at step 0, and whenever step passes a multiple of steps/Snapshots.
func (t *training) snapshotIsDue(step, steps int) bool {
	count := t.experiment.Snapshots
	return count > 0 && (step == 0 || step*count/steps != (step-1)*count/steps)
}

func (t *training) snapshot(network *fit.Network, step, steps int) error {
	if !t.snapshotIsDue(step, steps) {
		return nil
	}
	weights, err := network.Weights()
	t.snapshots[fmt.Sprintf(snapshotFile, step)] = datastore.Tensors(weights)
	return err
}

// finish saves before it tests, since the test may be long enough to be stopped.
func (t *training) finish(ctx context.Context, network *fit.Network, last fit.Checkpoint, data samples.Data) error {
	if err := t.commit(last); err != nil {
		return err
	}
	each, err := t.info.score(ctx, network, data)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if *t.info.TestError > collapsed && len(t.experiment.Recipe.Residuals()) > 0 {
		t.info.Warnings = append(t.info.Warnings, "A residual that zero satisfies can shrink the predictions towards it: try a lower weight, such as 0.1*residual.")
	}
	_, err = t.writer.Commit(store.Commit{Finished: true, Info: t.info, Drop: []string{bestFile},
		Files: map[string]store.Tensors{errorsFile: datastore.Tensors(map[string]dataset.Array{"errors": dataset.NewArray(each)})}})
	return err
}

func (t *training) commit(c fit.Checkpoint) error {
	files := t.snapshots
	files[weightsFile], files[optimizerFile] = datastore.Tensors(c.Weights), datastore.Tensors(c.State)
	if c.Best != nil {
		files[bestFile] = datastore.Tensors(c.Best)
	}
	t.info.Steps, t.info.Progress, t.snapshots = c.Step, c, map[string]store.Tensors{}
	_, err := t.writer.Commit(store.Commit{Info: t.info, Files: files})
	return err
}
