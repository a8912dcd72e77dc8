package kernelkit

import (
	"sync"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/display"
)

// Live is a display that is redrawn in place, such as a loss curve during
// training. Its zero value is ready, and it is safe for concurrent use.
//
//	var live kernelkit.Live
//	for step := range steps {
//		…
//		kernelkit.MustDo(live.Update(curve)) // curve is a func() any
//	}
//	kernelkit.MustDo(live.Finish(curve))
type Live struct {
	mu  sync.Mutex
	id  string
	due time.Time
}

const (
	liveInterval = 500 * time.Millisecond
	liveRest     = 33 // times as long as a redraw took: drawing is then at most 3% of the time
)

// Update redraws if a redraw is due, and otherwise returns without calling draw,
// so it can be called at every step. Draw returns anything that [Show] takes.
// Outside a notebook nothing is ever due.
func (l *Live) Update(draw func() any) error {
	if !InNotebook() || !l.mu.TryLock() {
		return nil
	}
	defer l.mu.Unlock()
	if time.Now().Before(l.due) {
		return nil
	}
	return l.redraw(draw)
}

// Finish draws the last state, which the saved notebook keeps. Outside a notebook it acts as [Show].
func (l *Live) Finish(draw func() any) error {
	if !InNotebook() {
		return walk(draw(), 0, show)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.redraw(draw)
}

func (l *Live) redraw(draw func() any) error {
	start := time.Now()
	defer func() { l.due = time.Now().Add(max(liveInterval, liveRest*time.Since(start))) }()
	item := draw()
	if item == nil {
		return nil
	}
	out, err := renderAll(item, screenDPI)
	if err != nil {
		return err
	}
	if l.id == "" {
		l.id = display.NewID()
	}
	display.Send(l.id, out)
	return nil
}
