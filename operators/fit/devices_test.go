package fit_test

import (
	"context"
	"math"
	"testing"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

func startOn(t *testing.T, backend backends.Backend, model operators.Model, recipe fit.Recipe, train dataset.Set) *fit.Trainer {
	t.Helper()
	trainer := must(fit.NewTrainer(must(fit.New(backend, model, train, 1)), recipe, train, 1))
	t.Cleanup(trainer.Close)
	return trainer
}

func startSplit(t *testing.T, devices int, model operators.Model, recipe fit.Recipe, train dataset.Set) *fit.Trainer {
	t.Helper()
	if xlatest.Backend(t).NumDevices() < devices && must(device.Open()).Threads == 0 {
		t.Skipf("there are not %d GPUs", devices)
	}
	trainer := startOn(t, must(device.OpenMany(devices)).Backend, model, recipe, train)
	if err := trainer.SetDevices(devices); err != nil {
		t.Fatal(err)
	}
	return trainer
}

func lossesOf(t *testing.T, trainer *fit.Trainer) (losses []float64) {
	t.Helper()
	for !trainer.Done() {
		loss, err := trainer.Step(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		losses = append(losses, loss)
	}
	return losses
}

func checkFollows(t *testing.T, got, want []float64, tolerance float64) {
	t.Helper()
	worst := 0.0
	for i := range want {
		if got[i] != want[i] {
			worst = max(worst, math.Abs(got[i]/want[i]-1))
		}
	}
	if t.Logf("the losses differ by %.1e", worst); len(got) != len(want) || !(worst <= tolerance) {
		t.Errorf("the losses are %v, want %v", got, want)
	}
}

// centred mixes the samples of a batch, so that one sample more or less changes every loss.
var centred = forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
	hidden := graph.Tanh(blocks.Linear(s.In("hidden"), in.Standard().Channels(), 6))
	return blocks.Linear(s.In("output"), graph.Sub(hidden, graph.ReduceAndKeep(hidden, graph.ReduceMean, 0)), in.Outputs)
})

var smallFNO = operators.FNO{Width: 4, Modes: 2, Blocks: 1}

func TestFourDevicesFollowOne(t *testing.T) {
	planes := xlatest.Task(16, 1, 6, 5)
	for name, c := range map[string]struct {
		model operators.Model
		phase fit.Phase
		train dataset.Set
	}{
		"a Fourier model":        {smallFNO, fit.Phase{Batch: 8}, planes},
		"a transformer":          {operators.Transformer{Width: 8, Layers: 1}, fit.Phase{Batch: 8}, trainSet},
		"stages":                 {operators.DeepONet{}, fit.Phase{Batch: 8}, trainSet},
		"dropout":                {pointwise(6, 0.3), fit.Phase{Batch: 8}, trainSet},
		"dropout, a batch of 7":  {pointwise(6, 0.3), fit.Phase{Batch: 7}, trainSet},
		"mixing, a batch of 5":   {centred, fit.Phase{Batch: 5}, trainSet},
		"mixing, in pieces":      {centred, fit.Phase{Batch: 12, Pieces: 2}, trainSet},
		"mixing, small pieces":   {centred, fit.Phase{Batch: 8, Pieces: 4}, trainSet},
		"pieces, random queries": {pointwise(6, 0.3), fit.Phase{Batch: 10, Pieces: 2, Queries: 3}, trainSet},
		"pieces that are joined": {smallFNO, fit.Phase{Batch: 8, Pieces: 8}, planes},
	} {
		t.Run(name, func(t *testing.T) {
			c.phase.Steps, c.phase.Rate = 20, 0.01
			recipe := fit.Recipe{c.phase}
			checkFollows(t, lossesOf(t, startSplit(t, 4, c.model, recipe, c.train)), lossesOf(t, startSplit(t, 1, c.model, recipe, c.train)), 1e-4)
		})
	}
}

func TestEveryOptimizerTrainsOnFourDevices(t *testing.T) {
	for name, optimizer := range map[string]optim.Optimizer{
		"AdamW": optim.AdamW{Decay: 0.1}, "Lion": optim.Lion{}, "SOAP": optim.SOAP{Every: 3}, "L-BFGS": optim.LBFGS{}, "one's own": descent{},
	} {
		t.Run(name, func(t *testing.T) {
			recipe := fit.Recipe{{Optimizer: optimizer, Rate: 0.03, Schedule: optim.Constant{}, Steps: 12, Batch: 16}}
			four, one := lossesOf(t, startSplit(t, 4, pointwise(3, 0), recipe, trainSet)), lossesOf(t, startSplit(t, 1, pointwise(3, 0), recipe, trainSet))
			if checkFollows(t, four, one, 1e-3); !(four[11] < four[0]) {
				t.Errorf("the loss went from %g to %g", four[0], four[11])
			}
		})
	}
}

// runUntil gives what a run saves when it is stopped at a step, or else its end.
func runUntil(t *testing.T, trainer *fit.Trainer, from *fit.Checkpoint, stop int) (saved fit.Checkpoint) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	end, err := trainer.Run(ctx, validationSet, fit.Options{
		From:  from,
		Save:  func(c fit.Checkpoint) error { saved = c; return nil },
		Halts: func(step, _ int) bool { return step == stop },
		Watch: func(step, _ int, _ []fit.Point) error {
			if step == stop {
				cancel()
			}
			return nil
		},
	})
	if err == nil && stop < 0 {
		return end
	} else if ctx.Err() == nil || saved.Step != stop {
		t.Fatalf("stopping at step %d saved step %d (%v)", stop, saved.Step, err)
	}
	return saved
}

func TestARunResumesOnAnotherNumberOfDevices(t *testing.T) {
	on := func(devices int) *fit.Trainer {
		return startSplit(t, devices, pointwise(6, 0.3), fit.Recipe{{Rate: 0.01, Steps: 20, Batch: 8}}, trainSet)
	}
	curve := func(c fit.Checkpoint) (errors []float64) {
		for _, point := range c.History {
			errors = append(errors, point.Train, point.Validation)
		}
		return errors
	}
	first := runUntil(t, on(4), nil, 5)
	second := runUntil(t, on(1), &first, 11)
	checkFollows(t, curve(runUntil(t, on(3), &second, -1)), curve(runUntil(t, on(1), nil, -1)), 1e-4)
	checkSameBits(t, runUntil(t, on(4), &first, -1), runUntil(t, on(4), nil, -1))
}

func TestTooManyDevicesAreRefused(t *testing.T) {
	startSplit(t, 4, scaled, fit.Recipe{{Steps: 1}}, trainSet)
	four := must(device.OpenMany(4)).Backend
	for _, c := range []struct {
		model   operators.Model
		phase   fit.Phase
		devices int
		want    string
	}{
		{scaled, fit.Phase{}, 100, "cannot use 100 devices: the backend has"},
		{scaled, fit.Phase{}, 0, "cannot use 0 devices"},
		{scaled, fit.Phase{Batch: 3}, 4, "a batch of 3 cannot be split over 4 devices"},
	} {
		c.phase.Steps = 1
		checkError(t, startOn(t, four, c.model, fit.Recipe{{Steps: 1}, c.phase}, trainSet).SetDevices(c.devices), c.want)
	}
}
