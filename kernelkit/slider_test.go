package kernelkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/oplab/oplab/plotting"
)

func twoKnobs(live bool) Sliders {
	return Sliders{
		Knobs: []Knob{{Label: "α", Values: []float64{0.1, 0.2}}, {Label: "σ", Values: []float64{1, 2, 3}, Start: 2.2}},
		Live:  live,
		Draw:  func(v []float64) any { return line(fmt.Sprint(v)) },
	}
}

func TestStoredSliderCarriesEveryFrame(t *testing.T) {
	run := fakeKernel{}.run(t, func() { Show(twoKnobs(false)) })
	run.wantExit(t, 0, "")
	bundle := run.displays[len(run.displays)-1].Data
	page := bundle[protocol.MIMETextHTML].(string)
	wantParts(t, page, "oplab-slider-prerendered", `data-frame="1"><img class="oplab-figure" alt="[figure: [0.1 2]]"`, "data-lm-suppress-shortcuts")
	if strings.Count(page, "<img") != 1 || bundle[protocol.MIMEImagePNG] == nil {
		t.Error("a viewer without scripts should get exactly one frame")
	}
	var frames []string
	if err := json.Unmarshal([]byte(html.UnescapeString(regexp.MustCompile(`data-frames="([^"]*)"`).FindStringSubmatch(page)[1])), &frames); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"[0.1 1]", "", "[0.1 3]", "[0.2 1]", "[0.2 2]", "[0.2 3]"} {
		wantParts(t, frames[i], want)
	}
}

func TestLiveSliderIsStaticWithNoBrowser(t *testing.T) {
	run := fakeKernel{}.run(t, func() { Show(twoKnobs(true)) })
	run.wantExit(t, 0, "")
	wantParts(t, run.all(protocol.MIMETextPlain), "α = 0.1, σ = 2", "[figure: [0.1 2]]")
	wantText(t, run.all(protocol.MIMETextHTML), "")
}

func TestLiveSliderFollowsTheBrowser(t *testing.T) {
	address := ""
	browser := func(d protocol.DisplayData, send func(address, value string), _ *os.Process) {
		switch page := fmt.Sprint(d.Data[protocol.MIMETextHTML]); {
		case strings.Contains(page, "oplab-slider-live"):
			address = d.DisplayID
			for _, message := range []string{"0 -1", "nonsense", "3 99", "2 5"} {
				send(address, message)
			}
		case strings.Contains(page, `data-frame="5"`):
			send(address, "1 0") // overtaken on its way
			send(address, "0 -2")
		}
	}
	run := fakeKernel{env: []string{"GONB_JUPYTER_KERNEL_ID=k"}, onDisplay: browser}.run(t, func() { Show(twoKnobs(true), "after") })
	run.wantExit(t, 0, "")
	wantText(t, run.all(protocol.MIMETextPlain), "α = 0.1, σ = 2\n[figure: [0.1 2]]\n[figure: [0.2 3]]\nα = 0.2, σ = 3\n[figure: [0.2 3]]\nafter\n")
}

func TestSliderErrorNamesTheValue(t *testing.T) {
	fakeKernel{}.run(t, func() {
		Show(Slider{Label: "α", Values: []float64{1.5}, Draw: func(float64) any { return errors.New("too large") }})
	}).wantExit(t, 1, "Error: at α = 1.5: too large\n")
}

func TestSliderMistakes(t *testing.T) {
	draw := func(float64) any { return nil }
	for want, s := range map[string]Slider{
		"needs a Draw":   {Values: []float64{1}},
		"needs Values":   {Draw: draw},
		"has 401 frames": {Draw: draw, Values: make([]float64, 401)},
	} {
		wantParts(t, fmt.Sprint(s.sliders().show()), want)
	}
}

func TestSliderLabelsTellValuesApart(t *testing.T) {
	wantText(t, fmt.Sprint(valueLabels(plotting.Linspace(0.1, 0.4, 4)), valueLabels([]float64{1.0001, 1.0002}), valueLabels(plotting.Linspace(-0.3, 0.1, 5))),
		"[0.1 0.2 0.3 0.4] [1.0001 1.0002] [-0.3 -0.2 -0.1 0 0.1]")
}
