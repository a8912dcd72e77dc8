package fit_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

func checkSameBits(t *testing.T, got, want fit.Checkpoint) {
	t.Helper()
	if got.Seconds = want.Seconds; !reflect.DeepEqual(got, want) {
		t.Errorf("the run ends at %+v, want the bits of the one that ends at %+v", got.History[len(got.History)-1], want.History[len(want.History)-1])
	}
}

// watched runs to the end, and lists the steps at which launches ended.
func watched(t *testing.T, trainer *fit.Trainer, validation dataset.Set, halts func(step, steps int) bool) (end fit.Checkpoint, seen []int) {
	t.Helper()
	end, err := trainer.Run(t.Context(), validation, fit.Options{Halts: halts, Watch: func(step, _ int, _ []fit.Point) error {
		seen = append(seen, step)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return end, seen
}

func never(int, int) bool { return false }

func TestManyStepsInALaunchGiveTheBitsOfSingleOnes(t *testing.T) {
	planes := xlatest.Task(16, 1, 6, 5)
	for name, c := range map[string]struct {
		model operators.Model
		phase fit.Phase
		train dataset.Set
	}{
		"dropout":         {pointwise(6, 0.2), fit.Phase{Batch: 6, Queries: 3}, trainSet},
		"Lion":            {pointwise(6, 0.2), fit.Phase{Optimizer: optim.Lion{}, Batch: 4}, trainSet},
		"SOAP":            {pointwise(6, 0.2), fit.Phase{Optimizer: optim.SOAP{Every: 7}, Batch: 4}, trainSet},
		"a Fourier model": {smallFNO, fit.Phase{Batch: 4}, planes},
		"a transformer":   {operators.Transformer{Width: 8, Layers: 1}, fit.Phase{Batch: 4}, trainSet},
	} {
		t.Run(name, func(t *testing.T) {
			c.phase.Steps = 200
			run := func(launch string, halts func(step, steps int) bool) (fit.Checkpoint, []int) {
				t.Setenv("OPLAB_LAUNCH", launch)
				return watched(t, startOn(t, xlatest.Backend(t), c.model, fit.Recipe{c.phase}, c.train), c.train.Head(2), halts)
			}
			want, every := run("4", func(int, int) bool { return true })
			got, some := run("4", never)
			if checkSameBits(t, got, want); len(every) != 201 || len(some) == 201 {
				t.Errorf("200 steps took %d and %d launches", len(every)-1, len(some)-1)
			}
			// A step with no loop round it is another program, which XLA may fuse and so round otherwise.
			unlooped, _ := run("1", never)
			end, plain := got.History[40], unlooped.History[40]
			checkFollows(t, []float64{end.Train, end.Validation}, []float64{plain.Train, plain.Validation}, 1e-6)
		})
	}
}

func TestALaunchEndsWhereTheHostIsNeeded(t *testing.T) {
	t.Setenv("OPLAB_LAUNCH", "8")
	with := func(optimizer optim.Optimizer) *fit.Trainer {
		return startOn(t, xlatest.Backend(t), pointwise(6, 0.2), fit.Recipe{{Optimizer: optimizer, Steps: 200, Batch: 4}}, trainSet)
	}
	unbroken, seen := watched(t, with(nil), validationSet, func(step, _ int) bool { return step == 77 })
	if !slices.Contains(seen, 77) || len(seen) == 201 || len(unbroken.History) != 41 {
		t.Errorf("Watch saw the steps %v, and the curve has %d points", seen, len(unbroken.History))
	}
	if _, seen := watched(t, with(nil), validationSet, nil); len(seen) != 201 {
		t.Errorf("without Halts, Watch was called %d times in 200 steps", len(seen))
	}
	calls := 0
	if watched(t, with(hosted(func(optim.Host) error { calls++; return nil })), validationSet, never); calls != 200 {
		t.Errorf("AfterUpdate was called %d times in 200 steps", calls)
	}
	stopped := runUntil(t, with(nil), nil, 33)
	checkSameBits(t, runUntil(t, with(nil), &stopped, -1), unbroken)
}

// climb adds 1 to each weight at each step.
type climb struct{}

func (climb) Update(step optim.Step) []*graph.Node {
	return []*graph.Node{graph.OnePlus(step.Weights[0])}
}

func TestDivergenceWithinALaunchIsCaughtAtItsStep(t *testing.T) {
	t.Setenv("OPLAB_LAUNCH", "16")
	// The weight is 0 at step 1, so 1/(w − 12) is infinite at step 13 alone.
	pole := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		return graph.Div(in.Field, graph.AddScalar(s.Weight("w", blocks.Filled(0)), -12))
	})
	network, trainer := start(t, pole, fit.Recipe{{Optimizer: climb{}, Steps: 4000}}, trainSet, 1)
	_, err := trainer.Run(t.Context(), validationSet, fit.Options{})
	checkError(t, err, "at step 13;")
	if done, _ := trainer.Progress(); !errors.Is(err, fit.ErrDiverged) || done != 12 || must(network.Weights())["w"].Values[0] != 12 {
		t.Errorf("%v left %d steps made, and the weight at %v", err, done, must(network.Weights())["w"].Values)
	}
}

func TestFourDevicesMakeManyStepsInALaunch(t *testing.T) {
	run := func(launch string, devices int) ([]float64, []int) {
		t.Setenv("OPLAB_LAUNCH", launch)
		end, seen := watched(t, startSplit(t, devices, pointwise(6, 0.2), fit.Recipe{{Steps: 160, Batch: 6}}, trainSet), validationSet, never)
		return []float64{end.History[40].Train, end.History[40].Validation}, seen
	}
	want, _ := run("1", 1)
	got, seen := run("4", 4)
	if checkFollows(t, got, want, 1e-4); len(seen) == 161 {
		t.Error("every launch made one step")
	}
}

func TestAFaultyLaunchSettingIsNamed(t *testing.T) {
	for _, text := range []string{"0", "many", "5000"} {
		t.Setenv("OPLAB_LAUNCH", text)
		_, err := fit.NewTrainer(must(fit.New(xlatest.Backend(t), scaled, trainSet, 1)), fit.Recipe{{Steps: 1}}, trainSet, 1)
		checkError(t, err, "OPLAB_LAUNCH is \""+text)
	}
}
