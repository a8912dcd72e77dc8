package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/plugintest"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// The variables by which a test steers its jobs.
const (
	sweepVariable = "SWEEP_TEST_NAME"
	marksVariable = "SWEEP_TEST_MARKS"
)

// TestMain is, in a job, a user's program that calls a sweep with parts of its own.
func TestMain(m *testing.M) {
	if name := os.Getenv(sweepVariable); name != "" {
		kernelkit.Must(sweeps(name).Run(context.Background()))
		return
	}
	kernelkit.MustDo(plugintest.Install())
	m.Run()
}

func tiny(schedule optim.Schedule, rate float64) experiment.Experiment {
	e := experiment.Named("helmholtz-7", experiment.Smoke)
	e.Model, e.Recipe = operators.FNO{Width: 4, Modes: 2, Blocks: 1, Activation: "gelu", Standardise: true}, fit.Recipe{{Schedule: schedule, Rate: rate, Steps: 12, Batch: 4}}
	return e
}

func sweeps(name string) lab.Sweep {
	s := lab.Sweep{Threads: 1, Jobs: 2}
	add := func(label string, e experiment.Experiment) {
		s.Variants = append(s.Variants, experiment.Variant{Label: label, Experiment: e})
	}
	switch name {
	case "pausing":
		add("pausing", tiny(pausing{[]int{2, 5, 8}}, 1e-2).WithPath())
		add("plain", tiny(nil, 1e-2))
		add("diverging", tiny(nil, 1e30))
		s.Planes = []lab.Plane{{}}
	case "failing":
		add("killed", tiny(killed{}, 1e-2))
		add("no data", tiny(nil, 1e-2).With("Problem", unsolvable{}))
		add("plain", tiny(nil, 1e-2))
	case "gpus":
		for i := range 2 {
			add(fmt.Sprint(i), tiny(nil, 1e-2).With("Problem", unsolvable{i}))
		}
		s.Jobs = 0
	}
	return s
}

// prepare gives the test a store, whose name a careless script would misread, and the named sweep.
func prepare(t *testing.T, name string) lab.Sweep {
	t.Setenv("OPLAB_STORE", filepath.Join(t.TempDir(), `it's a "store" $HOME %j é`))
	t.Setenv(sweepVariable, name)
	t.Setenv(marksVariable, "")
	return sweeps(name)
}

// pausing is a schedule that holds training still, once at each of some steps, until a signal comes.
type pausing struct{ Steps []int }

func (p pausing) At(step, steps int) (factor, momentum float64) {
	if marks := os.Getenv(marksVariable); marks != "" && slices.Contains(p.Steps, step) {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM, syscall.SIGUSR1)
		if os.Mkdir(filepath.Join(marks, fmt.Sprint(step)), 0o777) == nil {
			<-signals
			time.Sleep(500 * time.Millisecond) // for the job to hear it too
		}
	}
	return optim.OneCycle{}.At(step, steps)
}

// watchPauses switches the pauses on, and returns a function that waits for one.
func watchPauses(t *testing.T) (reached func(step int) bool) {
	marks := t.TempDir()
	t.Setenv(marksVariable, marks)
	return func(step int) bool {
		_, err := os.Stat(filepath.Join(marks, fmt.Sprint(step)))
		return err == nil
	}
}

// killed ends its job as running out of memory does.
type killed struct{}

func (killed) At(int, int) (factor, momentum float64) {
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

// unsolvable fails, and says where it was.
type unsolvable struct{ Number int }

func (unsolvable) Labels() experiment.Labels { return experiment.Labels{} }

func (unsolvable) Generate(context.Context, func(done, total int)) (dataset.Data, error) {
	return dataset.Data{}, errors.New("no solution on card " + os.Getenv("CUDA_VISIBLE_DEVICES") + ".")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Minute); !happened(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// contents gives the bytes of every tensor file of the finished entries, by entry and name.
// What a run saved before it diverged depends on when it was stopped.
func contents() map[string]string {
	files := map[string]string{}
	for _, listed := range must(must(store.Default()).List()) {
		if !listed.Entry.Finished() {
			continue
		}
		for name, file := range listed.Entry.Files {
			files[listed.ID+" "+name] = string(must(os.ReadFile(filepath.Join(listed.Entry.Dir, file.Path))))
		}
	}
	return files
}

// matchUnbroken checks the store against that of the pausing sweep when it runs here without a pause.
func matchUnbroken(t *testing.T) {
	t.Helper()
	got := contents()
	if unbroken == nil {
		must(prepare(t, "pausing").Run(t.Context()))
		unbroken = contents()
	}
	if !maps.Equal(got, unbroken) || len(got) < 20 {
		t.Errorf("the store differs from an unbroken local sweep's: it has %q, and that has %q", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(unbroken)))
	}
}

var unbroken map[string]string

// starts lists the steps at which a process took the run up.
func starts(id string) (steps []int) {
	var info struct {
		Provenance []struct {
			Step int `json:"from_step"`
		}
	}
	must(0, must(must(store.Default()).Find(id)).DecodeInfo(&info))
	for _, p := range info.Provenance {
		steps = append(steps, p.Step)
	}
	return steps
}
