package helmholtz

import (
	"slices"
	"sync"

	"github.com/oplab/oplab/solvers/helmholtz/internal/frontal"
	"github.com/oplab/oplab/solvers/helmholtz/internal/lobatto"
)

// A mesh is the part of the discretisation that depends on neither speed nor frequency.
// Lengths are in cells: the stiffness matrix of a plane problem depends only on their shape.
type mesh struct {
	meshKey
	element    lobatto.Element
	z, x       axis
	plan       func() *frontal.Plan
	workspaces sync.Pool // of *workspace
	residuals  sync.Pool // of *[]complex128
}

type meshKey struct {
	rows, cols, order int
	aspect            float64 // dz/dx
}

// An axis lists the nodes of a line of elements.
type axis []axisNode

type axisNode struct {
	cell      int     // that holds the node
	fraction  float64 // of the way through that cell
	mass      float64
	first     int       // the first node that it is coupled to
	stiffness []float64 // its couplings to that node and the following ones
}

// recent holds the meshes last used, the latest first.
var recent struct {
	sync.Mutex
	meshes []*mesh
}

// meshFor returns the mesh of a medium, which it shares with recent solves if it can.
func meshFor(m *medium) *mesh {
	const kept = 4
	key := meshKey{m.rows, m.cols, m.order, m.dz / m.dx}
	recent.Lock()
	defer recent.Unlock()
	var found *mesh
	if i := slices.IndexFunc(recent.meshes, func(g *mesh) bool { return g.meshKey == key }); i >= 0 {
		found = recent.meshes[i]
		recent.meshes = slices.Delete(recent.meshes, i, i+1)
	} else {
		found = newMesh(key)
	}
	recent.meshes = slices.Insert(recent.meshes[:min(len(recent.meshes), kept-1)], 0, found)
	return found
}

func newMesh(key meshKey) *mesh {
	e := lobatto.New(key.order)
	g := &mesh{meshKey: key, element: e, z: newAxis(e, key.rows-1), x: newAxis(e, key.cols-1)}
	g.plan = sync.OnceValue(func() *frontal.Plan {
		return frontal.NewPlan(frontal.Grid{Rows: key.rows - 1, Cols: key.cols - 1, Order: key.order, Element: g.stiffness})
	})
	g.workspaces.New = func() any { return &workspace{g.plan().NewFactors(), g.newVector()} }
	g.residuals.New = func() any { return new(g.newVector()) }
	return g
}

func newAxis(e lobatto.Element, cells int) axis {
	order := len(e.Nodes) - 1
	a := make(axis, cells*order+1)
	for cell := range cells {
		for i, fraction := range e.Nodes {
			node := axisNode{cell, fraction, e.Weights[i], cell * order, e.Stiffness[i]}
			if i == 0 && cell > 0 { // shared with the cell before
				before := a[cell*order]
				node.mass, node.first = node.mass+before.mass, before.first
				node.stiffness = slices.Concat(before.stiffness, e.Stiffness[0][1:])
				node.stiffness[order] += e.Stiffness[0][0]
			}
			a[cell*order+i] = node
		}
	}
	return a
}

func (g *mesh) newVector() []complex128 { return make([]complex128, len(g.z)*len(g.x)) }

// stiffness returns ∫ ∇φ_a·∇φ_b over a cell. With quadrature on the nodes, only nodes in one row or column are coupled.
func (g *mesh) stiffness(a, b int) float64 {
	e, side := g.element, g.order+1
	az, ax, bz, bx := a/side, a%side, b/side, b%side
	var sum float64
	if az == bz {
		sum += e.Weights[az] * e.Stiffness[ax][bx] * g.aspect
	}
	if ax == bx {
		sum += e.Weights[ax] * e.Stiffness[az][bz] / g.aspect
	}
	return sum
}

// fillDiagonal writes the terms in the wave number k = ω/c: −∫ k²φ² inside, and −i∫ kφ² on the absorbing edges.
func (g *mesh) fillDiagonal(diagonal []complex128, m *medium, omega float64) {
	line := make([]float64, m.cols) // the speed along one row of nodes
	for i, z := range g.z {
		above, below := m.speed[z.cell*m.cols:], m.speed[(z.cell+1)*m.cols:]
		for j := range line {
			line[j] = (1-z.fraction)*above[j] + z.fraction*below[j]
		}
		row := diagonal[i*len(g.x):][:len(g.x)]
		for j := range g.x {
			x := &g.x[j]
			k := omega / ((1-x.fraction)*line[x.cell] + x.fraction*line[x.cell+1])
			kx, kz := k*m.dx*x.mass, k*m.dz*z.mass
			var edges float64
			if j == 0 || j == len(g.x)-1 {
				edges = kz
			}
			if i == len(g.z)-1 {
				edges += kx
			}
			row[j] = complex(-kx*kz, -edges)
		}
	}
}

// residual writes r = −A·p below the surface, where A is the stiffness matrix plus the diagonal.
func (g *mesh) residual(r, diagonal, p []complex128) {
	n := len(g.x)
	clear(r[:n])
	for i := 1; i < len(g.z); i++ {
		z, out, row, d := &g.z[i], r[i*n:][:n], p[i*n:][:n], diagonal[i*n:][:n]
		for j := range g.x {
			x := &g.x[j]
			var along, down complex128
			for q, k := range x.stiffness {
				along += scale(k, row[x.first+q])
			}
			for q, k := range z.stiffness {
				down += scale(k, p[(z.first+q)*n+j])
			}
			out[j] = -(d[j]*row[j] + scale(z.mass*g.aspect, along) + scale(x.mass/g.aspect, down))
		}
	}
}

func scale(a float64, z complex128) complex128 { return complex(a*real(z), a*imag(z)) }
