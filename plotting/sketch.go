package plotting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

const (
	arrowRoom = 22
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

func (b Block) name() string { return cmp.Or(b.Name, b.Label) }

func (b Block) round() bool {
	return !b.Plain && slices.Contains([]string{"+", "−", "-", "×", "·", "∗", "⊙", "∘", "Σ"}, b.Label)
}

func (b Block) size() point {
	w, h := sans().textWidth(b.Label, labelSize), textHeight(b.Label, labelSize)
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
		rowHeight = max(rowHeight, b.size().y+36)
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

// routeSkips leads each skip connection over its row, and over the shorter skips, that it passes.
func (s *sketch) routeSkips(skips [][2]int) {
	slices.SortStableFunc(skips, func(a, b [2]int) int { return (a[1] - a[0]) - (b[1] - b[0]) })
	heights := make([]float64, len(skips))
	for k, skip := range skips {
		from, to, row := s.boxes[skip[0]], s.boxes[skip[1]], s.blocks[skip[0]].Row
		top := from.top
		for i, b := range s.blocks {
			if b.Row == row {
				top = max(top, s.boxes[i].top)
			}
		}
		for m, other := range skips[:k] {
			if s.blocks[other[0]].Row == row && other[0] < skip[1] && skip[0] < other[1] {
				top = max(top, heights[m]-3)
			}
		}
		heights[k] = top + skipRise
		x := from.right + 0.45*arrowRoom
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
