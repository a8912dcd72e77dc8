package plotting

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/plot/vg"
)

// Series is one curve, set of points or band.
type Series struct {
	Label     string    // its legend entry; empty for none
	X, Y      []float64 // nil X is 0, 1, 2, …
	Low, High []float64 // a shaded band, or error bars with Style Points; Y may then be nil
	Color     Color     // empty takes the next of the palette
	Style     Style
	Marker    Marker  // drawn at every point
	Width     float64 // of the line in points, markers in proportion; 0 is 1.4

	isBar bool
}

// Style says how the points of a series are joined.
type Style int

// The styles of a series.
const (
	Solid Style = iota
	Dashed
	Dotted
	Points // not joined: a scatter plot, of circles unless Marker says otherwise
)

// Marker is the shape drawn at each point. The zero value draws none.
type Marker int

// The markers.
const (
	Circle Marker = iota + 1
	Square
	Triangle
	Diamond
	Cross
	Star
)

// prepareSeries checks and copies series, filling in X and the defaults.
func prepareSeries(series []Series) ([]*Series, error) {
	out := make([]*Series, len(series))
	for i, s := range series {
		if err := s.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", itemName("Series", i, s.Label), err)
		}
		if s.X == nil {
			s.X = indices(max(len(s.Y), len(s.Low)))
		}
		if s.Style == Points && s.Marker == 0 {
			s.Marker = Circle
		}
		s.Width = cmp.Or(s.Width, 1.4)
		out[i] = &s
	}
	return out, nil
}

func itemName(field string, i int, label string) string {
	if label == "" {
		return fmt.Sprintf("%s[%d]", field, i)
	}
	return fmt.Sprintf("%s[%d] (%q)", field, i, label)
}

func indices(n int) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = float64(i)
	}
	return out
}

func (s Series) check() error {
	n := max(len(s.Y), len(s.Low))
	switch {
	case len(s.Low) != len(s.High) || len(s.Low) > 0 && len(s.Y) > 0 && len(s.Low) != len(s.Y):
		return fmt.Errorf("%d Low and %d High values for %d of Y: a band needs both at every point", len(s.Low), len(s.High), len(s.Y))
	case s.X != nil && len(s.X) != n:
		return fmt.Errorf("%d X values and %d Y values: they must be equally many", len(s.X), n)
	case !(s.Width >= 0 && s.Width <= 50):
		return fmt.Errorf("the Width is %g: it must be from 0 to 50 points", s.Width)
	case s.Style < Solid || s.Style > Points:
		return fmt.Errorf("unknown Style %d: use Solid, Dashed, Dotted or Points", s.Style)
	case s.Marker < 0 || s.Marker > Star:
		return fmt.Errorf("unknown Marker %d: use Circle, Square, Triangle, Diamond, Cross or Star", s.Marker)
	}
	return s.Color.check()
}

func (s *Series) pen() pen {
	w := vg.Length(max(s.Width, 1))
	dashes := map[Style][]vg.Length{Dashed: {3.6 * w, 2.2 * w}, Dotted: {w, 1.5 * w}}
	return pen{s.Color.ink(), s.Width, dashes[s.Style]}
}

// stretches splits the indices below n into the runs [from, to) with no missing point.
func stretches(n int, missing func(i int) bool) (runs [][2]int) {
	from := 0
	for i := 0; i <= n; i++ {
		if i == n || missing(i) {
			if i > from {
				runs = append(runs, [2]int{from, i})
			}
			from = i + 1
		}
	}
	return runs
}

func (s *Series) drawBand(c *canvas, f frame) {
	low, high := make([]point, len(s.Low)), make([]point, len(s.Low))
	for i := range low {
		low[i], high[i] = f.at(s.X[i], s.Low[i]), f.at(s.X[i], s.High[i])
		if f.y.Log && s.Low[i] <= 0 { // the band runs off the axis
			low[i].y = f.bottom + f.y.fractionOfUnits(f.y.low)*f.height()
		}
	}
	for _, run := range stretches(len(low), func(i int) bool { return low[i].missing() || high[i].missing() }) {
		if s.Style == Points {
			for i := run[0]; i < run[1]; i++ {
				c.strokeIn(f.box, pen{color: s.Color.ink(), width: 0.9}, []point{low[i], high[i]})
			}
			continue
		}
		polygon, back := thin(low[run[0]:run[1]]), thin(high[run[0]:run[1]])
		for i := range back {
			polygon = append(polygon, back[len(back)-1-i])
		}
		c.fillIn(f.box, polygon, translucent(s.Color.ink(), 0.2))
	}
}

func (s *Series) drawLine(c *canvas, f frame) {
	points := make([]point, len(s.Y))
	for i := range points {
		points[i] = f.at(s.X[i], s.Y[i])
	}
	drawn := map[[2]int]bool{} // markers that would hide one another are drawn once
	for _, run := range stretches(len(points), func(i int) bool { return points[i].missing() }) {
		line := points[run[0]:run[1]]
		if s.Style != Points {
			c.strokeIn(f.box, s.pen(), thin(line))
		}
		if s.Marker == 0 && len(line) > 1 {
			continue
		}
		for _, p := range line {
			if spot := [2]int{int(2 * p.x), int(2 * p.y)}; f.grow(0.5).holds(p) && !drawn[spot] {
				drawn[spot] = true
				s.drawMarker(c, p)
			}
		}
	}
}

// thin keeps the first, lowest, highest and last of each run of points in one
// quarter-point column: the picture is the same, and a million steps draw quickly.
func thin(line []point) []point {
	var out []point
	for first := 0; first < len(line); {
		column, last, low, high := math.Floor(4*line[first].x), first, first, first
		for last+1 < len(line) && math.Floor(4*line[last+1].x) == column {
			last++
			if line[last].y < line[low].y {
				low = last
			}
			if line[last].y > line[high].y {
				high = last
			}
		}
		previous := -1
		for _, i := range [...]int{first, min(low, high), max(low, high), last} {
			if i != previous {
				out = append(out, line[i])
			}
			previous = i
		}
		first = last + 1
	}
	return out
}

// markerShapes are regular polygons whose every second corner is pulled in by notch.
var markerShapes = [...]struct{ corners, turn, radius, notch float64 }{
	Circle: {20, 0, 1, 1}, Square: {4, 0.5, 1.25, 1}, Triangle: {3, 0, 1.4, 1},
	Diamond: {4, 0, 1.3, 1}, Cross: {8, 1, 1.6, 0.25}, Star: {10, 0, 2, 0.45},
}

func (s *Series) drawMarker(c *canvas, at point) {
	shape := markerShapes[cmp.Or(s.Marker, Circle)]
	polygon := make([]point, int(shape.corners))
	for i := range polygon {
		r := 1.75 * s.Width * shape.radius
		if i%2 == 1 {
			r *= shape.notch
		}
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + shape.turn) / shape.corners)
		polygon[i] = point{at.x + r*sin, at.y + r*cos}
	}
	c.fill(polygon, s.Color.ink())
}

func (s *Series) drawSwatch(c *canvas, b box) {
	middle := b.center()
	if s.Color == White { // as drawn over a heat map
		c.fill(b.grow(1).corners(), axisInk)
	}
	switch {
	case s.isBar:
		c.fill(box{b.right - 12, b.bottom, b.right, b.top}.corners(), s.Color.ink())
		return
	case len(s.Low) > 0 && s.Style != Points:
		c.fill(b.corners(), translucent(s.Color.ink(), 0.2))
		if len(s.Y) == 0 {
			return
		}
	}
	if s.Style != Points {
		c.stroke(s.pen(), point{b.left, middle.y}, point{b.right, middle.y})
	}
	if s.Marker != 0 {
		s.drawMarker(c, middle)
	}
}
