package plotting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Widths in inches that suit most journals of two columns.
const (
	OneColumn  = 3.4
	TwoColumns = 7.0
)

// Print is a figure as a journal wants it: of an exact width, and with no title, which is left to the caption.
// Panels keep their own titles. Labels are 8 pt, or down to 6 pt where that is needed to fit; less is an error.
type Print struct {
	Figure Figure
	Width  float64 // in inches; 0 is OneColumn
	Height float64 // 0 is chosen to suit the content
	// Serif sets text in Liberation Serif, which looks and measures like Times.
	Serif bool
}

// Save writes the figure as .png, .svg or .pdf.
func (p Print) Save(path string) error { return save(p, path) }

func (p Print) original() Figure { return p.Figure }

func (p Print) panel() (*panel, error) {
	return nil, errors.New("a Print cannot be a panel of a Grid: put the Grid in it instead")
}

const (
	// A panel is comfortable at the first width in points, and legible at the second.
	roomyCell, legibleCell = 60, 34
	// columnOfPanels is the least width in inches that a Grid with no Cols gives to each.
	columnOfPanels = 2.2
)

func (p Print) page() (*page, error) {
	size := Size{cmp.Or(p.Width, OneColumn), p.Height}
	if err := size.check(); err != nil {
		return nil, err
	}
	if inner, ok := p.Figure.(Print); ok {
		p.Figure = inner.Figure
	}
	if g, ok := p.Figure.(Grid); ok && g.Cols == 0 && g.RowLabels == nil && len(g.Panels) > 0 {
		most := max(int(size.Width/columnOfPanels), min(len(g.Panels)/2, 2), 1)
		rows := (len(g.Panels) + most - 1) / most
		g.Cols = (len(g.Panels) + rows - 1) / rows
		p.Figure = g
	}
	sheet, err := collect(p.Figure)
	if err != nil {
		return nil, err
	}
	if sheet.title = ""; len(sheet.cells) == 1 {
		sheet.cells[0].title = ""
	}
	if p.Serif {
		sheet.setFace(serif())
	}
	// Each zoom makes a whole number of dots at 300 dpi.
	for _, step := range []struct{ zoom, cell float64 }{{0.9, roomyCell}, {0.8, roomyCell}, {0.67, legibleCell}} {
		sheet.zoom, sheet.size = step.zoom, Size{size.Width / step.zoom, size.Height / step.zoom}
		if sheet.layOut(); sheet.fits(step.cell / step.zoom) {
			return sheet, nil
		}
	}
	return nil, fmt.Errorf("the figure, with %d × %d panels, does not fit in %g inches with labels of 6 pt: "+
		"make it wider (two columns are %g), leave out its height, or show fewer panels", sheet.rows(), sheet.cols, size.Width, TwoColumns)
}

// fits reports whether the laid-out page keeps to its size, with cells of at least that width.
func (p *page) fits(cell float64) bool {
	_, least, _ := p.preferences()
	return p.cell.x >= max(cell, least.x) && (p.size.Height == 0 || p.cell.y > max(leastCell, least.y/2))
}

func (p *page) setFace(f *typeface) {
	p.face = f
	for _, cell := range slices.DeleteFunc(slices.Clone(p.cells), func(cell *panel) bool { return cell == nil }) {
		if cell.face = f; cell.x != nil {
			cell.x.face, cell.y.face = f, f
		}
		if cell.colors != nil {
			cell.colors.face = f
		}
	}
}
