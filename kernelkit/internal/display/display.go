// Package display carries finished output to a GoNB notebook or a terminal.
package display

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// Output is one thing to show, in every form that it has; a viewer takes the richest that it can.
type Output struct {
	Text     string // always set
	HTML     string
	Markdown string
	PNG      []byte
	DPI      int // of the PNG; it is shown at 96 pixels an inch
}

// InNotebook reports whether GoNB runs this program.
func InNotebook() bool { return gonbui.IsNotebook }

// Headless reports that no browser can be watching, as under nbconvert.
func Headless() bool { return !InNotebook() || os.Getenv(protocol.GONB_JUPYTER_KERNEL_ID_ENV) == "" }

// NewID names a display that can be replaced. A fixed name would show nothing when its cell is run again.
func NewID() string { return "oplab-" + gonbui.UniqueId() }

// Send shows o in the notebook, in place of what id last showed, or below the rest if id is empty.
func Send(id string, o Output) {
	data := &protocol.DisplayData{DisplayID: id, Data: map[protocol.MIMEType]any{protocol.MIMETextPlain: o.Text}}
	if o.HTML != "" {
		data.Data[protocol.MIMETextHTML] = o.HTML
	}
	if o.Markdown != "" {
		data.Data[protocol.MIMETextMarkdown] = o.Markdown
	}
	if o.PNG != nil {
		data.Data[protocol.MIMEImagePNG] = o.PNG
		// The pipe takes only types that gob knows: map[string]any would close it.
		data.Metadata = map[string]any{string(protocol.MIMEImagePNG): map[string]int{"width": o.width()}, "alt": o.Text}
	}
	deliver(func() { gonbui.SendData(data) })
}

const kernelPatience = 30 * time.Second

var kernelLost atomic.Bool

// deliver sends and waits for the kernel to take it: output still in the pipe at
// exit is lost. A kernel that has died never answers, and must not hang the program.
func deliver(send func()) {
	if kernelLost.Load() {
		return
	}
	taken := make(chan struct{})
	go func() {
		send()
		gonbui.Sync()
		close(taken)
	}()
	select {
	case <-taken:
	case <-time.After(kernelPatience):
		kernelLost.Store(true)
	}
}

func (o Output) width() int {
	config, _ := png.DecodeConfig(bytes.NewReader(o.PNG))
	return config.Width * 96 / o.DPI
}

// Inline returns o as HTML, to be part of a larger display. Markdown stays as its source.
func (o Output) Inline() string {
	switch {
	case o.HTML != "":
		return o.HTML
	case o.PNG != nil:
		return fmt.Sprintf(`<img class="oplab-figure" alt="%s" width="%d" style="display:block;max-width:100%%" src="data:image/png;base64,%s">`,
			html.EscapeString(o.Text), o.width(), base64.StdEncoding.EncodeToString(o.PNG))
	}
	return `<pre class="` + Verbatim + `">` + html.EscapeString(o.Text) + "</pre>"
}

// Verbatim are the classes that stop MathJax from reading the dollar signs of users' text.
const Verbatim = "tex2jax_ignore mathjax_ignore"

// Join stacks outputs into one, whose PNG is the first of theirs.
func Join(outputs []Output) Output {
	if len(outputs) == 1 {
		return outputs[0]
	}
	var joined Output
	var texts []string
	for _, o := range outputs {
		texts = append(texts, o.Text)
		joined.HTML += o.Inline()
		if joined.PNG == nil {
			joined.PNG, joined.DPI = o.PNG, o.DPI
		}
	}
	joined.Text = strings.Join(texts, "\n")
	return joined
}
