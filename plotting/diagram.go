package plotting

import (
	"cmp"
	"math"

	"gonum.org/v1/plot/vg"
)

// Diagram draws an architecture as blocks that flow from left to right.
type Diagram struct {
	Title  string
	Blocks []Block
	Frames []Frame
	Size   Size
}

// Block is one box of a Diagram. An arrow reaches it from the block before it
// in its row. A Label of one symbol, such as "+" or "×", is drawn in a circle.
type Block struct {
	Label string
	Name  string   // what From and Frame call it; empty is its Label
	Row   int      // 0 is the top row
	From  []string // more arrows, each from the latest earlier block of that name: skips, branches
	Color Color    // empty is Blue
	Plain bool     // text with no box, for an input or output
}

// Frame is a dashed outline around the blocks from First to Last, labelled for example "× L".
type Frame struct{ First, Last, Label string }

// Save writes the figure as .png, .svg or .pdf.
func (d Diagram) Save(path string) error { return save(d, path) }

func (d Diagram) panel() (*panel, error) {
	s, err := d.sketch()
	if err != nil {
		return nil, err
	}
	natural := point{s.bounds.width(), s.bounds.height()}
	zoom := min(1, 660/natural.x)
	p := &panel{title: d.Title, size: d.Size, shape: 0.01, least: point{zoom * natural.x, zoom * natural.y}}
	largest := 1.0 // text keeps the size that it has in other figures, unless a Size asks for more
	if d.Size.Width == 0 {
		p.size.Width = max(zoom*natural.x, sans().textWidth(d.Title, titleSize)/2, pointsPerInch)/pointsPerInch + 0.25
	} else {
		p.shape, p.least, largest = natural.y/natural.x, point{}, math.Inf(1)
	}
	p.marks = func(c *canvas, f frame) {
		zoom := min(f.width()/natural.x, f.height()/natural.y, largest)
		s.draw(c, d.Frames, zoom, func(p point) point {
			return point{f.center().x + zoom*(p.x-s.bounds.center().x), f.center().y + zoom*(p.y-s.bounds.center().y)}
		})
	}
	return p, nil
}

func (s *sketch) draw(c *canvas, frames []Frame, zoom float64, onPage func(point) point) {
	place := func(points []point) []point {
		out := make([]point, len(points))
		for i, p := range points {
			out[i] = onPage(p)
		}
		return out
	}
	for i, b := range s.frames {
		c.stroke(pen{axisInk, 0.7 * zoom, []vg.Length{3, 2}}, place(b.outline(5))...)
		c.text(frames[i].Label, onPage(point{b.center().x, b.bottom - 2}), lettering{size: tickSize * zoom, color: faintInk, alignX: 0.5, alignY: 1})
	}
	for _, arrow := range s.arrows {
		line := place(arrow)
		tip, before := line[len(line)-1], line[len(line)-2]
		sin, cos := math.Sincos(math.Atan2(tip.y-before.y, tip.x-before.x))
		base := point{tip.x - 5*zoom*cos, tip.y - 5*zoom*sin}
		line[len(line)-1] = base
		c.stroke(pen{color: faintInk, width: 0.9 * zoom}, line...)
		c.fill([]point{tip, {base.x - 2.3*zoom*sin, base.y + 2.3*zoom*cos}, {base.x + 2.3*zoom*sin, base.y - 2.3*zoom*cos}}, faintInk)
	}
	for i, b := range s.blocks {
		ink, radius := cmp.Or(b.Color, Blue).ink(), 4.0
		if b.round() {
			ink, radius = cmp.Or(b.Color, Gray).ink(), 7.5
		}
		if outline := place(s.boxes[i].outline(radius)); !b.Plain {
			c.fill(outline, blend(paper, ink, 0.15))
			c.stroke(pen{color: ink, width: 0.9 * zoom}, outline...)
		}
		c.text(b.Label, onPage(s.boxes[i].center()), lettering{size: labelSize * zoom, color: textInk, alignX: 0.5, alignY: 0.5})
	}
}
