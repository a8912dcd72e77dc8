package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The test binary doubles as the worker process.
func TestMain(m *testing.M) {
	register(kind{name: "test", order: 1000, rows: []row{napping, broken}})
	register(kind{name: "test once", order: 1001, rows: []row{learning, feeding}})
	if len(os.Args) == 4 && os.Args[1] == "worker" {
		if err := Serve(context.Background(), os.Args[2], os.Args[3], nil, os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

var napping = row{
	name: "test nap", peers: []string{"slow", "slower", "faulty"}, oneThread: true,
	settings: map[string]float64{"slow": 0.01, "slower": 0.2},
	prepare: func(_ context.Context, folder string) error {
		return os.WriteFile(filepath.Join(folder, "error.txt"), []byte("0.25"), 0o600)
	},
	ours: func(context.Context, string) (workload, error) {
		return workload{
			run:      func() error { time.Sleep(time.Millisecond); return nil },
			accuracy: func() (float64, error) { return 0.125, nil },
		}, nil
	},
}

var broken = row{
	name: "test fault",
	ours: func(context.Context, string) (workload, error) { return workload{}, errors.New("no such grid") },
}

const nappingPeer = `
import os, time
from harness import Workload, serve

def build(peer, settings, folder):
    print("chatter from a library")
    assert os.environ["OMP_NUM_THREADS"] == "1" and "hugetlb" in os.environ["GLIBC_TUNABLES"]
    nap = settings[peer]
    return Workload(lambda: time.sleep(nap), lambda: float((folder / "error.txt").read_text()))

serve(build)
`

func testOptions(t *testing.T) Options {
	t.Setenv("OPLAB_HOME", t.TempDir())
	return Options{Kind: "test", Rounds: 1, Threads: 2, Worker: []string{os.Args[0], "worker"}, Progress: &strings.Builder{}}
}

// peerScript saves a script beside the harness, and returns the command line that runs it.
func peerScript(t *testing.T, text string) []string {
	interpreter, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("needs python3")
	}
	folder, err := unpackScripts()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	script := filepath.Join(folder, "peer.py")
	if err := os.WriteFile(script, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{interpreter, script}
}

func TestContestComparesWithTheFastestPeerThatWorks(t *testing.T) {
	script := peerScript(t, nappingPeer)
	r, err := contest(t.Context(), testOptions(t), napping, script)
	if err != nil {
		t.Fatal(err)
	}
	if r.Threads != 1 || r.Seconds < 1e-3 || r.PeerSeconds["slow"] < 0.01 || r.PeerSeconds["slower"] < 0.2 || r.PeakBytes < 1<<20 {
		t.Errorf("threads, times or memory are wrong: %+v", r)
	}
	if want := min(r.PeerSeconds["slow"], r.PeerSeconds["slower"]); r.SpeedUp != want/r.Seconds || r.PeerSeconds[r.FastestPeer] != want {
		t.Errorf("the speed-up is not against the fastest peer: %+v", r)
	}
	if *r.Error != 0.125 || r.PeerErrors["slow"] != 0.25 {
		t.Errorf("errors %v and %v, want 0.125 and 0.25", *r.Error, r.PeerErrors)
	}
	if text := Text([]Result{r}); !strings.Contains(text, "KeyError: 'faulty'") || !strings.Contains(text, "error 2.5e-01") {
		t.Errorf("the report lacks the failed peer's reason, or an error:\n%s", text)
	}

	hopeless := napping
	hopeless.peers = []string{"faulty"}
	if _, err := contest(t.Context(), testOptions(t), hopeless, script); err == nil {
		t.Error("a row whose every peer failed was reported as a result")
	}
}

func TestOurFailureKeepsTheFinishedRows(t *testing.T) {
	o := testOptions(t)
	o.Alone = true
	results, err := Run(t.Context(), o)
	if len(results) != 1 || results[0].Kind != "test" || err == nil || !strings.Contains(err.Error(), "no such grid") {
		t.Errorf("got %+v and %v, want one row and the worker's message", results, err)
	}
}

func TestChoosingRows(t *testing.T) {
	if names, err := Rows(Options{Rows: []string{"test na"}}); err != nil || !slices.Equal(names, []string{"test nap"}) {
		t.Errorf("got %q and %v", names, err)
	}
	for want, o := range map[string]Options{
		`unknown kind "fft"`:          {Kind: "fft"},
		"test nap\n  test fault":      {Kind: "test", Rows: []string{"nap", "doze"}},
		`["faulty" "slow" "slower"]`:  {Kind: "test", Peers: []string{"quick"}},
		"must be positive, or 0 for ": {Kind: "test", Rounds: -1},
	} {
		if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", o, err, want)
		}
	}
}

func TestRowsHaveUniqueNamesAndTheirScripts(t *testing.T) {
	seen := map[string]bool{}
	for _, k := range kinds {
		if _, err := scripts.ReadFile("peers/" + k.script); k.script != "" && err != nil {
			t.Error(err)
		}
		for _, r := range k.rows {
			if seen[r.name] {
				t.Errorf("two rows are named %q", r.name)
			}
			seen[r.name] = true
		}
	}
}
