package plotting_test

import (
	"bytes"
	"encoding/xml"
	"flag"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/oplab/oplab/plotting"
)

var galleryDir = flag.String("gallery", "", "a folder in which to keep the gallery's figures, to look at them")

func sample(xs, ys []float64, f func(x, y float64) float64) [][]float64 {
	z := make([][]float64, len(ys))
	for i, y := range ys {
		z[i] = plotting.Curve("", xs, func(x float64) float64 { return f(x, y) }).Y
	}
	return z
}

func lossCurve(n int) plotting.Lines {
	random, steps := rand.New(rand.NewPCG(1, 2)), plotting.Linspace(1, 6000, n)
	trend := func(s float64) float64 { return 6e-4 + 0.7*math.Exp(-math.Sqrt(s)/9) }
	validation := plotting.Curve("validation", plotting.Linspace(200, 6000, 15), trend)
	validation.Marker = plotting.Circle
	return plotting.Lines{
		Title: "Training", X: plotting.Axis{Label: "step"}, Y: plotting.Axis{Label: "relative ℓ² error", Log: true},
		Series: []plotting.Series{plotting.Curve("training", steps, func(s float64) float64 { return trend(s) * math.Exp(0.2*random.NormFloat64()) }), validation},
		HLines: []plotting.Reference{{At: 3e-4, Label: "published"}},
	}
}

// gallery has every kind of figure, with made-up numbers.
func gallery() map[string]plotting.Figure {
	t, x, depth := plotting.Linspace(0, 1, 101), plotting.Linspace(0, 1.27, 64), plotting.Linspace(0, 1.27, 64)
	curves := plotting.Grid{Title: "Eight orders", ShareX: true, ShareY: true}
	for _, alpha := range plotting.Linspace(0.11, 0.88, 8) {
		truth := plotting.Curve("truth", t, func(t float64) float64 { return 1 + math.Pow(t, alpha)*math.Cos(4*t) })
		curves.Panels = append(curves.Panels, plotting.Lines{
			Title: fmt.Sprintf("α = %.2f", alpha), X: plotting.Axis{Label: "t"}, Y: plotting.Axis{Label: "u(t)"},
			Series: []plotting.Series{truth, {Label: "prediction", X: t, Y: truth.Y, Style: plotting.Dashed}},
		})
	}
	fields := plotting.Grid{Title: "Wave fields", Cols: 4, ShareX: true, ShareY: true, ShareColor: true, RowLabels: []string{"7 Hz", "15 Hz"}}
	for _, k := range []float64{20, 40} {
		m := plotting.Heatmap{X: plotting.Axis{Label: "x (km)"}, Y: plotting.Axis{Label: "depth (km)", Reverse: true}, Xs: x, Ys: depth, Equal: true}
		m.Title, m.Color, m.Z = "speed", plotting.ColorScale{Label: "km/s"}, sample(x, depth, func(x, z float64) float64 { return 2 + z + 0.3*math.Sin(6*x) })
		fields.Panels = append(fields.Panels, m)
		for i, name := range []string{"reference", "FNO", "sFNO+ε v1"} {
			m.Title, m.Color = name, plotting.ColorScale{Label: "Re p", Symmetric: true}
			m.Z = sample(x, depth, func(x, z float64) float64 {
				return 0.2 * math.Cos(k*math.Hypot(x-0.6, z)+float64(i)) / (1 + 3*math.Hypot(x-0.6, z))
			})
			fields.Panels = append(fields.Panels, m)
		}
	}
	u := plotting.Linspace(-1, 1, 25)
	bowl := sample(u, u, func(x, y float64) float64 { return 0.02 + x*x + 0.5*y*y + 0.1*math.Pow(math.Sin(5*x+3*y), 2) })
	graded := plotting.Curve("", t[:20], func(t float64) float64 { return 25 * t * t }).Y
	sizes := []float64{16, 32, 64, 128, 256}
	errors := []plotting.Group{
		{Label: "FNO", Values: []float64{0.17, 0.18, 0.175, 0.21, 0.16, 0.19}}, {Label: "sFNO", Values: []float64{0.12, 0.11, 0.125, 0.14, 0.118, 0.1}},
		{Label: "sFNO+ε v1", Values: []float64{0.04, 0.045, 0.05, 0.043, 0.06, 0.041}}, {Label: "one run", Values: []float64{0.08}},
	}
	return map[string]plotting.Figure{
		"loss": lossCurve(600), "curves": curves, "fields": fields, "scatter": scatters(),
		"styles": plotting.Grid{Title: "α σ ∂ KᵀV ℓ ‖p̂ − p‖ × √ε u₀ x² E_{α}(−t^{α})", Panels: []plotting.Figure{
			plotting.Lines{X: plotting.Axis{Label: "n", Log: true, Ticks: sizes}, Y: plotting.Axis{Label: "error", Log: true}, Series: []plotting.Series{
				{Label: "plain", X: sizes, Y: []float64{0.09, 0.06, 0.045, 0.03, 0.02}, Marker: plotting.Square},
				{Label: "corrected", X: sizes, Y: []float64{0.05, 0.02, 0.007, 0.0025, 0.0009}, Marker: plotting.Triangle, Style: plotting.Dotted},
			}},
			plotting.Lines{X: plotting.Axis{Label: "iteration"}, VLines: []plotting.Reference{{At: 5.5e5, Label: "L-BFGS starts"}}, Notes: []plotting.Note{{X: 1e6, Y: 1000.08, Text: "a note"}}, Series: []plotting.Series{
				{Label: "seeds", X: []float64{0, 4e5, 8e5, 1.25e6}, Y: []float64{1000.1, 1000, 999.95, 999.9}, Low: []float64{1000.05, 999.9, 999.9, 999.88}, High: []float64{1000.12, 1000.05, 1000, 999.95}},
				{Label: "runs", X: []float64{2e5, 9e5}, Y: []float64{999.92, 1000.02}, Low: []float64{999.9, 1000}, High: []float64{999.95, 1000.04}, Style: plotting.Points, Marker: plotting.Diamond},
			}},
		}},
		"graded": plotting.Heatmap{Title: "A graded mesh", X: plotting.Axis{Label: "x"}, Y: plotting.Axis{Label: "t"}, Xs: u, Ys: graded,
			Z: sample(u, graded, func(x, t float64) float64 { return 1e-5 + t*math.Exp(-9*x*x) }), Color: plotting.ColorScale{Label: "absolute error", Log: true, Map: plotting.Magma}},
		"matrix": plotting.Heatmap{Title: "|KᵀV|", Y: plotting.Axis{Reverse: true}, Equal: true, Z: [][]float64{{1, 2, 3}, {4, math.NaN(), 6}, {7, 8, 9}}, Color: plotting.ColorScale{Map: plotting.Blues}},
		"landscape": plotting.Grid{Panels: []plotting.Figure{
			plotting.Heatmap{Title: "From above", X: plotting.Axis{Label: "PC 1"}, Y: plotting.Axis{Label: "PC 2"}, Xs: u, Ys: u, Z: bowl, Smooth: true, Contours: []float64{0.1, 0.3, 0.6, 1}, Color: plotting.ColorScale{Label: "loss"},
				Series: []plotting.Series{{Label: "training path", X: []float64{-0.8, -0.3, -0.1, 0}, Y: []float64{0.8, 0.6, 0.2, 0}, Color: plotting.Red, Marker: plotting.Circle}}},
			plotting.Surface{Title: "From the side", XLabel: "PC 1", YLabel: "PC 2", Xs: u, Ys: u, Z: bowl, Color: plotting.ColorScale{Label: "loss"}},
		}, ShareColor: true},
		"violins": plotting.Violins{Title: "Six seeds", X: plotting.Axis{Label: "test error", Max: 0.25}, Groups: errors},
		"bars": plotting.Grid{Panels: []plotting.Figure{
			plotting.Bars{Categories: []string{"smooth-1", "smooth-2", "leaky integrate and fire"}, Value: plotting.Axis{Label: "test error", Log: true},
				Groups: []plotting.Group{{Label: "ours", Values: []float64{6.8e-4, 2e-3, 0.03}}, {Label: "published", Values: []float64{3e-4, 1.1e-3, 0.02}}}},
			plotting.Bars{Categories: []string{"transformer", "DeepONet", "FNO"}, Horizontal: true, Value: plotting.Axis{Label: "parameters"}, Groups: []plotting.Group{{Values: []float64{660814, 120500, 301000}, Color: plotting.Green}}},
		}},
		"diagram": plotting.Diagram{Title: "Skip connections", Frames: []plotting.Frame{{First: "K", Last: "sum", Label: "× L"}}, Blocks: []plotting.Block{
			{Label: "a(x)", Plain: true}, {Label: "lift", Color: plotting.Gray}, {Label: "σ ∘ K_{ℓ}", Name: "K"}, {Label: "+", From: []string{"lift"}},
			{Label: "pointwise\nnetwork", Color: plotting.Green}, {Label: "+", Name: "sum", From: []string{"+"}}, {Label: "project", Color: plotting.Gray}, {Label: "u(x)", Plain: true},
		}},
		"branches": plotting.Diagram{Blocks: []plotting.Block{
			{Label: "f", Plain: true}, {Label: "branch"}, {Label: "t", Plain: true, Row: 1}, {Label: "trunk", Row: 1, Color: plotting.Gold},
			{Label: "·", Row: 1, From: []string{"branch"}}, {Label: "u(t)", Plain: true, Row: 1},
		}},
	}
}

func TestGalleryIsSmallAndUnclipped(t *testing.T) {
	for name, figure := range gallery() {
		data, err := plotting.Preview(figure, 144)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if len(data) > 90_000 {
			t.Errorf("%s: the preview has %d bytes", name, len(data))
		}
		if at, inked := inkAtEdge(decode(t, data)); inked {
			t.Errorf("%s: something is cut off at %v", name, at)
		}
		if *galleryDir != "" {
			path := filepath.Join(*galleryDir, name)
			for _, err := range []error{figure.Save(path + ".pdf"), figure.Save(path + ".svg"), os.WriteFile(path+".png", data, 0o644)} {
				if err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}

func TestGalleryInVectorFormats(t *testing.T) {
	for name, figure := range gallery() {
		var svg, pdf bytes.Buffer
		if err := plotting.Write(&svg, figure, "svg"); err != nil || xml.Unmarshal(svg.Bytes(), new(struct{})) != nil {
			t.Errorf("%s: no well-formed SVG (%v)", name, err)
		}
		if err := plotting.Write(&pdf, figure, "pdf"); err != nil || !bytes.HasPrefix(pdf.Bytes(), []byte("%PDF-")) {
			t.Errorf("%s: no PDF (%v)", name, err)
		}
	}
}

func decode(t interface{ Fatal(...any) }, data []byte) image.Image {
	img, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func inkAtEdge(img image.Image) (image.Point, bool) {
	b := img.Bounds()
	for y := range b.Dy() {
		for x := 0; x < b.Dx(); x++ {
			if r, g, blue, _ := img.At(x, y).RGBA(); r&g&blue != 0xffff {
				return image.Pt(x, y), true
			}
			if x == 0 && y > 0 && y < b.Dy()-1 {
				x = b.Dx() - 2
			}
		}
	}
	return image.Point{}, false
}

func BenchmarkPreview(b *testing.B) {
	figures := gallery()
	figures["million"] = lossCurve(1_000_000)
	for _, name := range []string{"loss", "curves", "fields", "million"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := plotting.Preview(figures[name], 144); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
