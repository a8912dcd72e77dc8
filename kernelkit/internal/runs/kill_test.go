package runs_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/plugintest"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

var kills = flag.Int("kills", 12, "how many times to kill training at a random moment")

const childStore = "RUNS_TEST_STORE"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// killable has dropout, snapshots, two phases and an optimizer with a step on the host.
func killable() spec.Experiment {
	e := catalogue.Named("smooth-1", spec.Smoke).WithNodes(9)
	e.Model = operators.SFNOEps2{Blocks: []int{1}, Widths: []int{4}, Modes: []int{2}, Standardise: true}
	e.Recipe, e.Snapshots = fit.Recipe{{Optimizer: optim.SOAP{}, Steps: 150, Batch: 4}, {Steps: 150, Batch: 4}}, 6
	return e
}

// signalling tells the parent when steps begin.
type signalling struct{ runs.Silent }

func (s signalling) Training(e spec.Experiment) (func(int, int, []fit.Point) error, func() error) {
	fmt.Println("training")
	return s.Silent.Training(e)
}

func TestMain(m *testing.M) {
	if dir := os.Getenv(childStore); dir != "" {
		// It saves so often that about half of the kills land in a save.
		must(runs.Lab{Store: store.Store{Dir: dir}, Reporter: signalling{}, SaveEvery: 3 * time.Millisecond}.Train(context.Background(), killable()))
		return
	}
	must(0, plugintest.Install())
	m.Run()
}

// bits is every file of a finished run, and its curve.
func bits(s store.Store) map[string]string {
	run := must(runs.Lab{Store: s, Reporter: runs.Silent{}}.Stored(killable()))
	entry := must(s.Find(run.ID))
	all := map[string]string{"curve": fmt.Sprint(run.History, run.TestError)}
	for name, file := range entry.Files {
		all[name] = string(must(os.ReadFile(filepath.Join(entry.Dir, file.Path))))
	}
	return all
}

// trainChild trains in a process of its own, and kills that after a delay. It gives the time from the first step to the end.
func trainChild(t *testing.T, s store.Store, delay time.Duration) (took time.Duration, killed bool) {
	child := exec.Command(os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), childStore+"="+s.Dir), os.Stderr
	output := must(child.StdoutPipe())
	must(0, child.Start())
	bufio.NewScanner(output).Scan()
	began := time.Now()
	defer time.AfterFunc(delay, func() { _ = child.Process.Kill() }).Stop()
	if err := child.Wait(); err != nil && child.ProcessState.Exited() {
		t.Fatalf("training failed after a kill: %v", err)
	}
	return time.Since(began), !child.ProcessState.Exited()
}

func TestKillsAtRandomMomentsEndWithTheSameBits(t *testing.T) {
	unbroken := store.Store{Dir: t.TempDir()}
	must(runs.Lab{Store: unbroken, Reporter: runs.Silent{}}.Train(t.Context(), killable()))
	want, random := bits(unbroken), rand.New(rand.NewPCG(1, 2))
	whole, _ := trainChild(t, store.Store{Dir: t.TempDir()}, time.Hour)
	resumes := map[int]bool{}
	for left := *kills; left > 0; {
		s := store.Store{Dir: t.TempDir()}
		for killed := true; killed; {
			delay := time.Duration(random.Int64N(int64(whole)))
			if left == 0 {
				delay = time.Hour
			}
			if _, killed = trainChild(t, s, delay); killed {
				left--
			}
		}
		if !maps.Equal(bits(s), want) {
			t.Fatalf("with %d kills to go, a run ended with other bits", left)
		}
		for _, p := range must(runs.Lab{Store: s}.Stored(killable())).Info.Provenance {
			resumes[p.FromStep] = true
		}
	}
	if t.Logf("%d kills; runs resumed from %d different steps", *kills, len(resumes)); len(resumes) < 2 {
		t.Error("no kill came after a periodic save")
	}
}

// listing looks at the store before the first step.
type listing struct {
	runs.Silent
	look func()
}

func (l listing) Training(e spec.Experiment) (func(int, int, []fit.Point) error, func() error) {
	l.look()
	return l.Silent.Training(e)
}

func TestARunIsListedFromItsStartUnlessItCannotStart(t *testing.T) {
	s, states := store.Store{Dir: t.TempDir()}, ""
	look := func() {
		for _, l := range must(s.List()) {
			if l.Kind == store.Run {
				states += l.Entry.Label + " " + string(l.Entry.State) + ". "
			}
		}
	}
	l := runs.Lab{Store: s, Reporter: listing{look: look}}
	if _, err := l.Train(t.Context(), killable().With("Model.Dropout", 2)); err == nil {
		t.Error("a dropout of 2 was taken")
	}
	must(l.Train(t.Context(), killable()))
	if states != "smooth-1 sfno-eps2 seed 0 partial. " {
		t.Errorf("before its first step the store listed %q", states)
	}
}
