package plotting

import (
	"errors"
	"fmt"
	"math"
)

// Bars draws a bar for each category and group, with its value where there is
// room. Bars start at zero, or at the end of a log axis.
type Bars struct {
	Title      string
	Categories []string
	Groups     []Group // each has one value for every category; NaN leaves a gap
	Value      Axis
	Horizontal bool // suits long names
	References []Reference
	Size       Size
}

// Save writes the figure as .png, .svg or .pdf.
func (b Bars) Save(path string) error { return save(b, path) }

func (b Bars) panel() (*panel, error) {
	p, values := &panel{title: b.Title, size: b.Size}, newScale("Value axis", b.Value)
	for i, g := range b.Groups {
		err := g.Color.check()
		if len(g.Values) != len(b.Categories) {
			err = fmt.Errorf("%d Values for %d Categories: give one for each, NaN for none", len(g.Values), len(b.Categories))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", itemName("Groups", i, g.Label), err)
		}
		values.include(g.Values...)
		p.series = append(p.series, &Series{Label: g.Label, Y: g.Values, Color: g.Color, isBar: true})
	}
	if !values.offered {
		return nil, errors.New("nothing to draw: the Groups are empty, or hold only NaN and infinite values")
	}
	leaveRoomForBars(values, b.Horizontal)

	bars := p.series
	p.x, p.y = categoryScale(b.Categories, false), values
	horizontal, vertical := b.References, []Reference(nil)
	if b.Horizontal {
		p.x, p.y, horizontal, vertical = values, categoryScale(b.Categories, true), nil, b.References
		p.shape, p.least.y = 0.1, float64(len(b.Categories))*(8+12*float64(len(bars)))+6
	}
	over, err := newOverlay(p, nil, horizontal, vertical, nil)
	if err != nil {
		return nil, err
	}
	p.marks = func(c *canvas, f frame) {
		thickness, widestLabel := 0.76/float64(len(bars)), 0.0
		for _, s := range bars {
			for _, v := range s.Y {
				widestLabel = max(widestLabel, c.face.textWidth(number(v, 3), tickSize))
			}
		}
		for g, s := range bars {
			for i, v := range s.Y {
				b.drawBar(c, f, float64(i)-0.38+float64(g)*thickness, thickness, v, s.Color, widestLabel)
			}
		}
		over.draw(c, f)
	}
	return p, nil
}

// leaveRoomForBars extends the range to the bars' base, and past their ends for the labels.
func leaveRoomForBars(s *scale, horizontal bool) {
	s.fromZero = true
	if s.Log {
		s.dataLow = math.Floor(s.dataLow - 0.2)
	} else {
		s.include(0)
	}
	room := 0.1 * (s.dataHigh - s.dataLow)
	if !finite(room) {
		return
	}
	if horizontal {
		room *= 1.5
	}
	if s.Log || s.dataHigh > 0 {
		s.dataHigh += room
	}
	if !s.Log && s.dataLow < 0 {
		s.dataLow -= room
	}
}

func (b Bars) drawBar(c *canvas, f frame, from, thickness, value float64, color Color, widestLabel float64) {
	values, names := f.y, f.x
	at := func(name, value float64) point { return point{f.left + name*f.width(), f.bottom + value*f.height()} }
	if b.Horizontal {
		values, names = f.x, f.y
		at = func(name, value float64) point { return point{f.left + value*f.width(), f.bottom + name*f.height()} }
	}
	base, end := values.fraction(0), values.fraction(value)
	if values.Log {
		base = values.fractionOfUnits(values.low)
	}
	if math.IsNaN(end) {
		return
	}
	near, far := names.fraction(from+0.04*thickness), names.fraction(from+0.96*thickness)
	c.fillIn(f.box, []point{at(near, base), at(far, base), at(far, end), at(near, end)}, color.ink())

	tip, side := at((near+far)/2, end), math.Copysign(1, end-base)
	label := lettering{size: tickSize, color: faintInk, alignX: 0.5, alignY: (1 - side) / 2}
	anchor, fits := point{tip.x, tip.y + side}, math.Abs(far-near)*f.width() > widestLabel-8
	fits = fits && f.grow(2).holds(point{tip.x, tip.y + side*textHeight("0", tickSize)})
	if b.Horizontal {
		label.alignX, label.alignY = label.alignY, label.alignX
		anchor = point{tip.x + 3*side, tip.y}
		fits = math.Abs(far-near)*f.height() > tickSize && f.grow(6).holds(point{anchor.x + side*widestLabel, tip.y})
	}
	if fits && f.holds(tip) {
		c.text(number(value, 3), anchor, label)
	}
}
