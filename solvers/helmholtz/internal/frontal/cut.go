package frontal

import (
	"math"

	"github.com/oplab/oplab/solvers/helmholtz/internal/panel"
)

// A box is a rectangle of nodes, its edges included.
type box struct{ top, left, bottom, right int }

func (b box) nodes() int { return (b.bottom - b.top + 1) * (b.right - b.left + 1) }

// A shape is all that the cost of eliminating a box depends on.
type shape struct {
	height, width int
	onEdge        [4]bool
}

// A cut divides a box after a number of rows, or of columns, of cells. With neither, the box is a
// leaf: one front eliminates all its inner nodes, which for a single cell is static condensation.
type cut struct {
	rows, cols int
	cycles     float64 // the estimated cost of the whole box
}

func (c cut) isLeaf() bool { return c.rows == 0 && c.cols == 0 }

// bestCut finds the cheapest way to halve a box again and again. That is often not across the longer
// side: an edge of the domain shortens a box's border, and an absorbing one makes its front complex.
func (p *planner) bestCut(b box) cut {
	w := p.whole
	key := shape{b.bottom - b.top, b.right - b.left, [4]bool{b.top == 0, b.left == 0, b.bottom == w.bottom, b.right == w.right}}
	if best, ok := p.cuts[key]; ok {
		return best
	}
	rows, cols := key.height/p.Order, key.width/p.Order
	best := cut{cycles: math.Inf(1)}
	for _, c := range [...]cut{{}, {rows: rows / 2}, {cols: cols / 2}} {
		halves, pivots := p.split(b, c)
		c.cycles = frontCycles(pivots.nodes(), p.border(b), p.parts(b))
		if !c.isLeaf() {
			c.cycles += p.bestCut(halves[0]).cycles + p.bestCut(halves[1]).cycles
		}
		if c.cycles < best.cycles {
			best = c
		}
	}
	p.cuts[key] = best
	return best
}

// frontCycles estimates the time of one front: its arithmetic, the moving of its entries and of its
// share of the factors, and a fixed cost for each panel. It is the same on every machine, and so is the plan.
func frontCycles(pivots, border, parts int) float64 {
	e, n, k := float64(pivots), float64(panel.Pad(pivots+border)), float64(parts)
	products := k * k * (n*n*e - n*e*e + e*e*e/3) / 2
	return products/7 + k*(n*n/2+2*(n*e-e*e/2)+10*n) + 200
}

// split returns the halves of a box, and the nodes that its front eliminates.
func (p *planner) split(b box, c cut) (halves [2]box, pivots box) {
	halves, pivots = [2]box{b, b}, p.inside(b)
	if at := b.top + c.rows*p.Order; c.rows > 0 {
		halves[0].bottom, halves[1].top, pivots.top, pivots.bottom = at, at, at, at
	}
	if at := b.left + c.cols*p.Order; c.cols > 0 {
		halves[0].right, halves[1].left, pivots.left, pivots.right = at, at, at, at
	}
	return halves, pivots
}

// inside returns the unknowns of a box that no cell outside it touches.
func (p *planner) inside(b box) box {
	b.top++
	if b.left > 0 {
		b.left++
	}
	if b.bottom < p.whole.bottom {
		b.bottom--
	}
	if b.right < p.whole.right {
		b.right--
	}
	return b
}

// border counts the other unknowns of a box.
func (p *planner) border(b box) int {
	inside := p.inside(b)
	b.top = max(b.top, 1)
	return b.nodes() - inside.nodes()
}

// parts is 2 for a box on an absorbing edge, whose front is complex, and 1 otherwise.
func (p *planner) parts(b box) int {
	if b.left == 0 || b.right == p.whole.right || b.bottom == p.whole.bottom {
		return 2
	}
	return 1
}
