package plotting

import (
	"bytes"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"
)

func printed(t *testing.T, f Figure, format string) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, f, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestPrintHasItsWidthAndNoTitle(t *testing.T) {
	line := Lines{X: Axis{Label: "time t"}, Y: Axis{Label: "‖∇u‖_{α} ∈ ℝ"}, Series: []Series{{Label: "ε = 1", X: []float64{0, 1}, Y: []float64{1, 2}}}}
	for _, width := range []float64{0, 3.25, TwoColumns} {
		for _, f := range []Figure{line, Grid{Panels: slices.Repeat([]Figure{line}, 5)}} {
			size, err := png.DecodeConfig(bytes.NewReader(printed(t, Print{Figure: f, Width: width, Serif: true}, "png")))
			if want := 300 * map[bool]float64{true: OneColumn, false: width}[width == 0]; err != nil || math.Abs(float64(size.Width)-want) > 1 {
				t.Errorf("a %T at %g inches has %d pixels: %v", f, width, size.Width, err)
			}
		}
	}
	if pdf := printed(t, Print{Figure: line, Height: 2}, "pdf"); !bytes.Contains(pdf, []byte("/MediaBox [0 0 244.80 144.00]")) {
		t.Error("the PDF is not 3.4 × 2 inches")
	}
	plain, titled := printed(t, Print{Figure: line}, "svg"), line
	if titled.Title = "A title"; !bytes.Equal(plain, printed(t, Print{Figure: titled}, "svg")) {
		t.Error("the title is drawn")
	}
	if bytes.Equal(plain, printed(t, Print{Figure: line, Serif: true}, "svg")) {
		t.Error("Serif changes nothing")
	}
	if serif().glyphOf('∈') != sans().glyphOf('∈') || serif().glyphOf('α') == sans().glyphOf('α') {
		t.Error("the sans font must supply what the serif one lacks, and no more")
	}
}

func TestPrintRefusesWhatCannotBeRead(t *testing.T) {
	line := Lines{Series: []Series{{Y: []float64{1, 2}}}}
	for want, f := range map[string]Figure{
		"does not fit":  Print{Figure: Grid{Cols: 8, Panels: slices.Repeat([]Figure{line}, 8)}},
		"its height":    Print{Figure: Grid{Cols: 1, Panels: slices.Repeat([]Figure{line}, 8)}, Height: 1},
		"from 1 to 60":  Print{Figure: line, Width: 86},
		"figure is nil": Print{},
		"put the Grid":  Grid{Panels: []Figure{Print{Figure: line}}},
	} {
		if _, err := Preview(f, 96); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
