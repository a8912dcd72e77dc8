package plotting

import "math"

// panel is one set of axes with its content: what every figure type reduces to.
type panel struct {
	title  string
	size   Size
	x, y   *scale    // nil for a panel with no axes
	colors *colorBar // nil if colour shows no number
	series []*Series // coloured by the page, and listed in its legend
	equal  bool      // a unit is equally long on both axes
	boxed  bool      // framed, with no grid lines
	shape  float64   // preferred height over width, 0 for the page's default
	least  point     // the smallest area that is legible
	face   *typeface
	marks  func(c *canvas, f frame)
}

// frame is a panel's data area on the page.
type frame struct {
	box
	x, y *scale
}

func (f frame) atX(x float64) float64 { return f.left + f.x.fraction(x)*f.width() }
func (f frame) atY(y float64) float64 { return f.bottom + f.y.fraction(y)*f.height() }
func (f frame) at(x, y float64) point { return point{f.atX(x), f.atY(y)} }

func (p point) missing() bool { return math.IsNaN(p.x) || math.IsNaN(p.y) }

const (
	tickLength = 3
	textGap    = 2.5
)

func (p *panel) name() string {
	switch {
	case p == nil:
		return ""
	case p.title != "" || p.x == nil:
		return p.title
	case p.x.Label == "" || p.y.Label == "":
		return p.x.Label + p.y.Label
	}
	return p.y.Label + " against " + p.x.Label
}

// ratio is the height over the width that the data area must have, or 0.
func (p *panel) ratio() float64 {
	if !p.equal {
		return 0
	}
	return min(max((p.y.high-p.y.low)/(p.x.high-p.x.low), 0.01), 100)
}

// within returns the panel's data area in a cell of the page.
func (p *panel) within(cell box) box {
	ratio := p.ratio()
	if ratio == 0 {
		return cell
	}
	width, c := min(cell.width(), cell.height()/ratio), cell.center()
	return box{c.x - width/2, c.y - width*ratio/2, c.x + width/2, c.y + width*ratio/2}
}

// numberRoom is the depth of an axis's ticks and their labels, by the given measure.
func (s *scale) numberRoom(measure func(string, float64) float64) float64 {
	if len(s.ticks) == 0 {
		return 0
	}
	room := 0.0
	for _, t := range s.ticks {
		if !s.unlabeled {
			room = max(room, measure(t.label, tickSize)+textGap)
		}
	}
	return tickLength + room
}

// label returns the axis's label, wrapped to its length.
func (s *scale) label(length float64) string {
	if s.unlabeled {
		return ""
	}
	return s.face.wrap(s.Label, labelSize, length+4)
}

func (s *scale) labelRoom(length float64) float64 {
	if label := s.label(length); label != "" {
		return textHeight(label, labelSize) + textGap
	}
	return 0
}

func (p *panel) heading(cell box) string { return p.face.wrap(p.title, labelSize, cell.width()+4) }

// margins chooses the ticks for a cell of this size, and returns the room needed on each side.
func (p *panel) margins(cell box) box {
	m, area := box{}, p.within(cell)
	if p.title != "" {
		m.top = textHeight(p.heading(cell), labelSize) + 4
	}
	if p.x != nil {
		p.x.chooseTicks(area.width(), true)
		p.y.chooseTicks(area.height(), false)
		m.left = p.y.numberRoom(p.face.textWidth) + p.y.labelRoom(area.height())
		m.bottom = p.x.numberRoom(textHeight) + p.x.labelRoom(area.width())
		for _, t := range p.x.ticks {
			half := p.face.textWidth(t.label, tickSize)/2 - 4
			m.left, m.right = max(m.left, half-t.at*area.width()), max(m.right, half-(1-t.at)*area.width())
		}
	}
	if p.colors != nil {
		m.right = max(m.right, p.colors.room(area.height()))
	}
	return m
}

func (p *panel) draw(c *canvas, cell box) {
	f := frame{p.within(cell), p.x, p.y}
	c.text(p.heading(cell), point{f.center().x, f.top + 4}, lettering{size: labelSize, color: textInk, alignX: 0.5})
	if p.x != nil && !p.boxed {
		f.drawGrid(c)
	}
	p.marks(c, f)
	if p.x != nil {
		f.drawAxes(c)
	}
	if p.boxed {
		c.border(f.box, axisInk)
	}
	if p.colors != nil {
		p.colors.draw(c, f.box)
	}
}

func (f frame) drawGrid(c *canvas) {
	for _, t := range f.x.ticks {
		if x := f.left + t.at*f.width(); t.label != "" && !f.x.categorical {
			c.rule(point{x, f.bottom}, point{x, f.top}, gridInk)
		}
	}
	for _, t := range f.y.ticks {
		if y := f.bottom + t.at*f.height(); t.label != "" && !f.y.categorical {
			c.rule(point{f.left, y}, point{f.right, y}, gridInk)
		}
	}
}

func (t tick) length() float64 {
	if t.label == "" {
		return 0.55 * tickLength
	}
	return tickLength
}

func (f frame) drawAxes(c *canvas) {
	corner := point{f.left, f.bottom}
	c.rule(corner, point{f.right, f.bottom}, axisInk)
	for _, t := range f.x.ticks {
		x := f.left + t.at*f.width()
		c.rule(point{x, f.bottom}, point{x, f.bottom - t.length()}, axisInk)
		if !f.x.unlabeled {
			c.text(t.label, point{x, f.bottom - tickLength - textGap}, lettering{size: tickSize, color: faintInk, alignX: 0.5, alignY: 1})
		}
	}
	c.text(f.x.label(f.width()), point{f.center().x, f.bottom - f.x.numberRoom(textHeight) - textGap},
		lettering{size: labelSize, color: textInk, alignX: 0.5, alignY: 1})

	c.rule(corner, point{f.left, f.top}, axisInk)
	f.y.drawVertical(c, f.box, f.left, -1)
}

// drawVertical draws ticks and labels beside the line at x: to its left for side −1, to its right for +1.
func (s *scale) drawVertical(c *canvas, area box, x, side float64) {
	for _, t := range s.ticks {
		y := area.bottom + t.at*area.height()
		c.rule(point{x, y}, point{x + side*t.length(), y}, axisInk)
		if !s.unlabeled {
			c.text(t.label, point{x + side*(tickLength+textGap), y}, lettering{size: tickSize, color: faintInk, alignX: (1 - side) / 2, alignY: 0.5})
		}
	}
	c.text(s.label(area.height()), point{x + side*(s.numberRoom(s.face.textWidth)+textGap), area.center().y},
		lettering{size: labelSize, color: textInk, alignX: 0.5, alignY: (1 + side) / 2, upright: true})
}
