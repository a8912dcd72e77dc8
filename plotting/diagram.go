package plotting

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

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

const (
	arrowRoom = 17
	skipRise  = 9
)

// sketch is a diagram laid out at its natural size.
type sketch struct {
	blocks []Block
	boxes  []box
	arrows [][]point
	frames []box
	bounds box
}

func (d Diagram) panel() (*panel, error) {
	s, err := d.sketch()
	if err != nil {
		return nil, err
	}
	natural := point{s.bounds.width(), s.bounds.height()}
	zoom := min(1, 660/natural.x)
	p := &panel{title: d.Title, size: d.Size, shape: natural.y / natural.x, least: point{0, zoom * natural.y}}
	if d.Size.Width == 0 {
		p.size.Width = max(zoom*natural.x, textWidth(d.Title, titleSize)/2, pointsPerInch)/pointsPerInch + 0.25
	} else {
		p.least = point{}
	}
	p.marks = func(c *canvas, f frame) {
		zoom := min(f.width()/natural.x, f.height()/natural.y)
		s.draw(c, d.Frames, zoom, func(p point) point {
			return point{f.center().x + zoom*(p.x-s.bounds.center().x), f.center().y + zoom*(p.y-s.bounds.center().y)}
		})
	}
	return p, nil
}

func (b Block) name() string { return cmp.Or(b.Name, b.Label) }

func (b Block) round() bool {
	return !b.Plain && slices.Contains([]string{"+", "−", "-", "×", "·", "∗", "⊙", "∘", "Σ"}, b.Label)
}

func (b Block) size() point {
	w, h := textWidth(b.Label, labelSize), textHeight(b.Label, labelSize)
	switch {
	case b.round():
		return point{15, 15}
	case b.Plain:
		return point{w + 6, h + 4}
	}
	return point{max(w+14, 24), max(h+10, 26)}
}

// latest returns the index of the last of blocks with the given name.
func latest(blocks []Block, name string) (int, error) {
	var names []string
	for i, b := range slices.Backward(blocks) {
		if b.name() == name {
			return i, nil
		}
		names = slices.Insert(names, 0, b.name())
	}
	return 0, fmt.Errorf("no block named %q comes before it, only %q", name, names)
}

func (d Diagram) sketch() (*sketch, error) {
	if len(d.Blocks) == 0 {
		return nil, errors.New("nothing to draw: the Diagram has no Blocks")
	}
	s := &sketch{blocks: d.Blocks}
	rowHeight := 0.0
	for _, b := range d.Blocks {
		rowHeight = max(rowHeight, b.size().y+44)
	}
	last := map[int]int{} // the latest block of each row
	var skips [][2]int
	for i, b := range d.Blocks {
		err := b.Color.check()
		if b.Row < 0 || b.Row > 20 {
			err = fmt.Errorf("the Row is %d: it must be from 0 to 20", b.Row)
		}
		sources := make([]int, len(b.From))
		for k := 0; k < len(sources) && err == nil; k++ {
			sources[k], err = latest(d.Blocks[:i], b.From[k])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", itemName("Blocks", i, b.Label), err)
		}
		size, left, y := b.size(), 0.0, -rowHeight*float64(b.Row)
		previous, follows := last[b.Row]
		if follows {
			left = s.boxes[previous].right + arrowRoom
		}
		for _, j := range sources {
			if !follows { // a branch starts to the right of its source
				left = max(left, s.boxes[j].center().x+arrowRoom)
			} else if d.Blocks[j].Row != b.Row {
				left = max(left, s.boxes[j].right+arrowRoom-size.x/2)
			}
		}
		here := box{left, y - size.y/2, left + size.x, y + size.y/2}
		s.boxes, last[b.Row] = append(s.boxes, here), i
		if follows {
			s.arrows = append(s.arrows, []point{{s.boxes[previous].right, y}, {left, y}})
		}
		for _, j := range sources {
			if d.Blocks[j].Row != b.Row {
				s.arrows = append(s.arrows, elbow(s.boxes[j], here, !follows))
			} else if j != previous {
				skips = append(skips, [2]int{j, i})
			}
		}
	}
	s.routeSkips(skips)
	return s, s.enclose(d.Frames)
}

// elbow joins blocks of different rows: into the side of one that starts a row, else into its top or bottom.
func elbow(from, to box, startsRow bool) []point {
	a, b := from.center(), to.center()
	exit, entry := from.bottom, to.top
	if a.y < b.y {
		exit, entry = from.top, to.bottom
	}
	if startsRow {
		return []point{{a.x, exit}, {a.x, b.y}, {to.left, b.y}}
	}
	return []point{{from.right, a.y}, {b.x, a.y}, {b.x, entry}}
}

// routeSkips leads each skip connection over the blocks, and over the shorter skips, that it passes.
func (s *sketch) routeSkips(skips [][2]int) {
	slices.SortStableFunc(skips, func(a, b [2]int) int { return (a[1] - a[0]) - (b[1] - b[0]) })
	heights := make([]float64, len(skips))
	for k, skip := range skips {
		from, to, row := s.boxes[skip[0]], s.boxes[skip[1]], s.blocks[skip[0]].Row
		top := from.top
		for i := skip[0]; i <= skip[1]; i++ {
			if s.blocks[i].Row == row {
				top = max(top, s.boxes[i].top)
			}
		}
		for m, other := range skips[:k] {
			if s.blocks[other[0]].Row == row && other[0] < skip[1] && skip[0] < other[1] {
				top = max(top, heights[m]-3)
			}
		}
		heights[k] = top + skipRise
		x := from.right + 0.35*arrowRoom
		s.arrows = append(s.arrows, []point{{x, from.center().y}, {x, heights[k]}, {to.center().x, heights[k]}, {to.center().x, to.top}})
	}
}

func (b box) union(o box) box {
	return box{min(b.left, o.left), min(b.bottom, o.bottom), max(b.right, o.right), max(b.top, o.top)}
}

// enclose places the frames and finds the bounds of the whole.
func (s *sketch) enclose(frames []Frame) error {
	s.bounds = s.boxes[0]
	for _, b := range s.boxes {
		s.bounds = s.bounds.union(b)
	}
	for _, p := range slices.Concat(s.arrows...) {
		s.bounds = s.bounds.union(box{p.x, p.y, p.x, p.y})
	}
	for i, f := range frames {
		last, err := latest(s.blocks, f.Last)
		first := 0
		if err == nil {
			first, err = latest(s.blocks[:last+1], f.First)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", itemName("Frames", i, f.Label), err)
		}
		outline := s.boxes[first]
		for _, b := range s.boxes[first : last+1] {
			outline = outline.union(b)
		}
		for _, a := range s.arrows { // the skips that end inside
			if len(a) == 4 && outline.grow(1).holds(a[3]) && a[0].x > outline.left-arrowRoom {
				outline = outline.union(box{a[1].x + 2, a[1].y, a[2].x, a[1].y})
			}
		}
		outline = outline.grow(5)
		s.frames = append(s.frames, outline)
		outline.bottom -= textHeight(f.Label, tickSize) + 2
		s.bounds = s.bounds.union(outline)
	}
	s.bounds = s.bounds.grow(2)
	return nil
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
