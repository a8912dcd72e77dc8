package helmholtz

import (
	"fmt"
	"iter"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/solvers/helmholtz/internal/lobatto"
)

// Field is the complex pressure everywhere in the domain: a polynomial on each cell of the speed grid.
// The true pressure is infinite at the source, so values within about three cells of it depend on the order.
type Field struct {
	domain
	element    lobatto.Element
	phaseError float64
	values     []complex128 // at the nodes of all elements, row by row
}

// Order returns the degree of the polynomials: the Problem's, or the one chosen for it.
func (f *Field) Order() int { return len(f.element.Nodes) - 1 }

// PhaseError estimates, in radians, how far a computed wave falls out of step with the true one in
// crossing the domain and its sharpest change of speed. It is a guide to the field's relative error, not
// a bound: echoes add to it, and below about 0.001 other errors are larger.
func (f *Field) PhaseError() float64 { return f.phaseError }

// At returns the pressure at any point of the domain, and NaN outside it.
func (f *Field) At(p Point) complex128 {
	if !f.contains(p) {
		return cmplx.NaN()
	}
	var sum complex128
	for node, weight := range f.weights(p) {
		sum += scale(weight, f.values[node])
	}
	return sum
}

// Grid returns the pressure at the nodes of the speed grid, indexed [depth, x].
func (f *Field) Grid() *mat.CDense {
	order := f.Order()
	grid := make([]complex128, 0, f.rows*f.cols)
	for i := range f.rows {
		for j := range f.cols {
			grid = append(grid, f.values[(i*f.stride()+j)*order])
		}
	}
	return mat.NewCDense(f.rows, f.cols, grid)
}

// Resample returns the pressure on another even grid over the same domain, edges included, indexed [depth, x].
// It evaluates the field's own polynomials, which is more accurate than interpolating Grid.
func (f *Field) Resample(rows, cols int) (*mat.CDense, error) {
	const most = 1 << 28
	if rows < 2 || cols < 2 || rows > most/cols {
		return nil, fmt.Errorf("helmholtz: cannot resample to %d×%d; a grid needs at least 2×2 nodes, and at most %d in all", rows, cols, most)
	}
	across := make([]span, cols)
	for j := range across {
		across[j] = f.span(float64(j)*float64(f.cols-1)/float64(cols-1), f.cols)
	}
	grid := make([]complex128, rows*cols)
	for i := range rows {
		down := f.span(float64(i)*float64(f.rows-1)/float64(rows-1), f.rows)
		for j := range across {
			for node, weight := range f.product(&down, &across[j]) {
				grid[i*cols+j] += scale(weight, f.values[node])
			}
		}
	}
	return mat.NewCDense(rows, cols, grid), nil
}

// Parts splits a complex matrix, such as the result of [Field.Grid], into its real and imaginary parts.
func Parts(m mat.CMatrix) (re, im *mat.Dense) {
	rows, cols := m.Dims()
	re, im = mat.NewDense(rows, cols, nil), mat.NewDense(rows, cols, nil)
	for i := range rows {
		for j := range cols {
			re.Set(i, j, real(m.At(i, j)))
			im.Set(i, j, imag(m.At(i, j)))
		}
	}
	return re, im
}

// stride is the number of values in a row.
func (f *Field) stride() int { return (f.cols-1)*f.Order() + 1 }

// A span holds, along one axis, the values at a point of the basis functions from node first on.
type span struct {
	first   int
	weights [maxOrder + 1]float64
}

// span locates a position, measured in cells, on an axis of the speed grid with the given number of nodes.
func (f *Field) span(position float64, nodes int) span {
	cell := min(int(position), nodes-2)
	s := span{first: cell * f.Order()}
	for i := range f.element.Nodes {
		s.weights[i] = f.element.Basis(i, min(position-float64(cell), 1))
	}
	return s
}

// weights yields the value at p of each basis function of p's cell, with its node. The same numbers
// read the field at p and spread a source at p, which makes the solution reciprocal.
func (f *Field) weights(p Point) iter.Seq2[int, float64] {
	down, across := f.span(p.Z/f.dz, f.rows), f.span(p.X/f.dx, f.cols)
	return f.product(&down, &across)
}

// product yields the products of two spans, leaving out the surface, which has no unknowns.
func (f *Field) product(down, across *span) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		side, stride := f.Order()+1, f.stride()
		for i := max(1-down.first, 0); i < side; i++ {
			for j := range side {
				if !yield((down.first+i)*stride+across.first+j, down.weights[i]*across.weights[j]) {
					return
				}
			}
		}
	}
}
