package kernelkit

import (
	"fmt"
	"html"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/display"
)

// Progress is a bar with the time left. Its methods are cheap and safe for
// concurrent use, and do nothing on a nil bar. Work that ends within a second
// shows nothing. Outside a notebook it goes to standard error: one redrawn line
// on a terminal, a line now and then in a log.
type Progress struct {
	stop, stopped chan struct{}
	once          sync.Once

	mu    sync.Mutex
	state progressState
}

type progressState struct {
	label, note string
	done, total int
	start       time.Time
	// The rate is measured from a report, which leaves out compiling and resumed steps. In long work,
	// next takes its place, so that an hour of sharing the machine does not skew the rest.
	from, next progressMark
}

type progressMark struct {
	at   time.Time
	done int
}

const (
	progressDelay  = time.Second
	redrawInterval = 250 * time.Millisecond
	logInterval    = 10 * time.Second
	// A rate is measured over at least so much time and so many steps, once there are that many.
	rateTime, rateSteps = 5 * time.Minute, 100
)

// NewProgress starts a bar for total steps, or for an unknown number if total is 0. Call Done when the work ends.
func NewProgress(label string, total int) *Progress {
	p := &Progress{stop: make(chan struct{}), stopped: make(chan struct{}), state: progressState{label: label, total: total, start: time.Now()}}
	go p.run()
	return p
}

// Add counts n more steps.
func (p *Progress) Add(n int) { p.change(func(s *progressState) { s.advance(time.Now(), s.done+n) }) }

// Set says how many steps are done.
func (p *Progress) Set(done int) { p.change(func(s *progressState) { s.advance(time.Now(), done) }) }

// Note sets a short text beside the bar, such as the latest loss.
func (p *Progress) Note(text string) { p.change(func(s *progressState) { s.note = text }) }

// Done ends the bar, leaving the count that it reached and the time taken. Further calls do nothing.
func (p *Progress) Done() {
	if p != nil && p.stop != nil {
		p.once.Do(func() { close(p.stop) })
		<-p.stopped
	}
}

func (p *Progress) change(edit func(*progressState)) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		edit(&p.state)
	}
}

func (s *progressState) advance(now time.Time, done int) {
	switch here := (progressMark{now, done}); {
	case s.from.at.IsZero() || done < s.done:
		s.from, s.next = here, here
	case done-s.next.done >= rateSteps && now.Sub(s.next.at) >= rateTime:
		s.from, s.next = s.next, here
	}
	s.done = done
}

func (p *Progress) run() {
	defer close(p.stopped)
	id, wait := display.NewID(), progressDelay
	for shown := 0; ; shown++ {
		ended := false
		select {
		case <-p.stop:
			if shown == 0 {
				return
			}
			ended = true
		case <-time.After(wait):
		}
		var s progressState
		p.change(func(current *progressState) { s = *current })
		s.show(id, ended)
		if ended {
			return
		}
		wait = redrawInterval
		if !InNotebook() && !display.Interactive() { // a day's log stays short
			wait = max(logInterval, time.Since(s.start)/10)
		}
	}
}

// stalledNote appears under a bar that is not redrawn for 5 s. A reloaded page gets no more of a running cell's output.
const stalledNote = `<style>.oplab-stalled{height:0;overflow:hidden;animation:oplab-stalled 0s 5s forwards}` +
	`@keyframes oplab-stalled{to{height:auto}}</style><div class="oplab-stalled" style="opacity:0.7">This bar no longer ` +
	`updates. After a reload the work goes on unseen: run the cell again, and its result follows when the work is done.</div>`

func (s progressState) show(id string, ended bool) {
	summary := s.summary(time.Now(), ended)
	line := display.OneLine(s.label + ": " + summary)
	switch {
	case InNotebook():
		page := s.html(summary)
		if !ended {
			page += stalledNote
		}
		display.Send(id, display.Output{Text: line, HTML: page})
	case !display.Interactive():
		display.Println(os.Stderr, line)
	case ended:
		display.SetStatus(id, "")
		display.Println(os.Stderr, line)
	case s.total > 0:
		const width = 16
		filled := int(width * s.fraction())
		display.SetStatus(id, s.label+" "+strings.Repeat("█", filled)+strings.Repeat("░", width-filled)+" "+summary)
	default:
		display.SetStatus(id, line)
	}
}

func (s progressState) fraction() float64 { return min(max(float64(s.done)/float64(s.total), 0), 1) }

func (s progressState) summary(now time.Time, ended bool) string {
	var parts []string
	if s.total > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d", s.done, s.total))
	} else if s.done > 0 {
		parts = append(parts, fmt.Sprint(s.done))
	}
	switch elapsed := clock(now.Sub(s.start)); {
	case ended && s.done < s.total:
		parts = append(parts, "ended after "+elapsed)
	case ended:
		parts = append(parts, "took "+elapsed)
	case s.done > s.from.done && s.done < s.total:
		left := float64(now.Sub(s.from.at)) * float64(s.total-s.done) / float64(s.done-s.from.done)
		parts = append(parts, clock(time.Duration(min(left, 1e18)))+" left")
	default:
		parts = append(parts, elapsed+" so far")
	}
	if s.note != "" {
		parts = append(parts, s.note)
	}
	return strings.Join(parts, " · ")
}

func (s progressState) html(summary string) string {
	bar := ""
	if s.total > 0 {
		bar = fmt.Sprintf(`<progress max="1" value="%.3f" style="width:16em;vertical-align:middle;accent-color:#0072b2"></progress>`, s.fraction())
	}
	return fmt.Sprintf(`<div class="oplab-progress %s" style="font-variant-numeric:tabular-nums">%s&ensp;%s&ensp;<span style="opacity:0.7">%s</span></div>`,
		display.Verbatim, html.EscapeString(s.label), bar, html.EscapeString(summary))
}
