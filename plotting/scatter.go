package plotting

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
)

// Scatter draws values at scattered points of a plane as colours, with a colour bar.
// Each point is a dot, whose size suits their number; later points cover earlier ones.
type Scatter struct {
	Title string
	X, Y  Axis
	// Z[i] is the value at (Xs[i], Ys[i]). A point whose coordinate is NaN is left out; a NaN value is grey.
	Xs, Ys, Z []float64
	Color     ColorScale
	Equal     bool // a unit is equally long on both axes
	// Fill colours the points' Delaunay triangles, linearly between their corners, in place of a dot for each.
	// Holes and bays that are wider than about four times the local spacing stay empty; a sharp trailing edge is blunted.
	// A point that is in no triangle, as on a line of points, is still a dot.
	Fill bool

	Series []Series // drawn on top: a boundary, a source
	Size   Size
}

// Save writes the figure as .png, .svg or .pdf.
func (s Scatter) Save(path string) error { return save(s, path) }

func (s Scatter) panel() (*panel, error) {
	p := &panel{title: s.Title, size: s.Size, x: newScale("X axis", s.X), y: newScale("Y axis", s.Y), equal: s.Equal, boxed: true, shape: 0.8}
	var err error
	if p.colors, err = newColorBar(s.Color); err != nil {
		return nil, err
	}
	z, err := s.cloud(p)
	if err != nil {
		return nil, err
	}
	over, err := newOverlay(p, s.Series, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	if s.Fill {
		z.triangles = cover(z.points, s.Equal)
	}
	for _, axis := range []*scale{p.x, p.y} {
		axis.tight = true // as a Heatmap's, so that a Grid can share the two
		if margin := dotMargin * (axis.dataHigh - axis.dataLow); len(z.triangles) == 0 {
			axis.dataLow, axis.dataHigh = axis.dataLow-margin, axis.dataHigh+margin
		}
	}
	p.marks = func(c *canvas, f frame) {
		c.paint(f.box, func(img *image.RGBA) { z.paint(img, f, p.colors) })
		over.draw(c, f)
	}
	return p, nil
}

// dotMargin is the share of an axis's range that is added at each end, so that dots are whole.
const dotMargin = 0.05

// cloud is the points that have a place on the axes, in axis units, and their values.
type cloud struct {
	points    []point
	values    []float64
	triangles []triangle
}

// cloud checks the points, and fits p's scales to them.
func (s Scatter) cloud(p *panel) (*cloud, error) {
	if len(s.Xs) != len(s.Z) || len(s.Ys) != len(s.Z) {
		return nil, fmt.Errorf("there are %d Xs, %d Ys and %d values of Z: they must be equally many, as Z[i] is at (Xs[i], Ys[i])", len(s.Xs), len(s.Ys), len(s.Z))
	}
	if len(s.Z) == 0 {
		return nil, errors.New("nothing to draw: Z is empty")
	}
	z := &cloud{}
	for i, value := range s.Z {
		if at := (point{p.x.units(s.Xs[i]), p.y.units(s.Ys[i])}); !at.missing() {
			z.points, z.values = append(z.points, at), append(z.values, value)
			p.x.include(s.Xs[i])
			p.y.include(s.Ys[i])
			p.colors.include(value)
		}
	}
	switch {
	case len(z.points) == 0 && (s.X.Log || s.Y.Log):
		return nil, errors.New("nothing to draw: no point has finite Xs and Ys that are positive on each logarithmic axis")
	case len(z.points) == 0:
		return nil, errors.New("nothing to draw: every point has a NaN or infinite coordinate in Xs or Ys")
	case !p.colors.offered:
		return nil, errors.New("nothing to draw: Z holds only NaN and infinite values")
	}
	return z, nil
}

func (z *cloud) paint(img *image.RGBA, f frame, colors *colorBar) {
	for i := range img.Pix {
		img.Pix[i] = 255 // paper
	}
	view := box{0, 0, float64(img.Rect.Dx()), float64(img.Rect.Dy())}
	pixels, levels, visible := make([]point, len(z.points)), make([]float64, len(z.points)), 0
	for i, p := range z.points {
		pixels[i] = point{f.x.fractionOfUnits(p.x) * view.right, (1 - f.y.fractionOfUnits(p.y)) * view.top}
		levels[i] = colors.level(z.values[i])
		if view.holds(pixels[i]) {
			visible++
		}
	}
	covered := make(map[point]bool)
	for _, t := range z.triangles {
		paintTriangle(img, [3]point{pixels[t[0]], pixels[t[1]], pixels[t[2]]}, [3]float64{levels[t[0]], levels[t[1]], levels[t[2]]}, colors)
		for _, i := range t {
			covered[wholePixel(pixels[i])] = true
		}
	}
	// Spread evenly, the dots would nearly touch. The largest fit the margin, and any covers a pixel's centre.
	perPoint := view.right / f.width()
	radius := 0.42 * math.Sqrt(view.right*view.top/float64(max(visible, 1)))
	radius = max(min(radius, 4.5*perPoint, 0.8*dotMargin*min(view.right, view.top)), 0.5*perPoint, 0.75)
	rim := 0.0
	if radius > 2*perPoint { // It shows the palest colours against the paper.
		rim = 0.4 * perPoint
	}
	for i, at := range pixels {
		if !covered[wholePixel(at)] {
			paintDot(img, at, radius, rim, colors.ink(levels[i]))
		}
	}
}

func wholePixel(p point) point { return point{math.Floor(p.x), math.Floor(p.y)} }

// pixelsOver are those of img that meet b.
func pixelsOver(img *image.RGBA, b box) image.Rectangle {
	at := func(v float64, limit int) int { return int(min(max(v, 0), float64(limit))) }
	size := img.Rect.Max
	return image.Rect(at(b.left, size.X), at(b.bottom, size.Y), at(b.right+1, size.X), at(b.top+1, size.Y))
}

// paintDot smooths the edges of a dot that has a rim. Those of many small dots would swell the file.
func paintDot(img *image.RGBA, at point, radius, rim float64, ink color.NRGBA) {
	r := pixelsOver(img, box{at.x, at.y, at.x, at.y}.grow(radius+1))
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			switch depth := radius - math.Hypot(float64(x)+0.5-at.x, float64(y)+0.5-at.y); {
			case rim > 0 && depth > -0.5:
				edge := blend(color.NRGBA(img.RGBAAt(x, y)), axisInk, min(depth+0.5, 1))
				img.SetRGBA(x, y, color.RGBA(blend(edge, ink, min(max(depth-rim+0.5, 0), 1))))
			case depth >= 0:
				img.SetRGBA(x, y, color.RGBA(ink))
			}
		}
	}
}

func paintTriangle(img *image.RGBA, corners [3]point, levels [3]float64, colors *colorBar) {
	twiceArea := func(a, b, c point) float64 { return (b.x-a.x)*(c.y-a.y) - (b.y-a.y)*(c.x-a.x) }
	a, b, c := corners[0], corners[1], corners[2]
	whole := twiceArea(a, b, c)
	r := pixelsOver(img, box{min(a.x, b.x, c.x), min(a.y, b.y, c.y), max(a.x, b.x, c.x), max(a.y, b.y, c.y)})
	for y := r.Min.Y; y < r.Max.Y && whole != 0; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			p := point{float64(x) + 0.5, float64(y) + 0.5}
			// The slack leaves no pixel unpainted on an edge between two triangles.
			if u, v := twiceArea(p, b, c)/whole, twiceArea(a, p, c)/whole; min(u, v, 1-u-v) >= -1e-9 {
				img.SetRGBA(x, y, color.RGBA(colors.ink(u*levels[0]+v*levels[1]+(1-u-v)*levels[2])))
			}
		}
	}
}
