package bench

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Each of these peers leaves a mark for each run.
const countingPeer = `
import os, time
from harness import Workload, serve, wanted_device

def build(peer, settings, folder):
    def run():
        time.sleep(settings.get(peer, 0))
        with open(os.path.join(os.environ["MARKS"], peer), "a") as marks:
            marks.write("x")
    if peer == "stuck":
        time.sleep(3600)
    return Workload(run, device="cuda" if peer == "astray" else wanted_device())

serve(build)
`

func countingRow(t *testing.T, peers ...string) (r row, marks string) {
	r, marks = napping, t.TempDir()
	r.peers = peers
	t.Setenv("MARKS", marks)
	return r, marks
}

func TestEverySideHasTheSameNumberOfTries(t *testing.T) {
	counted, marks := countingRow(t, "slow", "slower")
	o := testOptions(t)
	o.Rounds = 2
	r, err := contest(t.Context(), o, counted, peerScript(t, countingPeer))
	if err != nil {
		t.Fatal(err)
	}
	for _, peer := range counted.peers {
		if runs, _ := os.ReadFile(filepath.Join(marks, peer)); len(runs) != r.Tries+2 || r.Tries < 2 {
			t.Errorf("%s ran %d times: want a warm-up, a trial and %d tries", peer, len(runs), r.Tries)
		}
	}
}

func TestAPeerOnAnotherDeviceHasNoTime(t *testing.T) {
	counted, _ := countingRow(t, "slow", "astray")
	r, err := contest(t.Context(), testOptions(t), counted, peerScript(t, countingPeer))
	if _, timed := r.PeerSeconds["astray"]; err != nil || timed || !strings.Contains(r.PeerFailures["astray"], "runs on cuda, and oplab on cpu") {
		t.Errorf("got %+v and %v", r, err)
	}
	if r.Device != "cpu" || r.FastestPeer != "slow" || !strings.Contains(Text([]Result{r}), "on cpu: "+Processor()) {
		t.Errorf("the device or the processor is missing: %+v", r)
	}
}

func TestAPeerThatNeverWarmsUpLeavesOurTime(t *testing.T) {
	counted, _ := countingRow(t, "stuck")
	o := testOptions(t)
	o.Patience = time.Second
	r, err := contest(t.Context(), o, counted, peerScript(t, countingPeer))
	if err == nil || !strings.Contains(r.PeerFailures["stuck"], "did not warm up") || r.Seconds <= 0 {
		t.Errorf("got %+v and %v", r, err)
	}
}

// The first release answers like this: it names no device.
const olderOplab = `
import sys
print('{"accuracy": 0.5}', flush=True)
for line in sys.stdin:
    print('{"seconds": 1e-6, "cpu_seconds": 2e-6}', flush=True)
`

func TestAnotherBinaryIsASideButNoPeer(t *testing.T) {
	counted, _ := countingRow(t, "slow")
	o := testOptions(t)
	o.Beside = peerScript(t, olderOplab)
	r, err := contest(t.Context(), o, counted, peerScript(t, countingPeer))
	if err != nil {
		t.Fatal(err)
	}
	b := r.Beside
	if b.Seconds != 1e-6 || b.SpeedUp != 1e-6/r.Seconds || b.Memory != float64(r.PeakBytes)/float64(b.PeakBytes) || *b.Error != 0.5 || r.FastestPeer != "slow" {
		t.Errorf("got %+v beside %+v", r, b)
	}

	counted.peers, o.Beside = nil, peerScript(t, `raise SystemExit("no such row")`)
	if r, err = contest(t.Context(), o, counted, nil); err != nil || !strings.Contains(Text([]Result{r}), "no such row") || r.Beside.SpeedUp != 0 {
		t.Errorf("got %+v and %v, want our time and the other's message", r, err)
	}
}

func TestProcessorIsNamedWithItsVectors(t *testing.T) {
	for info, want := range map[string]string{
		"model\t\t: 85\nmodel name\t: Xeon 8173M\nflags\t\t: sse avx2 avx512f\n\nmodel name\t: other\n": "Xeon 8173M, AVX-512",
		"model name\t: EPYC 7B12\nvmx flags\t: avx512f\nflags\t\t: avx avx2\n":                          "EPYC 7B12, AVX2",
		"model name\t: Atom\nflags\t\t: sse\n":                                                          "Atom",
	} {
		if got := processorIn(info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryTwinBelongsToOneFramework(t *testing.T) {
	if both := slices.Concat(Twins("pytorch"), Twins("jax")); !slices.Equal(slices.Sorted(slices.Values(both)), slices.Sorted(slices.Values(twinPeers))) {
		t.Errorf("got %q of %q", both, twinPeers)
	}
}
