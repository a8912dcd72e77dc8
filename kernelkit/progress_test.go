package kernelkit

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/janpfeifer/gonb/gonbui/protocol"
)

func countTogether() {
	NewProgress("brief", 1).Done()
	p := NewProgress("solving", 8000)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 1000 {
				p.Add(1)
			}
		})
	}
	workers.Wait()
	time.Sleep(progressDelay + 500*time.Millisecond)
	p.Done()
	p.Done()
}

func TestProgressUpdatesOneDisplay(t *testing.T) {
	run := fakeKernel{}.run(t, countTogether)
	run.wantExit(t, 0, "")
	wantParts(t, run.all(protocol.MIMETextPlain), "solving: 8000/8000 · took")
	for _, d := range run.displays {
		if d.DisplayID == "" || d.DisplayID != run.displays[0].DisplayID {
			t.Errorf("a second display: %v", d)
		}
	}
}

func TestProgressInALog(t *testing.T) {
	run := fakeKernel{absent: true}.run(t, countTogether)
	wantParts(t, run.stderr, "solving: 8000/8000 · took")
	if run.stdout != "" || strings.ContainsAny(run.stderr, "\r\x1b") || strings.Contains(run.stderr, "brief") {
		t.Errorf("stdout %q, stderr %q", run.stdout, run.stderr)
	}
}

func TestTimeLeftIgnoresResumedSteps(t *testing.T) {
	start := time.Now()
	s := progressState{done: 600, total: 1000, start: start, from: progressMark{start.Add(time.Minute), 500}, note: "loss 0.1"}
	wantText(t, s.summary(start.Add(80*time.Second), false), "600/1000 · 1 min 20 s left · loss 0.1")
	wantText(t, s.summary(start.Add(2*time.Hour), true), "600/1000 · ended after 2 h 00 min · loss 0.1")
}

func TestTimeLeftFollowsTheRecentRate(t *testing.T) {
	now := time.Now()
	s := progressState{total: 3000, start: now}
	for done := range 2401 { // an hour at 3 s a step, and then 1 s
		now = now.Add(time.Duration(3-2*min(done/1200, 1)) * time.Second)
		s.advance(now, done)
	}
	wantText(t, s.summary(now, false), "2400/3000 · 10 min 00 s left")
}

func TestLiveDrawsOnlyWhenDue(t *testing.T) {
	run := fakeKernel{}.run(t, func() {
		var live Live
		slow := func() any {
			time.Sleep(300 * time.Millisecond) // earns a rest of ten seconds
			return line("first")
		}
		for range 100 {
			MustDo(live.Update(slow))
			time.Sleep(10 * time.Millisecond)
		}
		MustDo(live.Finish(func() any { return line("last") }))
	})
	run.wantExit(t, 0, "")
	wantText(t, run.all(protocol.MIMETextPlain), "[figure: first]\n[figure: last]\n")
	if first, last := run.displays[0], run.displays[1]; first.DisplayID == "" || first.DisplayID != last.DisplayID || last.Data[protocol.MIMEImagePNG] == nil {
		t.Error("the last frame should be a PNG that replaces the first")
	}
}
