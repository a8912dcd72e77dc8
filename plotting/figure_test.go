package plotting_test

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg/draw"
	"pgregory.net/rapid"

	"github.com/oplab/oplab/plotting"
)

func picture(t *testing.T, f plotting.Figure) image.Image {
	t.Helper()
	data, err := plotting.Preview(f, 96)
	if err != nil {
		t.Fatal(err)
	}
	return decode(t, data)
}

// extent returns the bounds of the pixels of exactly this colour.
func extent(img image.Image, c plotting.Color) (r image.Rectangle) {
	var want [3]uint32
	_, _ = fmt.Sscanf(string(c), "#%02x%02x%02x", &want[0], &want[1], &want[2])
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if red, green, blue, _ := img.At(x, y).RGBA(); [3]uint32{red >> 8, green >> 8, blue >> 8} == want {
				r = r.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return r
}

func near(a, b int) bool { return a-b <= 2 && b-a <= 2 }

func TestHeatmapPutsValuesAtTheirCoordinates(t *testing.T) {
	m := plotting.Heatmap{Z: [][]float64{{0, 1}, {2, 2}, {2, 2}}, Xs: []float64{0, 4}, Ys: []float64{0, 1, 4}, Equal: true, Color: plotting.ColorScale{Hide: true}}
	for _, down := range []bool{false, true} {
		m.Y.Reverse = down
		img := picture(t, m)
		low, middle, high := extent(img, plotting.Viridis.At(0)), extent(img, plotting.Viridis.At(0.5)), extent(img, plotting.Viridis.At(1))
		whole := low.Union(high)
		// Row 0 reaches halfway to the next node: 0.5 of 4.
		if !near(whole.Dx(), whole.Dy()) || !near(low.Dy(), whole.Dy()/8) || !near(low.Dx(), whole.Dx()/2) {
			t.Errorf("Reverse %v: the first cell is %v of %v", down, low, whole)
		}
		if (low.Min.Y < high.Min.Y) != down || middle.Min.X < low.Max.X {
			t.Errorf("Reverse %v: cells at %v, %v and %v", down, low, middle, high)
		}
	}
}

func TestColorScales(t *testing.T) {
	row := func(scale plotting.ColorScale, values ...float64) plotting.Figure {
		scale.Hide = true
		return plotting.Heatmap{Z: [][]float64{values}, Color: scale}
	}
	for name, c := range map[string]struct {
		figure          plotting.Figure
		present, absent plotting.Color
	}{
		"symmetric": {row(plotting.ColorScale{Symmetric: true}, -1, 0, 5), plotting.BlueRed.At(0.4), plotting.BlueRed.At(0)},
		"fixed":     {row(plotting.ColorScale{Max: 10}, 3, 99), plotting.Viridis.At(0.3), plotting.Viridis.At(0)},
		"log":       {row(plotting.ColorScale{Log: true}, 0, 1, 10, 100), plotting.Viridis.At(0.5), plotting.Viridis.At(0.1)},
		"shared":    {plotting.Grid{ShareColor: true, Panels: []plotting.Figure{row(plotting.ColorScale{}, 0, 3), row(plotting.ColorScale{}, 5, 10)}}, plotting.Viridis.At(0.3), plotting.Viridis.At(0.1)},
	} {
		if img := picture(t, c.figure); extent(img, c.present).Empty() || !extent(img, c.absent).Empty() {
			t.Errorf("%s: want %s and not %s", name, c.present, c.absent)
		}
	}
}

func TestLogAxisSpacesDecadesEvenly(t *testing.T) {
	f := plotting.Lines{Y: plotting.Axis{Log: true}}
	for i, y := range []float64{1e-4, 1e-3, 1e-1} {
		f.Series = append(f.Series, plotting.Series{Y: []float64{y, y}, Width: 3, Color: plotting.Palette(i)})
	}
	img := picture(t, f)
	top := func(i int) int { return extent(img, plotting.Palette(i)).Min.Y }
	if one, two := top(0)-top(1), top(1)-top(2); one < 20 || !near(2*one, two) {
		t.Errorf("one decade is %d pixels and two are %d", one, two)
	}
}

func TestSpikeSurvivesAmongManyPoints(t *testing.T) {
	y := make([]float64, 200_000)
	y[77_777] = 1
	img := picture(t, plotting.Lines{Series: []plotting.Series{{Y: y, Width: 3}}})
	if got := extent(img, plotting.Blue); got.Dy() < img.Bounds().Dy()*2/3 {
		t.Errorf("the curve covers %v of %v", got, img.Bounds())
	}
}

func TestLegendIsAboveTheData(t *testing.T) {
	everywhere := plotting.Series{Low: []float64{-9, -9}, High: []float64{9, 9}, Color: "#000000"}
	img := picture(t, plotting.Lines{Y: plotting.Axis{Min: -1, Max: 1}, Series: []plotting.Series{everywhere, {Label: "key", Color: plotting.Red, Width: 4}}})
	if key, data := extent(img, plotting.Red), extent(img, "#cccccc"); key.Empty() || data.Dy() < 100 || key.Max.Y > data.Max.Y-img.Bounds().Dy()/2 {
		t.Errorf("the legend is at %v and the data at %v", key, data)
	}
}

func TestBarsAreInProportion(t *testing.T) {
	img := picture(t, plotting.Bars{Categories: []string{"a"}, Groups: []plotting.Group{{Values: []float64{3}}, {Values: []float64{-1}}}})
	if up, down := extent(img, plotting.Blue), extent(img, plotting.Red); !near(up.Dy()/3, down.Dy()) || !near(up.Max.Y, down.Min.Y) {
		t.Errorf("bars of 3 and −1 cover %v and %v", up, down)
	}
}

type diagonal struct{}

func (diagonal) Draw(c draw.Canvas) {
	c.StrokeLine2(draw.LineStyle{Color: image.Black, Width: 3}, c.Min.X, c.Min.Y, c.Max.X, c.Max.Y)
}

func TestGonumPlotFillsItsPanel(t *testing.T) {
	img := picture(t, plotting.Gonum{Plot: diagonal{}})
	if got := extent(img, "#000000"); got.Dx() < img.Bounds().Dx()*9/10 {
		t.Errorf("the plot covers %v of %v", got, img.Bounds())
	}
}

func TestSave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new é", "f.PNG")
	f := lossCurve(20)
	f.Size = plotting.Size{Width: 4, Height: 2.5}
	if err := f.Save(path); err != nil {
		t.Fatal(err)
	}
	if (plotting.Lines{}).Save(path) == nil {
		t.Error("an empty figure was saved")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if size := decode(t, data).Bounds().Size(); size != image.Pt(1200, 750) {
		t.Errorf("4 × 2.5 inches at 300 dpi gave %v", size)
	}
	if err := f.Save("f.jpg"); err == nil || !strings.Contains(err.Error(), ".pdf") {
		t.Errorf("got %v", err)
	}
}

func TestTextIsNotMarkupInSVG(t *testing.T) {
	f := lossCurve(5)
	f.Title = "</svg><script>"
	var svg bytes.Buffer
	if err := plotting.Write(&svg, f, "svg"); err != nil || strings.Contains(svg.String(), "<script") {
		t.Errorf("the title became markup (%v)", err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	one, nan := []plotting.Series{{Y: []float64{1, 2}}}, math.NaN()
	for want, f := range map[string]plotting.Figure{
		"is nil":                            nil,
		"figure is nil":                     (*plotting.Lines)(nil),
		"Series are empty":                  plotting.Lines{},
		"only NaN":                          plotting.Lines{Series: []plotting.Series{{Y: []float64{nan}}}},
		`Series[0] ("u"): 1 X values and 2`: plotting.Lines{Series: []plotting.Series{{Label: "u", X: []float64{1}, Y: []float64{1, 2}}}},
		"1 Low and 0 High":                  plotting.Lines{Series: []plotting.Series{{Low: []float64{1}}}},
		"no value on it is positive":        plotting.Lines{Y: plotting.Axis{Log: true}, Series: []plotting.Series{{Y: []float64{0, -1}}}},
		"Min 2 and Max 1":                   plotting.Lines{X: plotting.Axis{Min: 2, Max: 1}, Series: one},
		`"red" is not of the form`:          plotting.Lines{Series: []plotting.Series{{Y: []float64{1}, Color: "red"}}},
		"800 × 600 inches":                  plotting.Lines{Series: one, Size: plotting.Size{Width: 800, Height: 600}},
		"0 Ticks and 1 TickLabels":          plotting.Lines{Series: one, X: plotting.Axis{TickLabels: []string{"a"}}},
		"row 1 of Z has 1 values":           plotting.Heatmap{Z: plotting.Rows([]float32{1, 2, 3}, 2)},
		"Xs has 1 values, but Z has 2":      plotting.Heatmap{Z: [][]float64{{1, 2}}, Xs: []float64{0}},
		"Xs[1] is 0":                        plotting.Heatmap{Z: [][]float64{{1, 2}}, Xs: []float64{0, 0}},
		`colour map "jet"`:                  plotting.Heatmap{Z: [][]float64{{1}}, Color: plotting.ColorScale{Map: "jet"}},
		"Z is 1 × 2":                        plotting.Surface{Z: [][]float64{{1, 2}}},
		"1 Values for 0 Categories":         plotting.Bars{Groups: []plotting.Group{{Values: []float64{1}}}},
		"Groups are empty":                  plotting.Violins{},
		`no block named "b"`:                plotting.Diagram{Blocks: []plotting.Block{{Label: "a", From: []string{"b"}}}},
		"Panels[1]: nothing to draw":        plotting.Grid{Panels: []plotting.Figure{plotting.Lines{Series: one}, plotting.Heatmap{}}},
		"cannot be a panel":                 plotting.Grid{Panels: []plotting.Figure{plotting.Grid{}}},
	} {
		if _, err := plotting.Preview(f, 96); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

// Whatever the numbers and labels, a figure is refused or drawn whole.
func TestAnyFigureIsRefusedOrWhole(t *testing.T) {
	number := rapid.OneOf(rapid.Float64Range(-3, 3), rapid.Float64Range(0.1, 9), rapid.Float64(),
		rapid.SampledFrom([]float64{0, 1, 1 + 1e-15, 5e-324, 1e299, math.NaN(), math.Inf(1)}))
	label := rapid.SampledFrom([]string{"", "t", "a\nb", "x^{2", "漢", strings.Repeat("long words ", 9), strings.Repeat("w", 70)})
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 4).Draw(t, "n")
		values := func() []float64 { return rapid.SliceOfN(number, n, n).Draw(t, "values") }
		text := func() string { return label.Draw(t, "label") }
		flip := func() bool { return rapid.Bool().Draw(t, "flag") }
		axis := func() plotting.Axis {
			a := plotting.Axis{Label: text(), Log: flip(), Reverse: flip()}
			if first := flip(); first && flip() {
				a.Min, a.Max = number.Draw(t, "min"), number.Draw(t, "max")
			}
			return a
		}
		var f plotting.Figure
		switch groups := []plotting.Group{{Label: text(), Values: values()}}; rapid.IntRange(0, 5).Draw(t, "kind") {
		case 0:
			f = plotting.Lines{Title: text(), X: axis(), Y: axis(), Equal: flip(), Series: []plotting.Series{{Label: text(), X: values(), Y: values(), Low: values(), High: values(), Style: plotting.Dashed}}}
		case 1:
			f = plotting.Heatmap{Title: text(), Y: axis(), Z: [][]float64{values(), values()}, Ys: []float64{1, 2}, Smooth: flip(), Contours: values(), Color: plotting.ColorScale{Label: text(), Log: flip(), Symmetric: flip()}}
		case 2:
			f = plotting.Violins{X: axis(), Groups: groups}
		case 3:
			f = plotting.Bars{Value: axis(), Categories: rapid.SliceOfN(label, n, n).Draw(t, "names"), Horizontal: flip(), Groups: groups}
		case 4:
			f = plotting.Surface{Z: [][]float64{values(), values()}, Series: []plotting.Series{{Y: values(), Marker: plotting.Circle}}}
		case 5:
			f = plotting.Scatter{Title: text(), X: axis(), Y: axis(), Xs: values(), Ys: values(), Z: values(), Equal: flip(), Fill: flip(), Color: plotting.ColorScale{Log: flip()}}
		}
		if flip() {
			f = plotting.Grid{Panels: []plotting.Figure{f, nil, f}, ShareX: flip(), ShareY: flip(), ShareColor: flip()}
		}
		if data, err := plotting.Preview(f, 36); err == nil {
			if at, inked := inkAtEdge(decode(t, data)); inked {
				t.Fatalf("%+v is cut off at %v", f, at)
			}
		}
	})
}
