package display

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"

	"github.com/janpfeifer/gonb/gonbui/comms"
)

// Control is one labelled slider over a list of values.
type Control struct {
	Label  string
	Values []string
	Start  int // index of the value shown first
}

// Scripts are inline handlers, because those alone still run after a reload and in an HTML export.
const (
	readControls = `const root = this.closest('.oplab-slider'), inputs = [...root.querySelectorAll('.oplab-slider-input')];` +
		`const text = JSON.parse(this.dataset.values)[this.value];` +
		`this.nextElementSibling.textContent = text; this.setAttribute('aria-valuetext', text);` +
		`const index = inputs.reduce((k, e) => k * (+e.max + 1) + +e.value, 0);`
	// The first frame is only in the page, and is remembered before it is replaced.
	showFrame = `const frame = root.querySelector('.oplab-slider-frame');` +
		`if (!root.frames) { root.frames = JSON.parse(root.dataset.frames); root.frames[frame.dataset.frame] = frame.innerHTML; }` +
		`frame.style.minHeight = frame.offsetHeight + 'px'; frame.innerHTML = root.frames[index]; frame.dataset.frame = index;`
	sendFrame = `root.sent = (root.sent || 0) + 1; gonb_comm.send(root.id, root.sent + ' ' + index);`
)

func attribute(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // lists of strings always encode
	return html.EscapeString(strings.TrimSpace(out.String()))
}

// controlsHTML disables the sliders if there is no script for them to run.
func controlsHTML(controls []Control, script string) string {
	state := "disabled"
	if script != "" {
		state = `oninput="` + html.EscapeString(readControls+script) + `"`
	}
	var out strings.Builder
	for _, c := range controls {
		// JupyterLab would take the arrow keys to move between cells.
		fmt.Fprintf(&out, `<label class="%s" style="display:inline-flex;align-items:center;gap:0.7em;margin:0.3em 1em 0.3em 0.7em">`+
			`<span class="oplab-slider-label">%s</span>`+
			`<input class="oplab-slider-input" type="range" min="0" max="%d" value="%d" data-values="%s" autocomplete="off" `+
			`style="width:16em;accent-color:#0072b2" data-lm-suppress-shortcuts="true" onkeydown="event.stopPropagation()" %s>`+
			`<span class="oplab-slider-value" style="min-width:3.5em;font-variant-numeric:tabular-nums">%s</span></label>`,
			Verbatim, html.EscapeString(c.Label), len(c.Values)-1, c.Start, attribute(c.Values), state, html.EscapeString(c.Values[c.Start]))
	}
	return out.String()
}

func frameHTML(index int, frame Output) string {
	return fmt.Sprintf(`<div class="oplab-slider-frame" data-frame="%d">%s</div>`, index, frame.Inline())
}

// Caption names the controls' values at their Start.
func Caption(controls []Control) string {
	var parts []string
	for _, c := range controls {
		parts = append(parts, c.Label+" = "+c.Values[c.Start])
	}
	return strings.Join(parts, ", ")
}

// Prerendered returns sliders that carry all their frames, the last control
// varying fastest. The hidden frames lie in an attribute, so a viewer that
// strips scripts and styles still shows just one.
func Prerendered(controls []Control, frames []Output, start int) Output {
	hidden := make([]string, len(frames))
	for i, frame := range frames {
		if i != start {
			hidden[i] = frame.Inline()
		}
	}
	first := frames[start]
	return Output{
		HTML: fmt.Sprintf(`<div class="oplab-slider oplab-slider-prerendered" data-frames="%s">%s%s</div>`,
			attribute(hidden), controlsHTML(controls, showFrame), frameHTML(start, first)),
		Text: Caption(controls) + "\n" + first.Text, PNG: first.PNG, DPI: first.DPI,
	}
}

// Event is a message from a live slider.
type Event struct {
	Serial int // rises with each message; they may arrive out of order
	Frame  int // the chosen frame, or Ready or Finished
}

// The events that choose no frame.
const (
	Ready    = -1
	Finished = -2
)

// LiveSliders are sliders whose moves reach the running program.
type LiveSliders struct {
	Events      <-chan Event
	id, frameID string
}

// NewLiveSliders shows the controls. A browser that can reach the program then sends Ready.
func NewLiveSliders(controls []Control) *LiveSliders {
	events := make(chan Event, 64)
	s := &LiveSliders{Events: events, id: NewID(), frameID: NewID()}
	// Never unsubscribed: GoNB's dispatcher locks up on a message for an unknown address.
	deliver(func() {
		comms.Subscribe(s.id, func(_, message string) {
			var e Event
			if _, err := fmt.Sscan(message, &e.Serial, &e.Frame); err == nil {
				events <- e
			}
		})
	})
	Send(s.id, Output{Text: Caption(controls), HTML: fmt.Sprintf(`<div class="oplab-slider oplab-slider-live" id="%[1]s">%[2]s`+
		`<button class="oplab-slider-done" title="End the slider and let the cell go on" onclick="gonb_comm.send('%[1]s', '0 %[3]d')">Done</button>`+
		`<script>globalThis.gonb_comm?.send('%[1]s', '0 %[4]d')</script></div>`, s.id, controlsHTML(controls, sendFrame), Finished, Ready)})
	return s
}

// Show replaces the frame under the controls.
func (s *LiveSliders) Show(index int, frame Output) {
	Send(s.frameID, Output{Text: frame.Text, HTML: frameHTML(index, frame)})
}

// End disables the controls, and leaves the last frame as an ordinary output.
func (s *LiveSliders) End(controls []Control, frame Output) {
	Send(s.id, Output{Text: Caption(controls), HTML: `<div class="oplab-slider oplab-slider-ended">` +
		controlsHTML(controls, "") + `<span style="opacity:0.65">Run the cell to move it again.</span></div>`})
	Send(s.frameID, frame)
}
