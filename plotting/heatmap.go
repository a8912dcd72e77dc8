package plotting

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"sort"
)

// Heatmap draws a field as colours, with a colour bar. Row 0 is at the bottom;
// set Y.Reverse for depth, or for a matrix. NaN is grey.
type Heatmap struct {
	Title  string
	X, Y   Axis
	Z      [][]float64 // Z[i][j] is the value at (Xs[j], Ys[i]); see Rows
	Xs, Ys []float64   // increasing, not necessarily evenly; nil is 0, 1, 2, …
	Color  ColorScale
	Equal  bool // a unit is equally long on both axes
	Smooth bool // bilinear between the nodes, not a cell around each

	Contours []float64 // values at which to draw contour lines
	Series   []Series  // drawn on top: a path, a source
	Notes    []Note
	Size     Size
}

// Rows cuts row-major values into rows of cols numbers, for a Heatmap or Surface.
// If cols does not divide their number, the last row is short and the figure reports it.
func Rows[T ~float32 | ~float64](values []T, cols int) [][]float64 {
	if cols < 1 {
		return nil
	}
	return slices.Collect(slices.Chunk(Floats(values), cols))
}

// Save writes the figure as .png, .svg or .pdf.
func (h Heatmap) Save(path string) error { return save(h, path) }

func (h Heatmap) panel() (*panel, error) {
	p := &panel{title: h.Title, size: h.Size, x: newScale("X axis", h.X), y: newScale("Y axis", h.Y), equal: h.Equal, boxed: true, shape: 0.8}
	z, err := newField(h.Z, h.Xs, h.Ys, h.Color)
	if err != nil {
		return nil, err
	}
	over, err := newOverlay(p, h.Series, nil, nil, h.Notes)
	if err != nil {
		return nil, err
	}
	columns, err := span(p.x, z.xs, h.Xs == nil && !h.Smooth)
	if err != nil {
		return nil, err
	}
	rows, err := span(p.y, z.ys, h.Ys == nil && !h.Smooth)
	if err != nil {
		return nil, err
	}
	p.colors = z.colors
	p.marks = func(c *canvas, f frame) {
		c.paint(f.box, func(img *image.RGBA) { z.paint(img, columns, rows, h.Smooth) })
		for _, level := range h.Contours {
			c.strokeIn(f.box, pen{color: translucent(paper, 0.7), width: 0.6}, z.contour(level, f)...)
		}
		over.draw(c, f)
	}
	return p, nil
}

// field is a checked grid of values with its colour scale.
type field struct {
	values [][]float64
	xs, ys []float64
	colors *colorBar
}

func newField(z [][]float64, xs, ys []float64, scale ColorScale) (*field, error) {
	if len(z) == 0 || len(z[0]) == 0 {
		return nil, errors.New("nothing to draw: Z is empty")
	}
	colors, err := newColorBar(scale)
	if err != nil {
		return nil, err
	}
	for i, row := range z {
		if len(row) != len(z[0]) {
			return nil, fmt.Errorf("row %d of Z has %d values and row 0 has %d: all rows must be equally long", i, len(row), len(z[0]))
		}
		colors.include(row...)
	}
	if !colors.offered {
		return nil, errors.New("nothing to draw: Z holds only NaN and infinite values")
	}
	if xs, err = coordinates("Xs", xs, len(z[0]), "columns"); err != nil {
		return nil, err
	}
	if ys, err = coordinates("Ys", ys, len(z), "rows"); err != nil {
		return nil, err
	}
	return &field{z, xs, ys, colors}, nil
}

func coordinates(name string, values []float64, n int, what string) ([]float64, error) {
	if values == nil {
		return indices(n), nil
	}
	if len(values) != n {
		return nil, fmt.Errorf("%s has %d values, but Z has %d %s: Z[i][j] is at (Xs[j], Ys[i])", name, len(values), n, what)
	}
	for i, v := range values {
		if !finite(v) || i > 0 && v <= values[i-1] {
			return nil, fmt.Errorf("%s[%d] is %g: coordinates must be finite and increasing (Reverse flips an axis)", name, i, v)
		}
	}
	return values, nil
}

// nodes are a field's coordinates along one axis, in axis units, and the extent that they cover.
type nodes struct {
	scale     *scale
	at        []float64
	low, high float64
}

// span fits s to the coordinates. Indices get whole cells at the edges; a mesh ends at its last node.
func span(s *scale, coordinates []float64, wholeCells bool) (nodes, error) {
	if s.Log && coordinates[0] <= 0 {
		return nodes{}, fmt.Errorf("the %s is logarithmic, but its first coordinate is %g: all must be positive", s.name, coordinates[0])
	}
	s.tight = true
	s.include(coordinates...)
	if wholeCells || len(coordinates) == 1 {
		s.dataLow, s.dataHigh = s.dataLow-0.5, s.dataHigh+0.5
	}
	n := nodes{scale: s, low: s.dataLow, high: s.dataHigh}
	for _, v := range coordinates {
		n.at = append(n.at, s.units(v))
	}
	return n, nil
}

// between says that a pixel lies a fraction t of the way from one node to the next.
type between struct {
	from, to int // from is −1 outside the field
	t        float64
}

func (n nodes) locate(fraction float64, smooth bool) between {
	u := n.scale.unitsAt(fraction)
	if u < n.low || u > n.high {
		return between{from: -1}
	}
	to := min(sort.SearchFloat64s(n.at, u), len(n.at)-1)
	from := max(to-1, 0)
	if n.at[from] == n.at[to] {
		return between{from, from, 0}
	}
	t := min((u-n.at[from])/(n.at[to]-n.at[from]), 1)
	if !smooth {
		from += int(math.Round(t))
		return between{from, from, 0}
	}
	return between{from, to, t}
}

func (z *field) paint(img *image.RGBA, columns, rows nodes, smooth bool) {
	levels := make([][]float64, len(z.values))
	for i, row := range z.values {
		levels[i] = make([]float64, len(row))
		for j, v := range row {
			levels[i][j] = z.colors.level(v)
		}
	}
	across := make([]between, img.Rect.Dx())
	for x := range across {
		across[x] = columns.locate((float64(x)+0.5)/float64(len(across)), smooth)
	}
	for y := range img.Rect.Dy() {
		row := rows.locate(1-(float64(y)+0.5)/float64(img.Rect.Dy()), smooth)
		for x, col := range across {
			ink := paper
			if row.from >= 0 && col.from >= 0 {
				a, b := levels[row.from], levels[row.to]
				ink = z.colors.ink((1-row.t)*((1-col.t)*a[col.from]+col.t*a[col.to]) + row.t*((1-col.t)*b[col.from]+col.t*b[col.to]))
			}
			img.SetRGBA(x, y, color.RGBA(ink))
		}
	}
}

// contour returns the segments on which the field equals level, by marching squares.
func (z *field) contour(level float64, f frame) (segments [][]point) {
	level = z.colors.units(level)
	for i := range len(z.ys) - 1 {
		for j := range len(z.xs) - 1 {
			corners := [...][2]int{{i, j}, {i, j + 1}, {i + 1, j + 1}, {i + 1, j}, {i, j}}
			var crossings []point
			for k, from := range corners[:4] {
				to := corners[k+1]
				a, b := z.colors.units(z.values[from[0]][from[1]]), z.colors.units(z.values[to[0]][to[1]])
				if a < level && b >= level || a >= level && b < level {
					t, p, q := (level-a)/(b-a), f.at(z.xs[from[1]], z.ys[from[0]]), f.at(z.xs[to[1]], z.ys[to[0]])
					crossings = append(crossings, point{p.x + t*(q.x-p.x), p.y + t*(q.y-p.y)})
				}
			}
			segments = slices.AppendSeq(segments, slices.Chunk(crossings, 2))
		}
	}
	return segments
}
