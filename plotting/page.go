package plotting

import (
	"cmp"
	"math"
)

// page lays out panels in equal cells, under a title and one legend.
type page struct {
	title     string
	size      Size
	cols      int
	cells     []*panel // by rows; nil leaves a gap
	rowLabels []string
	legend    legend
	face      *typeface
	zoom      float64 // if not 0, the page is laid out, and is drawn at this scale

	width, height float64
	cell          point // the size of every data area
	margins       []box // around the cells of each column (left, right) and row (bottom, top)
}

const (
	pageMargin = 8
	cellGap    = 10
	leastCell  = 24
)

func (p *page) rows() int { return (len(p.cells) + p.cols - 1) / p.cols }

// layOut sizes the cells. Ticks depend on a cell's size, and its size on the
// room that ticks take, so a few rounds settle both.
func (p *page) layOut() {
	cols, rows := float64(p.cols), float64(p.rows())
	shape, least, rigid := p.preferences()
	wanted := pointsPerInch * cmp.Or(p.size.Width, []float64{6.2, 8.6, 9.4}[min(p.cols, 3)-1])
	p.width = wanted
	p.cell = point{wanted / cols, wanted / cols * shape}
	for range 3 {
		extra := p.measure()
		p.cell.x = (wanted - extra.x) / cols
		if p.size.Width == 0 {
			p.cell.x = max(p.cell.x, least.x)
		}
		p.cell.x = max(p.cell.x, leastCell)
		switch {
		case p.size.Height != 0:
			p.cell.y = (pointsPerInch*p.size.Height - extra.y) / rows
		case p.size.Width == 0:
			p.cell.y = max(min(p.cell.x*shape, 240, max(620/rows, 110)), least.y)
		default:
			p.cell.y = max(p.cell.x*shape, least.y)
		}
		p.cell.y = max(p.cell.y, leastCell)
		if rigid && p.size.Width == 0 {
			p.cell.x = max(min(p.cell.x, p.cell.y/shape), least.x, 3*leastCell/cols)
		}
		p.width = max(cols*p.cell.x+extra.x, min(p.face.textWidth(p.title, titleSize)+2*pageMargin, 0.8*wanted))
	}
	// The last round's margins are final; the cells absorb any difference from a fixed size.
	extra := p.measure()
	if p.size.Width != 0 {
		p.cell.x = max((wanted-extra.x)/cols, leastCell)
		p.width = wanted
	}
	if p.size.Height != 0 {
		p.cell.y = max((pointsPerInch*p.size.Height-extra.y)/rows, leastCell)
	}
	p.width, p.height = max(p.width, cols*p.cell.x+extra.x), rows*p.cell.y+extra.y
	if p.zoom == 0 {
		p.width, p.height = math.Ceil(p.width-1e-6), math.Ceil(p.height-1e-6)
	}
}

// preferences returns the cells' height over width, their least size, and
// whether every panel has a fixed shape, so that a wider cell would be wasted.
func (p *page) preferences() (shape float64, least point, rigid bool) {
	rigid = true
	for _, cell := range p.cells {
		if cell != nil {
			shape = max(shape, cmp.Or(cell.ratio(), cell.shape, []float64{0.52, 0.66, 0.74}[min(p.cols, 3)-1]))
			least = point{max(least.x, cell.least.x), max(least.y, cell.least.y)}
			rigid = rigid && (cell.equal || cell.x == nil)
		}
	}
	return shape, least, rigid
}

// measure sets the margins for the present cell size, and returns all the room that is not cells.
func (p *page) measure() point {
	p.margins = make([]box, max(p.cols, p.rows()))
	for i, cell := range p.cells {
		if cell != nil {
			m, col, row := cell.margins(box{0, 0, p.cell.x, p.cell.y}), &p.margins[i%p.cols], &p.margins[i/p.cols]
			col.left, col.right = max(col.left, m.left), max(col.right, m.right)
			row.bottom, row.top = max(row.bottom, m.bottom), max(row.top, m.top)
		}
	}
	extra := point{
		2*pageMargin + cellGap*float64(p.cols-1) + p.rowLabelRoom(),
		2*pageMargin + cellGap*float64(p.rows()-1) + p.titleRoom() + p.legend.height(p.face, p.width-2*pageMargin),
	}
	for _, m := range p.margins {
		extra = point{extra.x + m.left + m.right, extra.y + m.bottom + m.top}
	}
	return extra
}

func (p *page) heading() string { return p.face.wrap(p.title, titleSize, p.width-2*pageMargin+1) }

func (p *page) titleRoom() float64 {
	if p.title == "" {
		return 0
	}
	return textHeight(p.heading(), titleSize) + 5
}

func (p *page) rowLabel(row int) string {
	return p.face.wrap(p.rowLabels[row], labelSize, p.cell.y+cellGap/2)
}

func (p *page) rowLabelRoom() float64 {
	room := 0.0
	for row := range p.rowLabels {
		room = max(room, textHeight(p.rowLabel(row), labelSize)+6)
	}
	return room
}

func (p *page) draw(c *canvas) {
	c.face = p.face
	if c.pixels == nil {
		c.fill(box{0, 0, p.width, p.height}.corners(), paper)
	}
	used := p.rowLabelRoom() + float64(p.cols)*(p.cell.x+cellGap) - cellGap
	for _, m := range p.margins {
		used += m.left + m.right
	}
	left, top := (p.width-used)/2, p.height-pageMargin

	// Headings are centred on the data, as far as they fit.
	middle := p.width/2 + (p.rowLabelRoom()+p.margins[0].left-p.margins[p.cols-1].right)/2
	center := func(width float64) float64 {
		return max(min(middle, p.width-pageMargin-width/2), min(pageMargin+width/2, p.width/2))
	}
	c.text(p.heading(), point{center(p.face.textWidth(p.heading(), titleSize)), top}, lettering{size: titleSize, color: textInk, alignX: 0.5, alignY: 1})
	top -= p.titleRoom()
	top = p.legend.draw(c, top, p.width-2*pageMargin, center)

	for row := range p.rows() {
		top -= p.margins[row].top
		if row < len(p.rowLabels) {
			c.text(p.rowLabel(row), point{left, top - p.cell.y/2}, lettering{size: labelSize, color: textInk, alignX: 0.5, alignY: 1, upright: true})
		}
		x := left + p.rowLabelRoom()
		for col := range p.cols {
			x += p.margins[col].left
			if i := row*p.cols + col; i < len(p.cells) && p.cells[i] != nil {
				p.cells[i].draw(c, box{x, top - p.cell.y, x + p.cell.x, top})
			}
			x += p.cell.x + p.margins[col].right + cellGap
		}
		top -= p.cell.y + p.margins[row].bottom + cellGap
	}
}
