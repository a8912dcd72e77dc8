package plotting

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Surface draws a field in three dimensions, as a coloured landscape. Height
// and colour both follow Color, whose bar is the vertical scale.
type Surface struct {
	Title          string
	XLabel, YLabel string
	Z              [][]float64 // Z[i][j] is the value at (Xs[j], Ys[i]); at least 2 × 2
	Xs, Ys         []float64   // increasing; nil is 0, 1, 2, …
	Color          ColorScale
	Size           Size
}

// Save writes the figure as .png, .svg or .pdf.
func (s Surface) Save(path string) error { return save(s, path) }

func (s Surface) panel() (*panel, error) {
	z, err := newField(s.Z, s.Xs, s.Ys, s.Color)
	if err != nil {
		return nil, err
	}
	if len(z.xs) < 2 || len(z.ys) < 2 {
		return nil, fmt.Errorf("a Surface needs at least 2 × 2 values, and Z is %d × %d", len(z.ys), len(z.xs))
	}
	return &panel{title: s.Title, size: s.Size, colors: z.colors, shape: 0.8, marks: func(c *canvas, f frame) {
		floor := box{f.left + 16, f.bottom + 14, f.right - 8, f.top}
		// The unit cube, seen from above its corner (0, 0).
		project := func(x, y, height float64) point {
			return point{floor.left + floor.width()*(0.42+0.58*x-0.42*y), floor.bottom + floor.height()*(0.19*x+0.27*y+0.54*height)}
		}
		s.drawFloor(c, z, project)
		z.drawFacets(c, project)
	}}, nil
}

func (s Surface) drawFloor(c *canvas, z *field, project func(x, y, height float64) point) {
	for _, t := range Linspace(0, 1, 5) {
		c.stroke(pen{color: gridInk, width: 0.6}, project(t, 0, 0), project(t, 1, 0), project(t, 1, 1))
		c.stroke(pen{color: gridInk, width: 0.6}, project(0, t, 0), project(1, t, 0), project(1, t, 1))
		c.stroke(pen{color: gridInk, width: 0.6}, project(0, 1, t), project(1, 1, t), project(1, 0, t))
	}
	c.stroke(pen{color: axisInk, width: 0.6}, project(0, 1, 0), project(0, 0, 0), project(1, 0, 0))
	write := func(text string, at point, drop, size, alignX float64) {
		c.text(text, point{at.x + (0.5-alignX)*6, at.y - drop}, lettering{size: size, color: faintInk, alignX: alignX, alignY: 1})
	}
	write(number(z.xs[0], 2), project(0, 0, 0), 2, tickSize, 0)
	write(number(z.ys[0], 2), project(0, 0, 0), 2, tickSize, 1)
	write(number(z.xs[len(z.xs)-1], 2), project(1, 0, 0), 3, tickSize, 0.5)
	write(number(z.ys[len(z.ys)-1], 2), project(0, 1, 0), 5, tickSize, 0.6)
	write(s.XLabel, project(0.5, 0, 0), 2, labelSize, 0)
	write(s.YLabel, project(0, 0.5, 0), 2, labelSize, 1)
}

// drawFacets paints the cells from back to front.
func (z *field) drawFacets(c *canvas, project func(x, y, height float64) point) {
	along := func(values []float64, i int) float64 {
		return (values[i] - values[0]) / (values[len(values)-1] - values[0])
	}
	type facet struct {
		corners      []point
		depth, level float64
	}
	var facets []facet
	for i := range len(z.ys) - 1 {
		for j := range len(z.xs) - 1 {
			var f facet
			for _, node := range [...][2]int{{i, j}, {i, j + 1}, {i + 1, j + 1}, {i + 1, j}} {
				x, y, height := along(z.xs, node[1]), along(z.ys, node[0]), min(max(z.colors.level(z.values[node[0]][node[1]]), 0), 1)
				f.corners, f.depth, f.level = append(f.corners, project(x, y, height)), f.depth+0.42*x+0.58*y, f.level+height/4
			}
			if !math.IsNaN(f.level) {
				facets = append(facets, f)
			}
		}
	}
	slices.SortStableFunc(facets, func(a, b facet) int { return cmp.Compare(b.depth, a.depth) })
	for _, f := range facets {
		ink := z.colors.ink(f.level)
		c.fill(f.corners, ink)
		c.stroke(pen{color: blend(ink, textInk, 0.15), width: 0.35}, append(f.corners, f.corners[0])...)
	}
}
