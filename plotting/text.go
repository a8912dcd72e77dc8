package plotting

import (
	"image/color"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// Text is filled as glyph outlines: gonum/plot's PDF fonts stop at Latin-1, and
// an SVG would depend on the reader's fonts.

const (
	titleSize = 10.5
	labelSize = 9
	tickSize  = 8

	lineSpacing = 1.25
	unitsPerEm  = 2048
)

// typeset calls place with the origin and scale of each glyph of one line, and
// returns the line's width, all in ems.
func (f *typeface) typeset(line string, place func(g *glyph, at point, scale float64)) float64 {
	at, scale := point{}, 1.0
	runes := []rune(line)
	for i := 0; i < len(runes); i++ {
		r := runes[i]
		switch {
		case scale == 1 && (r == '^' || r == '_') && opensScript(runes[i+1:]):
			at.y, scale = 0.38, 0.72
			if r == '_' {
				at.y = -0.18
			}
			i++
		case scale < 1 && r == '}':
			at.y, scale = 0, 1
		default:
			if unicode.IsControl(r) {
				r = ' '
			}
			g := f.glyphOf(r)
			place(g, at, scale)
			at.x += g.advance * scale
		}
	}
	return at.x
}

func opensScript(rest []rune) bool {
	return len(rest) > 1 && rest[0] == '{' && strings.ContainsRune(string(rest), '}')
}

func (f *typeface) textWidth(s string, size float64) float64 {
	width := 0.0
	for line := range strings.SplitSeq(s, "\n") {
		width = max(width, f.typeset(line, func(*glyph, point, float64) {}))
	}
	return width * size
}

func textHeight(s string, size float64) float64 {
	if s == "" {
		return 0
	}
	return float64(strings.Count(s, "\n")+1) * lineSpacing * size
}

// wrap breaks s at spaces into lines no wider than width; a longer word is cut.
func (f *typeface) wrap(s string, size, width float64) string {
	if f.textWidth(s, size) <= width {
		return s
	}
	var lines []string
	for paragraph := range strings.SplitSeq(s, "\n") {
		line := ""
		// A name stays with its value.
		for word := range strings.SplitSeq(strings.ReplaceAll(paragraph, " = ", "\u00a0=\u00a0"), " ") {
			if line != "" && f.textWidth(line+" "+word, size) > width {
				lines, line = append(lines, line), ""
			} else if line != "" {
				line += " "
			}
			for _, r := range word {
				if line != "" && f.textWidth(line+string(r), size) > width+size/2 {
					lines, line = append(lines, line), ""
				}
				line += string(r)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// lettering says how to set a text. alignX and alignY name the point of its box
// that is anchored: 0 is left or bottom, 1 right or top, before any turn.
type lettering struct {
	size           float64
	color          color.NRGBA
	alignX, alignY float64
	upright        bool // turned to read upwards
}

func (c *canvas) text(s string, anchor point, l lettering) {
	var path vg.Path
	top := (1 - l.alignY) * textHeight(s, l.size)
	for row, line := range strings.Split(s, "\n") {
		left := -l.alignX * c.face.textWidth(line, l.size)
		baseline := top - (float64(row)*lineSpacing+(lineSpacing+c.face.orSans().capHeight)/2)*l.size
		c.face.typeset(line, func(g *glyph, at point, scale float64) {
			path = g.appendTo(path, func(p fixed.Point26_6) vg.Point {
				x := left + (at.x+scale*float64(p.X)/unitsPerEm)*l.size
				y := baseline + (at.y-scale*float64(p.Y)/unitsPerEm)*l.size
				if l.upright {
					x, y = -y, x
				}
				return point{anchor.x + x, anchor.y + y}.vg()
			})
		})
	}
	c.fillPath(path, l.color)
}

func (g *glyph) appendTo(path vg.Path, onPage func(fixed.Point26_6) vg.Point) vg.Path {
	var last vg.Point
	for _, s := range g.segments {
		p := onPage(s.Args[0])
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(p)
		case sfnt.SegmentOpLineTo:
			path.Line(p)
		default: // TrueType curves are quadratic, and PDF has only cubic ones
			control := p.Scale(2.0 / 3)
			p = onPage(s.Args[1])
			path.CubeTo(last.Scale(1.0/3).Add(control), p.Scale(1.0/3).Add(control), p)
		}
		last = p
	}
	return path
}
