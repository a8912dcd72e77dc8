package plotting

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Lines draws curves, scattered points and bands on one pair of axes.
type Lines struct {
	Title  string
	X, Y   Axis
	Series []Series
	HLines []Reference // horizontal lines across the plot
	VLines []Reference // vertical ones
	Notes  []Note
	Equal  bool // a unit is equally long on both axes
	Size   Size
}

// Reference is a dashed line at one value, such as a published error. The axis grows to show it.
type Reference struct {
	At    float64
	Label string // its legend entry; empty for none
	Color Color  // empty is black, then grey, then the palette
}

// Note is a text centred on a point of the data.
type Note struct {
	X, Y  float64
	Text  string
	Color Color // empty is black
}

// Save writes the figure as .png, .svg or .pdf.
func (l Lines) Save(path string) error { return save(l, path) }

func (l Lines) panel() (*panel, error) {
	p := &panel{title: l.Title, size: l.Size, x: newScale("X axis", l.X), y: newScale("Y axis", l.Y), equal: l.Equal}
	over, err := newOverlay(p, l.Series, l.HLines, l.VLines, l.Notes)
	if err != nil {
		return nil, err
	}
	for _, s := range over.series {
		p.x.include(s.X...)
		for _, values := range [][]float64{s.Y, s.Low, s.High} {
			p.y.include(values...)
		}
	}
	for _, n := range l.Notes {
		p.x.include(n.X)
		p.y.include(n.Y)
	}
	if !p.x.offered || !p.y.offered {
		return nil, errors.New("nothing to draw: the Series are empty, or hold only NaN and infinite values")
	}
	// Curves alone run from edge to edge; markers need room.
	p.x.tight = !l.Equal && len(l.VLines)+len(l.Notes) == 0 &&
		!slices.ContainsFunc(over.series, func(s *Series) bool { return s.Marker != 0 })
	p.marks = over.draw
	return p, nil
}

// overlay is what any panel with axes can carry: series, reference lines and notes.
type overlay struct {
	series, horizontal, vertical []*Series
	notes                        []Note
}

// newOverlay checks the items, lists them in p's legend, and widens p's axes to the reference lines.
func newOverlay(p *panel, series []Series, horizontal, vertical []Reference, notes []Note) (*overlay, error) {
	prepared, err := prepareSeries(series)
	if err != nil {
		return nil, err
	}
	o := &overlay{series: prepared, notes: notes}
	labeled := 0
	for i, r := range slices.Concat(horizontal, vertical) {
		if err := r.Color.check(); err != nil {
			return nil, fmt.Errorf("the reference line at %g: %w", r.At, err)
		}
		line := &Series{Label: r.Label, Y: []float64{r.At}, Color: r.Color, Style: Dashed, Width: 0.9}
		switch {
		case r.Label == "":
			line.Color = cmp.Or(r.Color, Gray)
		case labeled < 2:
			line.Color = cmp.Or(r.Color, []Color{Black, Gray}[labeled])
			labeled++
		}
		if i < len(horizontal) {
			o.horizontal = append(o.horizontal, line)
			p.y.include(r.At)
		} else {
			o.vertical = append(o.vertical, line)
			p.x.include(r.At)
		}
	}
	for i, n := range notes {
		if err := n.Color.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", itemName("Notes", i, n.Text), err)
		}
	}
	p.series = slices.Concat(p.series, o.series, o.horizontal, o.vertical)
	return o, nil
}

func (o *overlay) draw(c *canvas, f frame) {
	for _, s := range o.series {
		s.drawBand(c, f)
	}
	for _, r := range o.horizontal {
		if y := f.atY(r.Y[0]); finite(y) {
			c.strokeIn(f.box, r.pen(), []point{{f.left, y}, {f.right, y}})
		}
	}
	for _, r := range o.vertical {
		if x := f.atX(r.Y[0]); finite(x) {
			c.strokeIn(f.box, r.pen(), []point{{x, f.bottom}, {x, f.top}})
		}
	}
	for _, s := range o.series {
		s.drawLine(c, f)
	}
	for _, n := range o.notes {
		if at := f.at(n.X, n.Y); f.grow(0.5).holds(at) {
			// Nudged inwards, so that a note at the edge is whole.
			w, h := c.face.textWidth(n.Text, legendSize)/2+2, textHeight(n.Text, legendSize)/2
			at = point{max(min(at.x, f.right-w), f.left+w), max(min(at.y, f.top-h), f.bottom+h)}
			c.text(n.Text, at, lettering{size: legendSize, color: cmp.Or(n.Color, Black).ink(), alignX: 0.5, alignY: 0.5})
		}
	}
}

// Linspace returns n evenly spaced values from first to last, both included.
func Linspace(first, last float64, n int) []float64 {
	values := make([]float64, max(n, 0))
	for i := range values {
		t := float64(i) / float64(max(n-1, 1))
		values[i] = first*(1-t) + last*t
		if i > 0 && i < n-1 && math.Abs(values[i]) < 1e-14*math.Abs(last-first) {
			values[i] = 0 // not rounding noise, which a label would show
		}
	}
	return values
}

// Curve returns the series y = f(x) at the given points.
func Curve(label string, x []float64, f func(float64) float64) Series {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = f(v)
	}
	return Series{Label: label, X: x, Y: y}
}

// Floats converts numbers of another type, such as a model's float32 or step counts.
func Floats[T ~float32 | ~float64 | ~int | ~int32 | ~int64](values []T) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}
