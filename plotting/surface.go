package plotting

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
)

// Surface draws a field in three dimensions, as a landscape lit from one side.
// Height and colour both follow Color, whose ends are those of the vertical axis.
type Surface struct {
	Title          string
	XLabel, YLabel string
	Z              [][]float64 // Z[i][j] is the value at (Xs[j], Ys[i]); at least 2 × 2
	Xs, Ys         []float64   // increasing; nil is 0, 1, 2, …
	Color          ColorScale
	// Series are laid on the surface at their X and Y, and are faint where it hides them. They have no bands.
	Series []Series
	// FromRight looks from the corner of the last X and the first Y, not that of the first of each.
	FromRight bool
	Size      Size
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
	series, err := prepareSeries(s.Series)
	if err != nil {
		return nil, err
	}
	return &panel{title: s.Title, size: s.Size, colors: z.colors, series: series, shape: 0.8, marks: func(c *canvas, f frame) {
		r := relief{z, box{f.left + heightRoom, f.bottom + 14, f.right - heightRoom, f.top}, s.FromRight}
		r.drawFloor(c, s.XLabel, s.YLabel)
		r.drawFacets(c)
		for _, one := range series {
			r.drawSeries(c, one)
		}
	}}, nil
}

// heightRoom is the margin for the numbers of the vertical axis.
const heightRoom = 26

// relief is a field in the unit cube, seen from above its corner (0, 0).
type relief struct {
	*field
	area box
	// mirrored reverses x in the cube, and the picture too, which turns the view a quarter.
	mirrored bool
}

// What a unit of x, of y and of height adds to a point's place in the area.
const (
	xAcross, yAcross    = 0.58, -0.42
	xUp, yUp, heightUp  = 0.26, 0.36, 0.38
	sightX, sightY      = yAcross, -xAcross // the line of sight, towards the viewer
	sightRise           = -(xUp*sightX + yUp*sightY) / heightUp
	shades, deepestDark = 6, 0.42
)

func (r relief) project(x, y, height float64) point {
	return point{r.area.left + r.area.width()*r.turned(xAcross*x+yAcross*(y-1)), r.area.bottom + r.area.height()*(xUp*x+yUp*y+heightUp*height)}
}

func (r relief) turned(fraction float64) float64 {
	if r.mirrored {
		return 1 - fraction
	}
	return fraction
}

// along is a coordinate as a fraction of its axis.
func along(axis []float64, v float64) float64 { return (v - axis[0]) / (axis[len(axis)-1] - axis[0]) }

func (r relief) height(i, j int) float64 { return min(max(r.colors.level(r.values[i][j]), 0), 1) }

func (r relief) drawFloor(c *canvas, xLabel, yLabel string) {
	for _, t := range Linspace(0, 1, 5) {
		c.stroke(pen{color: gridInk, width: 0.6}, r.project(t, 0, 0), r.project(t, 1, 0), r.project(t, 1, 1))
		c.stroke(pen{color: gridInk, width: 0.6}, r.project(0, t, 0), r.project(1, t, 0), r.project(1, t, 1))
		c.stroke(pen{color: gridInk, width: 0.6}, r.project(0, 1, t), r.project(1, 1, t), r.project(1, 0, t))
	}
	c.stroke(pen{color: axisInk, width: 0.6}, r.project(0, 1, 0), r.project(0, 0, 0), r.project(1, 0, 0))
	write := func(text string, at point, drop, size, alignX float64) {
		alignX = r.turned(alignX)
		c.text(text, point{at.x + (0.5-alignX)*6, at.y - drop}, lettering{size: size, color: faintInk, alignX: alignX, alignY: 1})
	}
	near, far := r.xs[0], r.xs[len(r.xs)-1]
	if r.mirrored {
		near, far = far, near
	}
	write(number(near, 2), r.project(0, 0, 0), 2, tickSize, 0)
	write(number(r.ys[0], 2), r.project(0, 0, 0), 2, tickSize, 1)
	write(number(far, 2), r.project(1, 0, 0), 3, tickSize, 0.5)
	write(number(r.ys[len(r.ys)-1], 2), r.project(0, 1, 0), 5, tickSize, 0.8)
	for _, height := range []float64{0.5, 1} {
		value := r.colors.unitsAt(height)
		if r.colors.Log {
			value = math.Pow(10, value)
		}
		if text := number(value, 2); c.face.textWidth(text, tickSize)+3 < heightRoom { // else the colour bar tells it
			write(text, r.project(0, 1, height), -4, tickSize, 1)
		}
	}
	write(xLabel, r.project(0.5, 0, 0), 2, labelSize, 0)
	write(yLabel, r.project(0, 0.5, 0), 2, labelSize, 1)
}

// drawFacets paints the cells from back to front.
func (r relief) drawFacets(c *canvas) {
	type facet struct {
		corners []point
		depth   float64
		ink     color.NRGBA
	}
	var facets []facet
	for i := range len(r.ys) - 1 {
		for j := range len(r.xs) - 1 {
			var f facet
			var x, y, h [4]float64
			for k, node := range [...][2]int{{i, j}, {i, j + 1}, {i + 1, j + 1}, {i + 1, j}} {
				x[k], y[k], h[k] = r.turned(along(r.xs, r.xs[node[1]])), along(r.ys, r.ys[node[0]]), r.height(node[0], node[1])
				f.corners, f.depth = append(f.corners, r.project(x[k], y[k], h[k])), f.depth-sightX*x[k]-sightY*y[k]
			}
			if level := (h[0] + h[1] + h[2] + h[3]) / 4; !math.IsNaN(level) {
				f.ink = shaded(r.colors.ink(level), (h[1]+h[2]-h[0]-h[3])/(2*(x[1]-x[0])), (h[2]+h[3]-h[0]-h[1])/(2*(y[3]-y[0])))
				facets = append(facets, f)
			}
		}
	}
	slices.SortStableFunc(facets, func(a, b facet) int { return cmp.Compare(b.depth, a.depth) })
	for _, f := range facets {
		c.fill(f.corners, f.ink)
		c.stroke(pen{color: blend(f.ink, textInk, 0.15), width: 0.35}, append(f.corners, f.corners[0])...)
	}
}

// shaded darkens a facet of these slopes as it turns from the light (Lambert's law), in few steps to keep the palette small.
func shaded(ink color.NRGBA, slopeX, slopeY float64) color.NRGBA {
	const lightX, lightY, lightUp = -0.48, 0.36, 0.8
	nx, ny := -slopeX/2, -slopeY/2 // the cube is drawn about half as high as wide
	lit := max((nx*lightX+ny*lightY+lightUp)/math.Sqrt(nx*nx+ny*ny+1), 0)
	return blend(ink, color.NRGBA{A: 255}, deepestDark*math.Round(shades*(1-lit))/shades)
}
