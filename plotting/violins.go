package plotting

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Violins compares groups of repeated measurements, such as errors over seeds.
// Each is a horizontal violin: a Gaussian density estimate (Scott's bandwidth)
// from its least value to its greatest, with a tick for each value and a dot at the median.
// Fewer than five values have no shape to show, and get a line in its place.
type Violins struct {
	Title  string
	X      Axis
	Groups []Group // from the top down
	VLines []Reference
	Size   Size
}

const leastForDensity = 5

// Group is a named set of numbers: one violin, or one colour of bars.
type Group struct {
	Label  string
	Values []float64
	Color  Color // empty takes the next of the palette
}

// Save writes the figure as .png, .svg or .pdf.
func (v Violins) Save(path string) error { return save(v, path) }

func (v Violins) panel() (*panel, error) {
	p := &panel{title: v.Title, size: v.Size, x: newScale("X axis", v.X), shape: 0.1}
	var names []string
	for i, g := range v.Groups {
		if err := g.Color.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", itemName("Groups", i, g.Label), err)
		}
		names = append(names, g.Label)
		p.x.include(g.Values...)
	}
	if !p.x.offered {
		return nil, errors.New("nothing to draw: the Groups are empty, or hold only NaN and infinite values")
	}
	p.y, p.least.y = categoryScale(names, true), 30*float64(len(names))+10
	over, err := newOverlay(p, nil, nil, v.VLines, nil)
	if err != nil {
		return nil, err
	}
	p.marks = func(c *canvas, f frame) {
		for i, g := range v.Groups {
			g.Color = cmp.Or(g.Color, Palette(i))
			g.drawViolin(c, f, f.atY(float64(i)), min(0.38*f.height()/float64(len(names)), 22))
		}
		over.draw(c, f)
	}
	return p, nil
}

func (g Group) drawViolin(c *canvas, f frame, y, halfHeight float64) {
	var xs []float64 // on the page, so that a log axis has the density of the logarithms
	for _, v := range g.Values {
		if x := f.atX(v); finite(x) {
			xs = append(xs, x)
		}
	}
	if len(xs) == 0 {
		return
	}
	slices.Sort(xs)
	ink, n := g.Color.ink(), len(xs)
	if n < leastForDensity {
		c.strokeIn(f.box, pen{color: ink, width: 0.7}, []point{{xs[0], y}, {xs[n-1], y}})
	} else if xs[n-1]-xs[0] > 0.5 {
		along := Linspace(xs[0], xs[n-1], 80)
		heights := density(xs, along)
		stretch := halfHeight / slices.Max(heights)
		outline := make([]point, 2*len(along))
		for i, x := range along {
			outline[i], outline[len(outline)-1-i] = point{x, y + stretch*heights[i]}, point{x, y - stretch*heights[i]}
		}
		c.fillIn(f.box, outline, blend(paper, ink, 0.28))
		c.strokeIn(f.box, pen{color: ink, width: 0.7}, append(outline, outline[0]))
	}
	tickPen := pen{color: ink, width: min(max(30/float64(n), 0.3), 1.2)}
	for _, x := range xs {
		c.strokeIn(f.box, tickPen, []point{{x, y - 0.45*halfHeight}, {x, y + 0.45*halfHeight}})
	}
	if median := (point{(xs[(n-1)/2] + xs[n/2]) / 2, y}); f.holds(median) {
		(&Series{Color: Black, Width: 1.1}).drawMarker(c, median)
	}
}

// density returns Σ exp(−(x − xᵢ)²/2h²) at each x of along, with h = s·n^(−1/5).
func density(samples, along []float64) []float64 {
	n, mean, variance := float64(len(samples)), 0.0, 0.0
	for _, x := range samples {
		mean += x / n
	}
	for _, x := range samples {
		variance += (x - mean) * (x - mean) / (n - 1)
	}
	twiceSquared := 2 * variance * math.Pow(n, -0.4)
	out := make([]float64, len(along))
	for i, x := range along {
		for _, sample := range samples {
			out[i] += math.Exp(-(x - sample) * (x - sample) / twiceSquared)
		}
	}
	return out
}
