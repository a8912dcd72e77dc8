package bench

import (
	"flag"
	"strings"
	"testing"
)

const clockedPeer = `
from harness import Outcome, allowed_seconds, serve_once

serve_once(lambda peer, settings, folder: Outcome(accuracy=allowed_seconds(), parameters=9, steps=3))
`

func TestAPeerIsToldOurTimeAndEqualTimesHaveNoSpeedUp(t *testing.T) {
	clocked := learning
	clocked.equalTime = true
	r, err := contest(t.Context(), testOptions(t), clocked, peerScript(t, clockedPeer))
	if err != nil {
		t.Fatal(err)
	}
	if r.PeerErrors["rival"] != r.Seconds || r.PeerParameters["rival"] != 9 || r.FastestPeer != "" || !strings.Contains(Text([]Result{r}), "3 steps") {
		t.Errorf("got %+v", r)
	}
}

var burgers = flag.Bool("burgers", false, "train on trajectories beside neuraloperator, which installs PyTorch")

func TestBurgersErrorIsSmallAndNoHigherThanAnyPeers(t *testing.T) {
	if !*burgers {
		t.Skip("needs -burgers")
	}
	r := runBuilt(t, "burgers")
	if !(*r.Error < 0.02) {
		t.Errorf("our error is %.4f, want under 0.02", *r.Error)
	}
	for peer := range burgersRecipes {
		if !(*r.Error <= r.PeerErrors[peer]) {
			t.Errorf("our error is above that of %s, or it has none", peer)
		}
		if size := float64(r.PeerParameters[peer]) / float64(r.Parameters); !(size >= 1 && size < 1.04) {
			t.Errorf("%s has %.3f times our parameters", peer, size)
		}
	}
}
