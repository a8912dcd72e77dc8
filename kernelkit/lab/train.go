package lab

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// Train returns the experiment's run: at once if the store has it, else after
// training it under a live loss curve. When ctx is cancelled, as by Stop, the
// run is saved, and the next call resumes it.
func Train(ctx context.Context, e experiment.Experiment) (*Run, error) { return train(ctx, e, true) }

func train(ctx context.Context, e experiment.Experiment, curve bool) (*Run, error) {
	s, key, entry, err := lookUp(e)
	if err != nil {
		return nil, err
	}
	if entry.Finished() {
		return newRun(e, entry)
	}
	writer, err := s.Lock(ctx, key, func(holder string) { say("Waiting for %s, which is training run %s.", holder, key.ID) })
	if err != nil {
		return nil, err
	}
	defer writer.Unlock()
	if !writer.Entry().Finished() {
		t := training{experiment: e, writer: writer, id: key.ID, snapshots: map[string]store.Tensors{}}
		if err := t.run(ctx, curve); err != nil {
			return nil, err
		}
	}
	return newRun(e, writer.Entry())
}

// lookUp finds where an experiment's run belongs. The entry is nil if it has not begun.
func lookUp(e experiment.Experiment) (s store.Store, key store.Key, entry *store.Entry, err error) {
	if key, err = keyOf(e); err != nil {
		return s, key, nil, err
	}
	if s, err = store.Default(); err != nil {
		return s, key, nil, err
	}
	if entry, err = s.Get(key); errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return s, key, entry, err
}

// keyOf spells out the parts that a phase leaves to their defaults, so that their revisions count.
func keyOf(e experiment.Experiment) (store.Key, error) {
	if err := e.Check(); err != nil {
		return store.Key{}, err
	}
	e.Recipe = slices.Clone(e.Recipe)
	for i := range e.Recipe {
		phase := &e.Recipe[i]
		if phase.Optimizer == nil {
			phase.Optimizer = optim.Adam{}
		}
		if phase.Schedule == nil {
			phase.Schedule = optim.OneCycle{}
		}
		if phase.Loss == nil {
			phase.Loss = fit.RelativeL2{}
		}
	}
	return store.NewKey(store.Run, e)
}

// say tells the user what is going on, and keeps a command's standard output clean.
func say(format string, arguments ...any) {
	if kernelkit.InNotebook() {
		kernelkit.Show(fmt.Sprintf(format, arguments...))
	} else {
		fmt.Fprintf(os.Stderr, format+"\n", arguments...)
	}
}

// Data is the experiment's data set, with a progress bar while it is generated.
func Data(ctx context.Context, e experiment.Experiment) (dataset.Data, error) {
	var bar *kernelkit.Progress
	defer func() { bar.Done() }()
	return e.Load(ctx, func(done, total int) {
		if bar == nil {
			bar = kernelkit.NewProgress("solving", total)
		}
		bar.Set(done)
	})
}

// training is one process's work on a run whose lock it holds.
type training struct {
	experiment experiment.Experiment
	writer     *store.Writer
	id         string
	info       runInfo
	snapshots  map[string]store.Tensors // taken since the last save
}

func (t *training) run(ctx context.Context, curve bool) error {
	e := t.experiment
	from, err := t.stored()
	if err != nil {
		return err
	}
	data, err := Data(ctx, e)
	if err != nil {
		return err
	}
	d, err := device.Open()
	if err != nil {
		return err
	}
	if err := t.announce(ctx, d, data.Train); err != nil {
		return err
	}
	network, trainer, err := start(d, e, data.Train)
	if err != nil {
		return err
	}
	defer trainer.Close()
	t.info.Experiment, t.info.Preset, t.info.Parameters = e.Name, e.Preset, network.Parameters()
	t.info.Provenance = append(t.info.Provenance, newProvenance(d, t.info.Steps))

	display := monitor{experiment: e, curve: curve && kernelkit.InNotebook()}
	last, err := trainer.Run(ctx, data.Validation, fit.Options{
		From: from,
		Save: t.commit,
		Watch: func(step, steps int, history []fit.Point) error {
			if err := t.snapshot(network, step, steps); err != nil || ctx.Err() != nil {
				return err // after a restart of the kernel, any display would end the process before it saves
			}
			return display.update(step, steps, history)
		},
	})
	if err == nil {
		err = t.finish(ctx, network, last, data.Test)
	}
	if err == context.Canceled { // anything more is a failure to save
		err = stopped{t.id, t.info.Steps}
	}
	return errors.Join(err, display.finish())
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

func start(d *device.Device, e experiment.Experiment, train dataset.Set) (*fit.Network, *fit.Trainer, error) {
	network, err := fit.New(d.Backend, e.Model, train, e.Seed)
	if err != nil {
		return nil, nil, err
	}
	trainer, err := fit.NewTrainer(network, e.Recipe, train, e.Seed)
	return network, trainer, err
}

// stored is the checkpoint to resume from, or nil for a new run.
func (t *training) stored() (*fit.Checkpoint, error) {
	entry := t.writer.Entry()
	if entry == nil {
		return nil, nil
	}
	err := entry.DecodeInfo(&t.info)
	c := t.info.Progress
	if err == nil {
		c.Weights, err = readArrays(entry, weightsFile)
	}
	if err == nil {
		c.State, err = readArrays(entry, optimizerFile)
	}
	return &c, err
}

func (t *training) announce(ctx context.Context, d *device.Device, train dataset.Set) error {
	if earlier := t.info.Provenance; len(earlier) > 0 {
		say("Resuming run %s from step %d.", t.id, t.info.Steps)
		if was := earlier[len(earlier)-1].Device; was != d.Description {
			say("It began on %s and goes on with %s, so its last bits will differ from an unbroken run's.", was, d.Description)
		}
	}
	if t.experiment.Preset != experiment.Paper {
		return nil
	}
	seconds, err := estimate(ctx, d, t.experiment, train)
	if err == nil {
		say("%s takes %d steps: about %s in all on %s. It can be stopped and resumed.",
			title(t.experiment), t.experiment.Recipe.Steps(), sweep.Roughly(seconds), d.Description)
	}
	return err
}

// snapshot keeps the weights at step 0, and whenever step passes a multiple of steps/Snapshots.
func (t *training) snapshot(network *fit.Network, step, steps int) error {
	count := t.experiment.Snapshots
	if count == 0 || step > 0 && step*count/steps == (step-1)*count/steps {
		return nil
	}
	weights, err := network.Weights()
	t.snapshots[fmt.Sprintf(snapshotFile, step)] = tensorsOf(weights)
	return err
}

// finish saves before it tests, since the test may be long enough to be stopped.
func (t *training) finish(ctx context.Context, network *fit.Network, last fit.Checkpoint, test dataset.Set) error {
	if err := t.commit(last); err != nil {
		return err
	}
	each, err := network.Errors(ctx, test)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, fit.ErrUnconverged):
		t.info.Warning = fmt.Sprintf("On the test set, %v. Their errors are those of the best iterate.", err)
		say("%s", t.info.Warning)
	case err != nil:
		return fmt.Errorf("the test set: %w", err)
	}
	mean := stat.Mean(each, nil)
	if math.IsNaN(mean) || math.IsInf(mean, 0) {
		return fmt.Errorf("%w: the test error is %v", fit.ErrDiverged, mean)
	}
	t.info.TestError = &mean
	_, err = t.writer.Commit(store.Commit{Finished: true, Info: t.info,
		Files: map[string]store.Tensors{errorsFile: tensorsOf(map[string]dataset.Array{"errors": dataset.NewArray(each)})}})
	return err
}

func (t *training) commit(c fit.Checkpoint) error {
	files := t.snapshots
	files[weightsFile], files[optimizerFile] = tensorsOf(c.Weights), tensorsOf(c.State)
	t.info.Steps, t.info.Progress, t.snapshots = c.Step, c, map[string]store.Tensors{}
	label := fmt.Sprintf("%s %s seed %d", t.experiment.Name, experiment.ModelName(t.experiment.Model), t.experiment.Seed)
	_, err := t.writer.Commit(store.Commit{Label: strings.TrimSpace(label), Info: t.info, Files: files})
	return err
}
