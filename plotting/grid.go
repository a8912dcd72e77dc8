package plotting

import (
	"errors"
	"fmt"
	"math"
)

// Grid sets figures side by side in equal cells, under one legend. Series with
// the same label get the same colour in every panel.
type Grid struct {
	Title     string
	Panels    []Figure // row by row; nil leaves a gap. Their own Size is ignored.
	Cols      int      // panels in a row; 0 is up to 4, in rows as even as possible
	RowLabels []string // written to the left of the rows

	// ShareX and ShareY give one range to all axes with equal Label, Log, Min and
	// Max, and show the numbers only at the bottom or the left of such a run.
	ShareX, ShareY bool
	// ShareColor gives one range to all maps with an equal ColorScale, and draws
	// one colour bar for neighbours in a row. Use labels to keep groups apart.
	ShareColor bool

	Size Size
}

// Save writes the figure as .png, .svg or .pdf.
func (g Grid) Save(path string) error { return save(g, path) }

func (g Grid) panel() (*panel, error) {
	return nil, errors.New("a Grid cannot be a panel of another: list its panels instead")
}

func (g Grid) page() (*page, error) {
	n := len(g.Panels)
	p := &page{title: g.Title, size: g.Size, cols: min(g.Cols, n), rowLabels: g.RowLabels, cells: make([]*panel, n)}
	blame := func(i int, err error) error {
		if n > 1 {
			return fmt.Errorf("in Panels[%d]: %w", i, err)
		}
		return err
	}
	empty := true
	for i, f := range g.Panels {
		if isNil(f) {
			continue
		}
		cell, err := f.panel()
		if err != nil {
			return nil, blame(i, err)
		}
		p.cells[i], empty = cell, false
	}
	switch {
	case empty:
		return nil, errors.New("the Grid has no Panels")
	case g.Cols < 0:
		return nil, fmt.Errorf("the Grid has %d Cols: give at least 1, or 0 to choose", g.Cols)
	case g.Cols == 0:
		rows := (n + 3) / 4
		p.cols = (n + rows - 1) / rows
	}
	if len(g.RowLabels) > p.rows() {
		return nil, fmt.Errorf("the Grid has %d RowLabels for %d rows of %d panels: set Cols", len(g.RowLabels), p.rows(), p.cols)
	}

	xs, ys, colors := make([]*scale, n), make([]*scale, n), make([]*scale, n)
	for i, cell := range p.cells {
		if cell != nil {
			xs[i], ys[i] = cell.x, cell.y
			if cell.colors != nil {
				colors[i] = cell.colors.scale
			}
		}
	}
	beside := func(i, j int) bool { return j >= 0 && j < n && i/p.cols == j/p.cols }
	if g.ShareX {
		share(xs, func(i, j int) bool { return j == i+p.cols })
	}
	if g.ShareY {
		share(ys, func(i, j int) bool { return j == i-1 && beside(i, j) })
	}
	if g.ShareColor {
		share(colors, func(i, j int) bool { return j == i+1 && beside(i, j) })
	}
	for i, cell := range p.cells {
		if err := cell.fit(); err != nil {
			return nil, blame(i, err)
		}
	}
	p.legend = colorSeries(p.cells)
	return p, nil
}

// share pools the data of alike scales. Scale i drops its numbers if an alike j speaks for it.
func share(scales []*scale, speaksFor func(i, j int) bool) {
	for i, s := range scales {
		for j, other := range scales {
			if s != nil && other != nil && s.alike(other) {
				s.merge(other)
				s.unlabeled = s.unlabeled || speaksFor(i, j)
			}
		}
	}
}

func (s *scale) alike(o *scale) bool {
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	return s.name == o.name && s.Label == o.Label && s.Log == o.Log && s.Reverse == o.Reverse && s.Hide == o.Hide &&
		same(s.Min, o.Min) && same(s.Max, o.Max) && s.tight == o.tight && s.fromZero == o.fromZero &&
		fmt.Sprint(s.Ticks, s.TickLabels) == fmt.Sprint(o.Ticks, o.TickLabels)
}

func (p *panel) fit() error {
	if p == nil {
		return nil
	}
	if p.colors != nil {
		if err := p.colors.fit(); err != nil {
			return err
		}
	}
	if p.x == nil {
		return nil
	}
	return errors.Join(p.x.fit(), p.y.fit())
}
