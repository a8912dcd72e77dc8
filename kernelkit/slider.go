package kernelkit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/display"
)

// Slider shows what Draw returns for the value that the reader picks. Pass it to [Show].
//
// All frames are drawn at once and stored in the output, so the slider outlives
// the cell and works in an HTML export. Fix the axes' Min and Max to hold them still.
type Slider struct {
	Label  string
	Values []float64 // the positions; see plotting.Linspace
	Start  float64   // the nearest value is shown first
	// Live draws each frame on demand, which allows many Values. The cell then
	// runs until Done or Stop is pressed. With no browser it shows one frame.
	Live bool
	// Draw returns anything that Show takes, an error included.
	Draw func(value float64) any
}

// Sliders is a [Slider] with several knobs. Unless Live, it stores a frame for every combination.
type Sliders struct {
	Knobs []Knob
	Live  bool
	Draw  func(values []float64) any // one value for each knob
}

// Knob is one of the controls of [Sliders].
type Knob struct {
	Label  string
	Values []float64
	Start  float64 // the nearest value is shown first
}

const (
	maxStoredFrames = 400
	maxLiveFrames   = 1 << 50 // a browser counts exactly to 2⁵³
	sharpFrames     = 12      // more than these are stored at 96 dpi, to keep the notebook small
	browserPatience = 10 * time.Second
)

func (s Slider) sliders() Sliders {
	several := Sliders{Knobs: []Knob{{s.Label, s.Values, s.Start}}, Live: s.Live}
	if s.Draw != nil {
		several.Draw = func(values []float64) any { return s.Draw(values[0]) }
	}
	return several
}

// positions numbers the combinations of the knobs' values, the last knob varying fastest.
type positions struct {
	knobs        []Knob
	count, start int
}

func (s Sliders) positions() (positions, error) {
	p := positions{knobs: s.Knobs, count: 1}
	if s.Draw == nil || len(s.Knobs) == 0 {
		return p, errors.New("a slider needs a Draw function and at least one knob")
	}
	for _, k := range s.Knobs {
		if len(k.Values) == 0 || slices.ContainsFunc(k.Values, math.IsNaN) {
			return p, fmt.Errorf("the slider %q needs Values, none of them NaN: try plotting.Linspace(0.1, 0.9, 9)", k.Label)
		}
		if p.count > maxLiveFrames/len(k.Values) {
			return p, errors.New("the sliders have more than 2^50 combinations: give them fewer Values")
		}
		nearest := 0
		for i, v := range k.Values {
			if math.Abs(v-k.Start) < math.Abs(k.Values[nearest]-k.Start) {
				nearest = i
			}
		}
		p.count, p.start = p.count*len(k.Values), p.start*len(k.Values)+nearest
	}
	if !s.Live && p.count > maxStoredFrames {
		return p, fmt.Errorf("the slider has %d frames, and at most %d can be stored: give it fewer Values, or set Live", p.count, maxStoredFrames)
	}
	return p, nil
}

func (p positions) indices(frame int) []int {
	indices := make([]int, len(p.knobs))
	for i, k := range slices.Backward(p.knobs) {
		indices[i], frame = frame%len(k.Values), frame/len(k.Values)
	}
	return indices
}

func (p positions) values(frame int) []float64 {
	var values []float64
	for i, index := range p.indices(frame) {
		values = append(values, p.knobs[i].Values[index])
	}
	return values
}

func (p positions) controls(frame int) []display.Control {
	var controls []display.Control
	for i, index := range p.indices(frame) {
		controls = append(controls, display.Control{Label: p.knobs[i].Label, Values: valueLabels(p.knobs[i].Values), Start: index})
	}
	return controls
}

func (s Sliders) frame(p positions, frame, dpi int) (display.Output, error) {
	out, err := renderAll(s.Draw(p.values(frame)), dpi)
	if err != nil {
		err = fmt.Errorf("at %s: %w", display.Caption(p.controls(frame)), err)
	}
	return out, err
}

func (s Sliders) show() error {
	p, err := s.positions()
	switch {
	case err != nil:
		return err
	case !InNotebook():
		display.Println(os.Stdout, display.Caption(p.controls(p.start)))
		return walk(s.Draw(p.values(p.start)), 0, printItem)
	case !s.Live:
		return s.showStored(p)
	case display.Headless():
		out, err := s.frame(p, p.start, screenDPI)
		if err == nil {
			display.Send("", display.Output{Text: display.Caption(p.controls(p.start)) + " (run the cell in JupyterLab to move this slider)"})
			display.Send("", out)
		}
		return err
	}
	return s.showLive(p)
}

func (s Sliders) showStored(p positions) (err error) {
	dpi := screenDPI
	if p.count > sharpFrames {
		dpi = 96
	}
	progress := NewProgress("Drawing frames", p.count)
	defer progress.Done()
	frames := make([]display.Output, p.count)
	for i := range frames {
		if stopRequested.Load() {
			return context.Canceled
		}
		if frames[i], err = s.frame(p, i, dpi); err != nil {
			return err
		}
		progress.Add(1)
	}
	progress.Done()
	display.Send("", display.Prerendered(p.controls(p.start), frames, p.start))
	return nil
}

func (s Sliders) showLive(p positions) error {
	ctx, shown := Context(), p.start
	out, err := s.frame(p, shown, screenDPI)
	if err != nil {
		return err
	}
	live := display.NewLiveSliders(p.controls(shown))
	defer func() { live.End(p.controls(shown), out) }()
	live.Show(shown, out)

	noBrowser := time.After(browserPatience)
	for latest := (display.Event{Frame: shown}); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-noBrowser:
			return nil
		case e := <-live.Events:
			noBrowser = nil
			if e.Frame == display.Finished {
				return nil
			}
			if e.Serial > latest.Serial && e.Frame >= 0 && e.Frame < p.count {
				latest = e
			}
		}
		if latest.Frame == shown || len(live.Events) > 0 { // skip moves that are already past
			continue
		}
		next, err := s.frame(p, latest.Frame, screenDPI)
		if err != nil {
			return err
		}
		shown, out = latest.Frame, next
		live.Show(shown, out)
	}
}
