package plotting_test

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/oplab/oplab/plotting"
)

// scattered has a wave at n places.
func scattered(title string, n int, fill bool, place func(i int) (x, y float64)) plotting.Scatter {
	s := plotting.Scatter{Title: title, Equal: true, Fill: fill, X: plotting.Axis{Label: "x"}, Y: plotting.Axis{Label: "y"}}
	for i := range n {
		x, y := place(i)
		s.Xs, s.Ys, s.Z = append(s.Xs, x), append(s.Ys, y), append(s.Z, math.Sin(3*x)*math.Cos(2*y))
	}
	return s
}

func atRandom() func(int) (x, y float64) {
	random := rand.New(rand.NewPCG(1, 2))
	return func(int) (x, y float64) { return 2*random.Float64() - 1, 2*random.Float64() - 1 }
}

// onRings puts 48 points on each of 12 circles, whose radii grow in proportion from 0.25 to 1.
func onRings(i int) (x, y float64) {
	sin, cos := math.Sincos(2 * math.Pi * float64(i%48) / 48)
	radius := 0.25 * math.Pow(4, float64(i/48)/11)
	return radius * cos, radius * sin
}

// onGradedMesh has 30 × 30 points, whose cells are up to 840 times as long as they are high.
func onGradedMesh(i int) (x, y float64) {
	return 2*float64(i%30)/29 - 1, 2*math.Pow(float64(i/30)/29, 3) - 1
}

func scatters() plotting.Grid {
	return plotting.Grid{ShareX: true, ShareY: true, ShareColor: true, Panels: []plotting.Figure{
		scattered("sensors", 10, false, atRandom()), scattered("dots", 2000, false, atRandom()),
		scattered("annulus", 12*48, true, onRings), scattered("graded", 900, true, onGradedMesh),
	}}
}

func middle(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

func TestScatterPutsValuesAtTheirCoordinates(t *testing.T) {
	s := plotting.Scatter{Xs: []float64{0, 4, 0, math.NaN(), 2}, Ys: []float64{0, 0, 1, 9, 1}, Z: []float64{0, 1, 2, 99, math.NaN()}, Equal: true, Color: plotting.ColorScale{Hide: true}}
	s.X.Hide, s.Y.Hide = true, true
	for _, up := range []int{-1, 1} {
		s.Y.Reverse = up > 0
		img := picture(t, s)
		origin, right, above := middle(extent(img, plotting.Viridis.At(0))), middle(extent(img, plotting.Viridis.At(0.5))), middle(extent(img, plotting.Viridis.At(1)))
		if unit := (right.X - origin.X) / 4; unit < 20 || !near(right.Y, origin.Y) || !near(above.X, origin.X) || !near(above.Y, origin.Y+up*unit) {
			t.Errorf("Reverse %v: dots at %v, %v and %v", s.Y.Reverse, origin, right, above)
		}
		if extent(img, "#c8c8c8").Empty() {
			t.Error("the NaN value has no grey dot")
		}
	}
}

func TestScatterFillIsLinear(t *testing.T) {
	img := picture(t, plotting.Scatter{Xs: []float64{0, 1, 0, 1}, Ys: []float64{0, 0, 1, 1}, Z: []float64{0, 1, 0, 1}, Fill: true, Color: plotting.ColorScale{Hide: true}})
	low, third, high := extent(img, plotting.Viridis.At(0.1)), extent(img, plotting.Viridis.At(0.3)), extent(img, plotting.Viridis.At(0.9))
	if third.Dy() < 100 || third.Dx() > 6 || !near(middle(third).X, (3*middle(low).X+middle(high).X)/4) {
		t.Errorf("0.1, 0.3 and 0.9 are at %v, %v and %v", low, third, high)
	}
}

func TestScatterFillsTheDomainAndNoMore(t *testing.T) {
	ell := func(i int) (x, y float64) {
		if x, y = float64(i%41)/20-1, float64(i/41)/20-1; x > 0 && y > 0 {
			return -1, -1
		}
		return x, y
	}
	for _, c := range []struct {
		figure plotting.Scatter
		share  float64
	}{
		{scattered("annulus", 12*48, true, onRings), math.Pi / 4 * (1 - 0.25*0.25)},
		{scattered("L", 41*41, true, ell), 0.75},
		{scattered("graded", 900, true, onGradedMesh), 1},
		{scattered("random", 20_000, true, atRandom()), 0.995},
	} {
		clear(c.figure.Z)
		c.figure.Color = plotting.ColorScale{Max: 1, Hide: true}
		img, painted := picture(t, c.figure), 0.0
		r := extent(img, plotting.Viridis.At(0))
		for i := range r.Dx() * r.Dy() {
			if _, green, _, _ := img.At(r.Min.X+i%r.Dx(), r.Min.Y+i/r.Dx()).RGBA(); green < 0x8000 {
				painted++
			}
		}
		if got := painted / float64(r.Dx()*r.Dy()); !(math.Abs(got-c.share) < 0.012) {
			t.Errorf("%s: %.3f of the square is painted, want %.3f", c.figure.Title, got, c.share)
		}
	}
}

func TestScatterWithNoTriangleHasDots(t *testing.T) {
	for _, s := range []plotting.Scatter{
		scattered("one", 1, true, atRandom()), scattered("two", 2, true, atRandom()),
		scattered("repeated", 9, true, func(int) (x, y float64) { return 1, 2 }),
		scattered("level", 9, true, func(i int) (x, y float64) { return float64(i), 2 }),
		scattered("slanted", 5000, true, func(i int) (x, y float64) { return float64(i), float64(float32(i) / 3) }),
	} {
		filled, err := plotting.Preview(s, 48)
		s.Fill = false
		if dots, _ := plotting.Preview(s, 48); err != nil || !bytes.Equal(filled, dots) {
			t.Errorf("%s: Fill changes the picture (%v)", s.Title, err)
		}
	}
}

func TestScatterSharesItsScalesWithAHeatmap(t *testing.T) {
	hidden := plotting.ColorScale{Hide: true}
	img := picture(t, plotting.Grid{Cols: 1, ShareX: true, ShareColor: true, Panels: []plotting.Figure{
		plotting.Scatter{Xs: []float64{1, 2}, Ys: []float64{0, 1}, Z: []float64{3, 4}, Color: hidden},
		plotting.Heatmap{Xs: []float64{0, 2, 4}, Z: [][]float64{{0, 5, 10}}, Color: hidden},
	}})
	if dot, cell := extent(img, plotting.Viridis.At(0.4)), extent(img, plotting.Viridis.At(0.5)); dot.Empty() || !near(middle(dot).X, middle(cell).X) {
		t.Errorf("x = 2 is at %v in one panel and %v in the other", dot, cell)
	}
}

func TestScatterOfManyPointsIsSmall(t *testing.T) {
	s := scattered("", 100_000, false, atRandom())
	var svg bytes.Buffer
	if err := plotting.Write(&svg, s, "svg"); err != nil || svg.Len() > 600_000 {
		t.Errorf("the SVG has %d bytes (%v)", svg.Len(), err)
	}
	if got := plotting.Describe(s); got != "y against x" {
		t.Errorf("it is described as %q", got)
	}
}

func TestScatterMistakesAreNamed(t *testing.T) {
	one, nan := []float64{1}, []float64{math.NaN()}
	for want, s := range map[string]plotting.Scatter{
		"Z is empty":                   {},
		"1 Xs, 0 Ys and 1 values":      {Xs: one, Z: one},
		"NaN or infinite coordinate":   {Xs: nan, Ys: one, Z: one},
		"positive on each logarithmic": {Xs: []float64{-1}, Ys: one, Z: one, X: plotting.Axis{Log: true}},
		"Z holds only NaN":             {Xs: one, Ys: one, Z: nan},
		`colour map "jet"`:             {Xs: one, Ys: one, Z: one, Color: plotting.ColorScale{Map: "jet"}},
	} {
		if _, err := plotting.Preview(s, 96); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
