// Package frontal solves the complex symmetric system of a rectangular grid of equal elements, by
// multifrontal LDLᵀ factorisation in nested-dissection order.
//
// The matrix is the sum of one real element matrix over all cells, plus a diagonal that changes
// from one factorisation to the next. The diagonal is complex only on the left, right and bottom
// edges, so every front away from them is factored in real arithmetic, at a quarter of the cost.
// The top row of nodes is held at zero. Vectors list all nodes row by row, the top row included.
package frontal

import (
	"encoding/binary"

	"github.com/oplab/oplab/solvers/helmholtz/internal/panel"
)

// Grid describes the part of the matrix that all factorisations share.
type Grid struct {
	Rows, Cols int // of cells
	Order      int // a cell has (Order+1)² nodes
	// Element returns an entry of the element matrix. A cell's nodes are numbered row by row.
	Element func(a, b int) float64
}

// Plan is the order of elimination for one Grid. It is safe for concurrent use.
type Plan struct {
	root   *front
	values int   // the length of the factors
	levels []int // the size of the largest front at each depth of the tree
	widest int   // the largest stride
}

// A front is the dense matrix on which a box of cells eliminates what is left of its inner nodes.
// Only its upper triangle is kept. A complex row is stored as a row of real parts, then one of imaginary parts.
type front struct {
	nodes    []int32 // the pivots, then the box's border, in the order of elimination
	pivots   int
	parts    int // 1 if real, 2 if complex
	stride   int
	offset   int       // of its rows in the factors
	children [2]*front // nil in a leaf
	entries  []entry   // in a leaf: the sum of its element matrices
	runs     []run     // where its border lies in its parent
}

type entry struct {
	at    int
	value float64
}

// A run is a stretch of nodes that are consecutive both in a front and in its parent.
type run struct{ from, to, length int }

type planner struct {
	Grid
	*Plan
	whole  box
	cuts   map[shape]cut
	leaves map[string][]entry // leaves that are numbered alike share their entries
}

// NewPlan analyses a grid.
func NewPlan(g Grid) *Plan {
	p := planner{g, &Plan{}, box{0, 0, g.Rows * g.Order, g.Cols * g.Order}, map[shape]cut{}, map[string][]entry{}}
	p.root = p.dissect(p.whole, nil, 0)
	return p.Plan
}

// dissect plans the elimination of a box, given the nodes of its parent's front.
func (p *planner) dissect(b box, parent []int32, depth int) *front {
	c := p.bestCut(b)
	halves, pivots := p.split(b, c)
	f := &front{parts: p.parts(b), nodes: make([]int32, 0, pivots.nodes()+p.border(b))}
	for row := pivots.top; row <= pivots.bottom; row++ {
		for col := pivots.left; col <= pivots.right; col++ {
			f.nodes = append(f.nodes, int32(row*(p.whole.right+1)+col))
		}
	}
	f.pivots = len(f.nodes)
	// The border keeps the parent's order, so that an upper triangle lands in an upper triangle.
	for i, node := range parent {
		if row, col := p.position(node); row < b.top || row > b.bottom || col < b.left || col > b.right {
			continue
		}
		if last := len(f.runs) - 1; last >= 0 && f.runs[last].to+f.runs[last].length == i {
			f.runs[last].length++
		} else {
			f.runs = append(f.runs, run{len(f.nodes), i, 1})
		}
		f.nodes = append(f.nodes, node)
	}
	f.stride = f.width()
	if f.stride%32 == 0 && f.stride > 32 {
		f.stride += panel.Height // or a column would fall in a few sets of the cache
	}
	if depth == len(p.levels) {
		p.levels = append(p.levels, 0)
	}
	p.levels[depth] = max(p.levels[depth], f.parts*f.width()*f.stride)
	p.widest = max(p.widest, f.stride)
	if c.isLeaf() {
		f.entries = p.assemble(f, b)
	} else {
		for i, half := range halves {
			f.children[i] = p.dissect(half, f.nodes, depth+1)
		}
	}
	f.offset = p.values
	p.values += f.stored()
	return f
}

// assemble sums the element matrices of a leaf's cells.
func (p *planner) assemble(f *front, b box) []entry {
	cols := b.right - b.left + 1
	index := make([]int, b.nodes()) // of each node of the box in the front, from 1; 0 on the top row
	for i, node := range f.nodes {
		row, col := p.position(node)
		index[(row-b.top)*cols+col-b.left] = i + 1
	}
	key := []byte{byte(f.parts), byte(cols)}
	for _, i := range index {
		key = binary.AppendUvarint(key, uint64(i))
	}
	if entries, ok := p.leaves[string(key)]; ok {
		return entries
	}
	sum, side := make([]float64, f.parts*f.width()*f.stride), p.Order+1
	for row := 0; row < b.bottom-b.top; row += p.Order {
		for col := 0; col < b.right-b.left; col += p.Order {
			local := func(a int) int { return index[(row+a/side)*cols+col+a%side] - 1 }
			for a := range side * side {
				for c := range side * side {
					if i, j := local(a), local(c); 0 <= i && i <= j {
						sum[i*f.parts*f.stride+j] += p.Element(a, c)
					}
				}
			}
		}
	}
	var entries []entry
	for at, value := range sum {
		if value != 0 {
			entries = append(entries, entry{at, value})
		}
	}
	p.leaves[string(key)] = entries
	return entries
}

func (p *planner) position(node int32) (row, col int) {
	return int(node) / (p.whole.right + 1), int(node) % (p.whole.right + 1)
}

// width is the number of columns, padded with zeros.
func (f *front) width() int { return panel.Pad(len(f.nodes)) }

// stored is the length of the front's share of the factors: the inverse pivots, then the pivot rows
// of DLᵀ, each from the column returned by start.
func (f *front) stored() int {
	n := panel.Pad(f.parts * f.pivots)
	for i := range f.pivots {
		n += f.parts * (f.width() - start(i))
	}
	return n
}

// start is the first column that is computed and kept in row i.
func start(i int) int { return i &^ (panel.Height - 1) }
