package plotting

import (
	"errors"

	"gonum.org/v1/plot/vg/draw"
)

// Gonum makes a figure of a *plot.Plot, for what the other types do not draw.
// It keeps gonum/plot's own fonts and look, and can be a panel of a Grid.
type Gonum struct {
	Plot interface{ Draw(draw.Canvas) }
	Size Size
}

// Save writes the figure as .png, .svg or .pdf.
func (g Gonum) Save(path string) error { return save(g, path) }

func (g Gonum) panel() (*panel, error) {
	if isNil(g.Plot) {
		return nil, errors.New("nothing to draw: Plot is nil")
	}
	return &panel{size: g.Size, shape: 0.62, marks: func(c *canvas, f frame) {
		g.Plot.Draw(draw.Canvas{Canvas: c.surface, Rectangle: f.vg()})
	}}, nil
}
