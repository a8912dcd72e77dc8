package bench

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Each side makes a folder, which it could not do twice.
var learning = row{
	name: "test learning", peers: []string{"rival"},
	train: func(folder string, _ Command) (outcome, error) {
		return outcome{Accuracy: new(0.125), Finer: new(0.25), Parameters: 7}, os.Mkdir(filepath.Join(folder, "ours"), 0o755)
	},
}

const learningPeer = `
from harness import Outcome, serve_once

def train(peer, settings, folder):
    (folder / peer).mkdir()
    return Outcome(accuracy=0.5, finer=0.75, parameters=9)

serve_once(train)
`

func TestAWholeTrainingRunsOnceAndReportsBothErrors(t *testing.T) {
	r, err := contest(t.Context(), testOptions(t), learning, peerScript(t, learningPeer))
	if err != nil {
		t.Fatal(err)
	}
	text := Text([]Result{r})
	for _, want := range []string{"7 parameters  error 0.1250  on the finer grid 0.2500", "9 parameters  error 0.5000  on the finer grid 0.7500"} {
		if !strings.Contains(text, want) || r.Seconds <= 0 || r.PeerSeconds["rival"] <= 0 || r.PeakBytes < 1<<20 {
			t.Errorf("the report lacks %q, a time or the memory:\n%s", want, text)
		}
	}
}

// runBuilt builds oplab, and gives the first row of a kind.
func runBuilt(t *testing.T, kind string) Result {
	binary := filepath.Join(t.TempDir(), "oplab")
	if out, err := exec.Command("go", "build", "-o", binary, "github.com/oplab/oplab").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	results, err := Run(t.Context(), Options{Kind: kind, Worker: []string{binary, "bench-worker"}, Progress: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(Text(results))
	return results[0]
}

var darcy = flag.Bool("darcy", false, "train beside neuraloperator, which takes minutes and installs PyTorch")

func TestDarcyErrorsAreWithinFivePercentOfEveryPeer(t *testing.T) {
	if !*darcy {
		t.Skip("needs -darcy")
	}
	r := runBuilt(t, "darcy")
	for peer := range darcyRecipes {
		if !(*r.Error <= 1.05*r.PeerErrors[peer] && *r.FinerError <= 1.05*r.PeerFinerErrors[peer]) {
			t.Errorf("an error is over 5%% above that of %s", peer)
		}
		if size := float64(r.Parameters) / float64(r.PeerParameters[peer]); !(size > 0.98 && size <= 1) {
			t.Errorf("our model has %.3f times the parameters of %s", size, peer)
		}
	}
}
