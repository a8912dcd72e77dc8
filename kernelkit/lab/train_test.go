package lab_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// pointwise is a model that compiles quickly, with dropout so that the random state matters.
type pointwise struct{}

func (pointwise) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	h := blocks.GELU(blocks.Linear(s.In("in"), blocks.Join(in.Channels(), in.Coordinates()), 8))
	return blocks.Linear(s.In("out"), blocks.Dropout(s, h, 0.1), in.Outputs)
}

// watched is a schedule that lets a test act at a step.
type watched struct{}

var atStep = func(int) {}

func (watched) At(step, steps int) (factor, momentum float64) {
	atStep(step)
	return optim.OneCycle{}.At(step, steps)
}

func small(steps int) experiment.Experiment {
	e := experiment.Named("smooth-1", experiment.Smoke)
	e.Model, e.Snapshots = pointwise{}, 4
	e.Recipe = fit.Recipe{{Steps: steps, Batch: 8, Rate: 1e-2, Schedule: watched{}}}
	return e
}

func train(t *testing.T, e experiment.Experiment) *lab.Run {
	t.Helper()
	run, err := lab.Train(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func newStore(t *testing.T) store.Store {
	dir := t.TempDir()
	t.Setenv("OPLAB_STORE", dir)
	return store.Store{Dir: dir}
}

// countSteps counts the training steps of this process until the test ends.
func countSteps(t *testing.T) *int {
	var mu sync.Mutex
	count := new(int)
	atStep = func(int) { mu.Lock(); *count++; mu.Unlock() }
	t.Cleanup(func() { atStep = func(int) {} })
	return count
}

func TestARerunTrainsNothing(t *testing.T) {
	newStore(t)
	steps := countSteps(t)
	first := train(t, small(40))
	same := small(40)
	same.Name, same.Recipe[0].Optimizer, same.Recipe[0].Pieces = "renamed", optim.Adam{Beta1: 0.9}, 1
	if again := train(t, same); *steps != 40 || again.ID != first.ID || again.TestError != first.TestError {
		t.Errorf("%d steps in all, and runs %v and %v", *steps, first, again)
	}
	if other := train(t, small(40).WithSeed(1)); other.ID == first.ID || other.TestError == first.TestError {
		t.Errorf("another seed gave %v", other)
	}
	each, err := first.TestErrors()
	if err != nil || stat.Mean(each, nil) != first.TestError {
		t.Errorf("the samples' errors (%v) do not average to %g", err, first.TestError)
	}
}

func TestTwoAskersShareOneTraining(t *testing.T) {
	newStore(t)
	steps := countSteps(t)
	var runs [2]*lab.Run
	var faults [2]error
	var group sync.WaitGroup
	for i := range runs {
		group.Go(func() { runs[i], faults[i] = lab.Train(t.Context(), small(40)) })
	}
	group.Wait()
	if err := errors.Join(faults[:]...); err != nil || *steps != 40 || runs[0].TestError != runs[1].TestError {
		t.Errorf("%d steps in all, runs %v, error %v", *steps, runs, err)
	}
}

const childSteps = "OPLAB_TEST_CHILD_STEPS"

// trainAsChild trains as a cell does, and waits at step 25 for a signal.
func trainAsChild(steps string) {
	ctx := kernelkit.Context()
	atStep = func(step int) {
		if step == 25 {
			fmt.Println("waiting")
			<-ctx.Done()
		}
	}
	kernelkit.Must(lab.Train(ctx, small(kernelkit.Must(strconv.Atoi(steps)))))
}

func signalChild(t *testing.T, signal os.Signal) (stderr string) {
	child := exec.Command(os.Args[0])
	var messages strings.Builder
	child.Env, child.Stderr = append(os.Environ(), childSteps+"=40"), &messages
	output, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	if bufio.NewScanner(output).Scan() {
		err = child.Process.Signal(signal)
	}
	if exit := child.Wait(); err != nil || exit == nil {
		t.Fatalf("the stopped child ended with %v (%v): %s", exit, err, &messages)
	}
	return messages.String()
}

func TestAStoppedOrKilledRunEndsWithTheSameBits(t *testing.T) {
	everything := func(run *lab.Run) []any {
		all := []any{run.ID, run.TestError, run.History, kernelkit.Must(run.Weights())}
		for _, step := range run.SnapshotSteps() {
			all = append(all, kernelkit.Must(run.Snapshot(step)))
		}
		return all
	}
	newStore(t)
	unbroken := train(t, small(40))
	if got := unbroken.SnapshotSteps(); !slices.Equal(got, []int{0, 10, 20, 30, 40}) {
		t.Errorf("snapshots at %v", got)
	}
	for signal, left := range map[os.Signal]int{os.Interrupt: 14, syscall.SIGKILL: 40} {
		newStore(t)
		if message := signalChild(t, signal); signal == os.Interrupt && !strings.Contains(message, "saved at step 26") {
			t.Errorf("after Stop it said %q", message)
		}
		steps := countSteps(t)
		if resumed := train(t, small(40)); *steps != left || !reflect.DeepEqual(everything(resumed), everything(unbroken)) {
			t.Errorf("after %v: %d more steps gave %v, want %d and %v", signal, *steps, resumed, left, unbroken)
		}
	}
}

func TestDivergenceStoresNoFinishedRun(t *testing.T) {
	s := newStore(t)
	e := experiment.Named("smooth-1", experiment.Smoke).WithOptimizer("adam")
	e.Recipe[0].Rate, e.Recipe[0].Schedule = 1e6, optim.Constant{}
	if _, err := lab.Train(t.Context(), e); !errors.Is(err, fit.ErrDiverged) {
		t.Fatalf("got %v, want divergence", err)
	}
	for _, listed := range kernelkit.Must(s.List()) {
		if listed.Kind == store.Run && listed.Entry.Finished() {
			t.Errorf("run %s is finished", listed.ID)
		}
	}
}

func TestADamagedCheckpointIsNeverFreshWeights(t *testing.T) {
	s := newStore(t)
	signalChild(t, os.Interrupt)
	files, _ := filepath.Glob(filepath.Join(s.Dir, "run", "*", "weights.*"))
	if len(files) != 1 || os.Truncate(files[0], 100) != nil {
		t.Fatalf("the stopped run's weights are %v", files)
	}
	if _, err := lab.Train(t.Context(), small(40)); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v, want a damaged entry", err)
	}
}

func TestARunOpensByItsID(t *testing.T) {
	e := experiment.Named("smooth-1", experiment.Smoke)
	run := train(t, e)
	opened, err := lab.Open(run.ID[:8])
	if err != nil {
		t.Fatal(err)
	}
	test := kernelkit.Must(opened.Experiment.TestSet(t.Context()))
	each := kernelkit.Must(kernelkit.Must(opened.Network()).Errors(t.Context(), test))
	if got := stat.Mean(each, nil); got != run.TestError || opened.String() != run.String() {
		t.Errorf("%v reopens as %v, with error %g", run, opened, got)
	}
	if train(t, opened.Experiment).ID != run.ID {
		t.Error("the stored settings lead to another run")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	valid := experiment.Named("smooth-1", experiment.Smoke)
	narrow, empty := valid, valid
	narrow.Model, empty.Recipe = operators.Transformer{Width: 7}, nil
	for want, e := range map[string]experiment.Experiment{
		`no experiment "smooth-4"`: experiment.Smooth(4), `preset is "fast"`: experiment.Named("smooth-1", "fast"),
		`no model "cnn"`: valid.WithModel("cnn"), `no optimizer "sgd"`: valid.WithOptimizer("sgd"), "steps is -1": valid.WithSteps(-1),
		"multiple of 2": narrow, "no steps": empty, "would play no part": valid.WithModel("deeponet-2step").With("Recipe.Loss", "MeanSquare"), "no Problem": {},
	} {
		if _, err := lab.Train(t.Context(), e); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), ".go:") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
