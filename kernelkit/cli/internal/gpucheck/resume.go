package gpucheck

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/gomlx/gomlx/backends"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// A run is long enough to stop midway even if many steps share a launch.
const resumeSteps, stopAfter = 400, 7

// resumeCase is a training that one process stops and another finishes.
type resumeCase struct {
	name      string
	model     operators.Model
	grid      []int
	optimizer optim.Optimizer
}

var resumeCases = []resumeCase{
	{"sfno-eps2 with dropout, Adam", operators.SFNOEps2{Blocks: []int{2}, Widths: []int{9}, Modes: []int{3}, Padding: 2}, []int{11, 9}, optim.Adam{}},
	{"transformer, SOAP", operators.Transformer{Width: 8, Layers: 1}, []int{37}, optim.SOAP{}},
}

func (r resumeCase) finding() string { return "resume: " + r.name }

// interrupted is a run where it was stopped, and the end of the same run unbroken.
type interrupted struct{ Stopped, Unbroken fit.Checkpoint }

func (c checker) checkResume(ctx context.Context, r resumeCase) (string, error) {
	file := filepath.Join(c.folder, r.name)
	var step int
	if err := c.work(ctx, &step, nil, "stop", r.name, file); err != nil {
		return "", err
	}
	var arrays int
	if err := c.work(ctx, &arrays, nil, "resume", r.name, file); err != nil {
		return "", err
	}
	return fmt.Sprintf("stopped at step %d of %d and finished in a new process, all %d arrays have the same bits", step, resumeSteps, arrays), nil
}

func (r resumeCase) train(ctx context.Context, backend backends.Backend, options fit.Options) (fit.Checkpoint, error) {
	set := noiseSet(12, 1, r.grid)
	network, err := fit.New(backend, r.model, set, 1)
	if err != nil {
		return fit.Checkpoint{}, err
	}
	trainer, err := fit.NewTrainer(network, fit.Recipe{{Optimizer: r.optimizer, Steps: resumeSteps, Batch: 4}}, set, 1)
	if err != nil {
		return fit.Checkpoint{}, err
	}
	defer trainer.Close()
	return trainer.Run(ctx, noiseSet(4, 1, r.grid), options)
}

// stop writes an interrupted to file, and returns the step at which it stopped.
func (r resumeCase) stop(ctx context.Context, backend backends.Backend, file string) (int, error) {
	unbroken, err := r.train(ctx, backend, fit.Options{})
	if err != nil {
		return 0, err
	}
	run := interrupted{Unbroken: unbroken}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err = r.train(ctx, backend, fit.Options{
		Save: func(c fit.Checkpoint) error { run.Stopped = c; return nil },
		Watch: func(step, _ int, _ []fit.Point) error {
			if step >= stopAfter {
				cancel()
			}
			return nil
		},
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		return 0, err
	}
	if step := run.Stopped.Step; step == 0 || step >= resumeSteps {
		return 0, fmt.Errorf("asked to stop after step %d of %d, training saved step %d", stopAfter, resumeSteps, step)
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(run); err != nil {
		return 0, err
	}
	return run.Stopped.Step, os.WriteFile(file, encoded.Bytes(), 0o600)
}

// resume finishes the run in file, and returns how many arrays it compared with the unbroken run's.
func (r resumeCase) resume(ctx context.Context, backend backends.Backend, file string) (int, error) {
	encoded, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	var run interrupted
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&run); err != nil {
		return 0, err
	}
	end, err := r.train(ctx, backend, fit.Options{From: &run.Stopped})
	if err != nil {
		return 0, err
	}
	return len(end.Weights) + len(end.State), errors.Join(sameBits("weight", end.Weights, run.Unbroken.Weights), sameBits("state", end.State, run.Unbroken.State))
}

func sameBits(what string, got, want map[string]dataset.Array) error {
	if len(got) != len(want) {
		return fmt.Errorf("the resumed run has %d arrays of %s, and the unbroken one %d", len(got), what, len(want))
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		a, b := got[name].Values, want[name].Values
		if !slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) }) {
			return fmt.Errorf("the %s %s ends %.1e from the unbroken run's, whose norm is %.1e", what, name, distance(a, b), norm(b))
		}
	}
	return nil
}
