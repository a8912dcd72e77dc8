package operators

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// standingWaves are the lowest eigenpairs of −u″ = λk²u along a line of nodes that lie 1 apart. At a fixed end u = 0,
// and at any other ∂u/∂n = iku. Each shape is sampled at the nodes, and has ∫u² = 1, with no conjugate.
func standingWaves(modes, nodes int, k float64, fixed [2]bool) (eigenvalues []complex128, shapes [][]complex128, err error) {
	// Galerkin's method on orthonormal Legendre polynomials, which need π/2 degrees for each mode.
	size, length := modes*8/5+12, float64(nodes-1)
	scale := func(i int) float64 { return math.Sqrt(float64(2*i+1) / length) }
	// A complex A acts as the real [[Re, −Im], [Im, Re]], whose eigenvalues are A's and their
	// conjugates. Open ends put A's below the real axis, and the shift does so without them.
	const shift, stiff = 1i, 1e7
	embedded := mat.NewDense(2*size, 2*size, nil)
	for i := range size {
		for j := range size {
			var entry complex128
			if low := float64(min(i, j)); (i+j)%2 == 0 {
				entry = complex(2*low*(low+1)/length, 0)
			}
			for end, sign := range []complex128{complex(float64(1-(i+j)%2*2), 0), 1} {
				if fixed[end] {
					entry += sign * stiff
				} else {
					entry -= sign * complex(0, k)
				}
			}
			if entry *= complex(scale(i)*scale(j)/(k*k), 0); i == j {
				entry -= shift
			}
			embedded.Set(i, j, real(entry))
			embedded.Set(i, size+j, -imag(entry))
			embedded.Set(size+i, j, imag(entry))
			embedded.Set(size+i, size+j, real(entry))
		}
	}
	var eigen mat.Eigen
	if !eigen.Factorize(embedded, mat.EigenRight) {
		return nil, nil, errors.New("the standing waves of the fitted wave equation could not be found")
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	all := eigen.Values(nil)
	var own []int
	for i, value := range all {
		if imag(value) < 0 {
			own = append(own, i)
		}
	}
	slices.SortFunc(own, func(a, b int) int { return cmp.Compare(cmplx.Abs(all[a]+shift), cmplx.Abs(all[b]+shift)) })
	for _, column := range own[:modes] {
		var square complex128
		for i := range size {
			square += vectors.At(i, column) * vectors.At(i, column)
		}
		shape := make([]complex128, nodes)
		for node := range shape {
			x, before, legendre := 2*float64(node)/length-1, 0.0, 1.0
			for i := range size {
				shape[node] += vectors.At(i, column) * complex(scale(i)*legendre, 0) / cmplx.Sqrt(square)
				before, legendre = legendre, (float64(2*i+1)*x*legendre-float64(i)*before)/float64(i+1)
			}
		}
		eigenvalues, shapes = append(eigenvalues, all[column]+shift), append(shapes, shape)
	}
	return eigenvalues, shapes, nil
}
