package jobs_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
	"github.com/oplab/oplab/kernelkit/lab"
)

func TestAStoppedSweepGoesOn(t *testing.T) {
	s, reached := prepare(t, "pausing"), watchPauses(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error)
	go func() { _, err := s.Run(ctx); ended <- err }()
	eventually(t, "the pause", func() bool { return reached(2) })
	if run := must(s.Status()).Tasks[3]; run.State != sweep.Running {
		t.Errorf("another caller sees the paused run as %+v", run)
	}
	if stop(); !errors.Is(<-ended, context.Canceled) {
		t.Fatal("the sweep did not report that it was stopped")
	}
	if run := must(s.Status()).Tasks[3]; run.State != sweep.Missing || run.Detail != "saved at step 3 of 12" {
		t.Errorf("the stopped run is %+v", run)
	}
	t.Setenv(marksVariable, "")
	if got := starts(must(s.Run(t.Context())).Results[0].Run); !slices.Equal(got, []int{0, 3}) {
		t.Errorf("the run was taken up at steps %v", got)
	}
	matchUnbroken(t)
}

func TestFailuresLoseNothingElse(t *testing.T) {
	s := prepare(t, "failing")
	c := must(s.Run(t.Context()))
	for i, want := range []string{"signal: killed", "its data failed: no solution"} {
		if !strings.Contains(c.Results[i].Failure, want) {
			t.Errorf("%s failed with %q, want %q", c.Results[i].Label, c.Results[i].Failure, want)
		}
	}
	if table := must(s.Status()).Table().String(); math.IsNaN(c.Mean("plain")) || !strings.Contains(table, "4 of 7 tasks done, 3 failed") {
		t.Errorf("the sound run's error is %v, and the status\n%s", c.Mean("plain"), table)
	}

	// A repeat tries the failures and no more, and an imported run needs no data.
	var jobs []string
	for _, cost := range must(lab.Sweep{Variants: s.Variants[1:]}.DryRun(t.Context())).Costs {
		jobs = append(jobs, cost.Label)
	}
	if !slices.Equal(jobs, []string{"helmholtz-7", "no data on helmholtz-7"}) {
		t.Errorf("a repeat would start %q", jobs)
	}
	dir := t.TempDir()
	must(s.Export(t.Context(), dir))
	plain := lab.Sweep{Variants: prepare(t, "failing").Variants[2:]}
	if _, _, err := must(store.Default()).Import(t.Context(), filepath.Join(dir, "run-"+c.Results[2].Run)); err != nil {
		t.Fatal(err)
	}
	if again := must(plain.Run(t.Context())); again.Mean("plain") != c.Mean("plain") || len(must(must(store.Default()).List())) != 1 {
		t.Errorf("after an import the sweep gave %+v, or made more", again.Results)
	}
}

func TestEachJobHasItsOwnGPU(t *testing.T) {
	s := prepare(t, "gpus")
	t.Setenv("OPLAB_PLUGIN", "a-cuda-plugin-that-is-never-opened.so")
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	if _, err := s.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "no GPU is in sight") {
		t.Errorf("with no card the error is %v", err)
	}
	t.Setenv("CUDA_VISIBLE_DEVICES", "3,5")
	if _, err := s.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "on card 3.") || !strings.Contains(err.Error(), "on card 5.") {
		t.Errorf("the jobs said %v", err)
	}
	s.Devices = 2
	t.Setenv("CUDA_VISIBLE_DEVICES", "3,5,0,1,7")
	if _, err := s.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "on card 3,5.") || !strings.Contains(err.Error(), "on card 0,1.") {
		t.Errorf("with two devices each the jobs said %v", err)
	}
}

func TestDataInMemoryAreSweptAndNothingIsLeft(t *testing.T) {
	prepare(t, "none")
	e := experiment.FromData(must(tiny(nil, 1).Problem.Generate(t.Context(), nil)))
	e.Model, e.Recipe = tiny(nil, 1e-2).Model, tiny(nil, 1e-2).Recipe
	if c := must(lab.Sweep{Variants: e.Vary(nil), Threads: 1}.Run(t.Context())); c.Results[0].Steps != 12 {
		t.Errorf("the result is %+v", c.Results)
	}
	if left := must(os.ReadDir(filepath.Join(os.Getenv("OPLAB_STORE"), "sweeps"))); len(left) > 0 {
		t.Errorf("a sweep that succeeded left %v", left)
	}
}

func TestFaultsAreFoundBeforeAnythingStarts(t *testing.T) {
	prepare(t, "none")
	plain := tiny(nil, 1).Vary(nil)
	for want, s := range map[string]lab.Sweep{
		"no Variants":           {},
		"two variants":          {Variants: append(tiny(nil, 2).Vary(nil), plain...)},
		"-1 seeds":              {Variants: plain, Seeds: -1},
		"-2 jobs":               {Variants: plain, Jobs: -2},
		"keeps snapshots":       {Variants: plain, Planes: []lab.Plane{{}}},
		"2 Points":              {Variants: tiny(nil, 1).WithPath().Vary(nil), Planes: []lab.Plane{{Points: 2}}},
		"partition is":          {Variants: plain, Slurm: &lab.Slurm{Partition: "gpu\necho"}},
		"a run uses one GPU":    {Variants: plain, Slurm: &lab.Slurm{GPUs: "4"}},
		"a minute or more":      {Variants: plain, Slurm: &lab.Slurm{Time: 60}},
		"long form":             {Variants: plain, Slurm: &lab.Slurm{Options: []string{"-A", "me"}}},
		"--array cannot be giv": {Variants: plain, Slurm: &lab.Slurm{Options: []string{"--array=1"}}},
	} {
		if _, err := s.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := os.Stat(os.Getenv("OPLAB_STORE")); err == nil {
		t.Error("a faulty sweep wrote to the store")
	}
}
