package sweep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/store"
)

func TestShare(t *testing.T) {
	t.Setenv("OPLAB_THREADS", "")
	for _, c := range []struct{ cores, cards, runs, jobs, threads, wantJobs, wantThreads int }{
		{16, 0, 90, 0, 0, 16, 1}, {16, 0, 3, 0, 0, 3, 5}, {16, 0, 90, 2, 0, 2, 8}, {16, 0, 90, 0, 4, 4, 4},
		{16, 4, 90, 0, 0, 4, 4}, {16, 4, 90, 8, 0, 8, 2}, {2, 4, 90, 0, 0, 4, 1}, {2, 0, 90, 0, 8, 1, 8},
	} {
		s := Sweep{Jobs: c.jobs, Threads: c.threads, Tasks: slices.Repeat([]Task{{Stage: Run}}, c.runs)}
		if jobs, threads := s.share(c.cores, c.cards); jobs != c.wantJobs || threads != c.wantThreads {
			t.Errorf("%+v gives %d jobs of %d threads", c, jobs, threads)
		}
	}
}

func TestArraysFitSlurmAndWaitForWhatTheyNeed(t *testing.T) {
	var tasks []Task
	for i := range 1200 {
		tasks = append(tasks, Task{ID: fmt.Sprint(i), Stage: Data})
	}
	for _, needs := range [][]store.Key{{{ID: "0"}, {ID: "1199"}}, {{ID: "stored"}}, {{ID: "queued"}, {ID: "3"}}, nil} {
		tasks = append(tasks, Task{Stage: Run, Needs: needs})
	}
	s := Sweep{Lab: packsNothing{}, Slurm: &Slurm{Partition: "gpu", DataPartition: "cpu", GPUs: "1"}}
	b, err := s.newBatch(tasks, func(id string) string { return map[string]string{"queued": "77"}[id] })
	if err != nil || len(b.Arrays) != 5 {
		t.Fatalf("the arrays are %v: %v", b, err)
	}
	for i, wanted := range [][]string{{"=0-999\n", "=cpu\n"}, {"=0-199\n"}, {"afterany:101:data-2 ", "=gpu\n"}, {"=0-1\n"}, {"afterany:77:101 "}} {
		text := s.script(b, b.Arrays[i], map[string]string{"data-1": "101"}).String()
		if slices.ContainsFunc(wanted, func(want string) bool { return !strings.Contains(text, want) }) ||
			strings.Contains(text, "--gres=gpu:1") != (i > 1) || strings.Contains(text, "afterany") != (i == 2 || i == 4) {
			t.Errorf("array %d should have %q:\n%s", i, wanted, text)
		}
	}
}

type packsNothing struct{ Lab }

func (packsNothing) Pack(any) (json.RawMessage, Entrance, error) { return nil, AtStart, nil }

// A site's SBATCH_ variables outrank a script's lines, and only arguments outrank them.
func TestTheUsersOptionsOutrankTheSites(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\necho \"$* wait=$SBATCH_WAIT account=$SBATCH_ACCOUNT\" > \"$0.said\"; echo 7\n"
	if err := os.WriteFile(filepath.Join(dir, "sbatch"), []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"PATH": dir, "SBATCH_PARTITION": "site", "SBATCH_WAIT": "1", "SBATCH_ACCOUNT": "site"} {
		t.Setenv(name, value)
	}
	s := Sweep{Lab: packsNothing{}, Store: store.Store{Dir: dir}, Slurm: &Slurm{Partition: "mine", Memory: "2G", Time: time.Hour, Options: []string{"--mem=3G"}}}
	b, err := s.newBatch([]Task{{Stage: Run}}, func(string) string { return "" })
	if err = cmp.Or(err, os.MkdirAll(b.dir, 0o777), s.submit(b)); err != nil {
		t.Fatal(err)
	}
	said, _ := os.ReadFile(filepath.Join(dir, "sbatch.said"))
	if !regexp.MustCompile(`--partition=mine --mem=2G --time=1:00:00 .* --mem=3G .* wait= account=site`).Match(said) {
		t.Errorf("sbatch was given %s", said)
	}
}
