package plotting

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	vgdraw "gonum.org/v1/plot/vg/draw"
)

// Lengths on a page are in points, with y upwards.
type (
	point struct{ x, y float64 }
	box   struct{ left, bottom, right, top float64 }
)

func (p point) vg() vg.Point { return vg.Point{X: vg.Length(p.x), Y: vg.Length(p.y)} }

func (b box) width() float64     { return b.right - b.left }
func (b box) height() float64    { return b.top - b.bottom }
func (b box) center() point      { return point{(b.left + b.right) / 2, (b.bottom + b.top) / 2} }
func (b box) grow(d float64) box { return box{b.left - d, b.bottom - d, b.right + d, b.top + d} }

func (b box) holds(p point) bool {
	return b.left <= p.x && p.x <= b.right && b.bottom <= p.y && p.y <= b.top
}

func (b box) corners() []point {
	return []point{{b.left, b.bottom}, {b.right, b.bottom}, {b.right, b.top}, {b.left, b.top}}
}

func (b box) vg() vg.Rectangle {
	return vg.Rectangle{Min: point{b.left, b.bottom}.vg(), Max: point{b.right, b.top}.vg()}
}

// outline returns b's boundary with corners rounded to radius r.
func (b box) outline(r float64) []point {
	var points []point
	for i, c := range b.grow(-r).corners() {
		for step := range 9 {
			sin, cos := math.Sincos((float64(i+2) + float64(step)/8) * math.Pi / 2)
			points = append(points, point{c.x + r*cos, c.y + r*sin})
		}
	}
	return append(points, points[0])
}

type pen struct {
	color color.NRGBA
	width float64
	dash  []vg.Length
}

// canvas draws on one of gonum/plot's surfaces.
type canvas struct {
	surface vg.Canvas
	dpi     float64
	face    *typeface
	pixels  *image.RGBA   // nil for vector formats
	inks    []color.NRGBA // the opaque colours used, which a palette should keep exactly
}

func (c *canvas) keep(ink color.NRGBA) {
	if ink.A == 255 && !slices.Contains(c.inks, ink) {
		c.inks = append(c.inks, ink)
	}
}

func (c *canvas) fillPath(path vg.Path, ink color.NRGBA) {
	if len(path) > 0 {
		c.keep(ink)
		c.surface.SetColor(ink)
		c.surface.Fill(path)
	}
}

func (c *canvas) fill(polygon []point, ink color.NRGBA) {
	if len(polygon) > 2 {
		path := trace(nil, vgPoints(polygon))
		path.Close()
		c.fillPath(path, ink)
	}
}

func (c *canvas) strokePath(path vg.Path, p pen) {
	if len(path) > 1 {
		c.keep(p.color)
		c.surface.SetColor(p.color)
		c.surface.SetLineWidth(vg.Length(p.width))
		c.surface.SetLineDash(p.dash, 0)
		c.surface.Stroke(path)
	}
}

func (c *canvas) stroke(p pen, line ...point) { c.strokePath(trace(nil, vgPoints(line)), p) }

// fillIn fills the part of polygon that lies in clip.
func (c *canvas) fillIn(clip box, polygon []point, ink color.NRGBA) {
	area := vgdraw.Canvas{Rectangle: clip.vg()}
	if inside := area.ClipPolygonXY(vgPoints(polygon)); len(inside) > 2 {
		path := trace(nil, inside)
		path.Close()
		c.fillPath(path, ink)
	}
}

// strokeIn strokes the parts of lines that lie in clip.
func (c *canvas) strokeIn(clip box, p pen, lines ...[]point) {
	area := vgdraw.Canvas{Rectangle: clip.grow(0.01).vg()}
	var path vg.Path
	for _, line := range lines {
		if len(line) > 1 {
			for _, part := range area.ClipLinesXY(vgPoints(line)) {
				// The rasteriser is quadratic in the crossings of a row, so a noisy
				// curve goes in pieces, which overlap to keep their joins.
				const piece = 64
				for c.pixels != nil && p.dash == nil && len(part) > piece+2 {
					c.strokePath(trace(nil, part[:piece+2]), p)
					part = part[piece:]
				}
				path = trace(path, part)
			}
		}
	}
	c.strokePath(path, p)
}

// rule draws a thin horizontal or vertical line, on whole pixels so that it is crisp.
func (c *canvas) rule(from, to point, ink color.NRGBA) {
	width := 0.5
	b := box{min(from.x, to.x), min(from.y, to.y), max(from.x, to.x), max(from.y, to.y)}
	if c.pixels == nil {
		c.fill(b.grow(width/2).corners(), ink)
		return
	}
	r := c.pixelBounds(b)
	thickness := max(1, int(math.Round(width*c.dpi/pointsPerInch)))
	r.Max = r.Max.Add(image.Pt(thickness, thickness))
	c.keep(ink)
	draw.Draw(c.pixels, r.Sub(image.Pt(thickness/2, thickness/2)), image.NewUniform(ink), image.Point{}, draw.Over)
}

func (c *canvas) border(b box, ink color.NRGBA) {
	corners := b.corners()
	for i, corner := range corners {
		c.rule(corner, corners[(i+1)%4], ink)
	}
}

func (c *canvas) pixelBounds(b box) image.Rectangle {
	at := func(v float64) int { return int(math.Round(v * c.dpi / pointsPerInch)) }
	bottom := 0
	if c.pixels != nil {
		bottom = c.pixels.Rect.Dy()
	}
	return image.Rect(at(b.left), bottom-at(b.top), at(b.right), bottom-at(b.bottom))
}

// paint covers b with an image of the canvas's resolution, whose pixels the caller sets.
func (c *canvas) paint(b box, set func(img *image.RGBA)) {
	r := c.pixelBounds(b)
	if r.Empty() {
		return
	}
	img := image.NewRGBA(image.Rect(0, 0, r.Dx(), r.Dy()))
	set(img)
	if c.pixels == nil {
		c.surface.DrawImage(b.vg(), img)
		return
	}
	draw.Draw(c.pixels, r, img, image.Point{}, draw.Src)
}

func vgPoints(points []point) []vg.Point {
	out := make([]vg.Point, len(points))
	for i, p := range points {
		out[i] = p.vg()
	}
	return out
}

func trace(path vg.Path, line []vg.Point) vg.Path {
	for i, p := range line {
		if i == 0 {
			path.Move(p)
		} else {
			path.Line(p)
		}
	}
	return path
}
