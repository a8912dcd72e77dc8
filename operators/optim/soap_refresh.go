package optim

import (
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// AfterUpdate implements [Hosted]: it refreshes the eigenbases when they are due.
// Each weight is one task, so the result does not depend on the number of threads.
func (s SOAP) AfterUpdate(host Host) error {
	s = blocks.Defaults(s)
	if count, steps := host.Progress(); count == steps || !s.Due(count) {
		return nil
	}
	if far, ok := host.(farHost); ok && far.Far() {
		return s.refreshFar(far)
	}
	var states []map[string]dataset.Array
	var tasks errgroup.Group
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for _, weight := range host.Names() {
		m := host.State("m/" + weight)
		axes := s.rotatedAxes(m.Shape)
		if len(axes) == 0 {
			continue
		}
		state := map[string]dataset.Array{"m/" + weight: m, "v/" + weight: host.State("v/" + weight)}
		for _, axis := range axes {
			for _, name := range []string{turnName(weight, axis), factorName(weight, axis)} {
				state[name] = host.State(name)
			}
		}
		states = append(states, state)
		tasks.Go(func() error {
			for _, axis := range axes {
				refresh(state, weight, axis)
			}
			return nil
		})
	}
	err := tasks.Wait()
	for _, state := range states {
		for name, value := range state {
			host.SetState(name, value)
		}
	}
	return err
}

// Due reports whether the eigenbases are refreshed after so many updates.
func (s SOAP) Due(count int) bool { return count%blocks.Defaults(s).interval(count) == 0 }

// interval grows as training goes on, since the bases settle.
func (s SOAP) interval(count int) int {
	switch refreshes := count / s.Every; {
	case refreshes <= 20:
		return s.Every
	case refreshes <= 80:
		return 2 * s.Every
	}
	return 4 * s.Every
}

// refresh turns one axis's basis by the eigenvectors C of its factor. The mean
// gradient turns with it, and the variances by C∘C: the diagonal of Cᵀ·diag(v)·C.
func refresh(state map[string]dataset.Array, weight string, axis int) {
	factor, basis := state[factorName(weight, axis)], state[turnName(weight, axis)]
	n := factor.Len()
	values, vectors, ok := eigen(factor)
	if !ok {
		return
	}
	squares := slices.Clone(vectors)
	for i, c := range vectors {
		squares[i] = c * c
	}
	state["m/"+weight] = contract(state["m/"+weight], axis, vectors)
	state["v/"+weight] = contract(state["v/"+weight], axis, squares)

	basis = contract(basis, 1, vectors) // (T + I)C − I = TC + C − I
	for i, c := range vectors {
		basis.Values[i] += c
	}
	for i := range n {
		basis.Values[i*n+i]--
	}
	state[factorName(weight, axis)], state[turnName(weight, axis)] = diagonal(values), basis
}

// diagonal is the matrix with these values on its diagonal, and 0 for any that are negative.
func diagonal(values []float64) dataset.Array {
	n := len(values)
	matrix := dataset.Zeros(n, n)
	for i, value := range values {
		matrix.Values[i*n+i] = float32(max(value, 0))
	}
	return matrix
}

// eigen declines a factor that is zero, or not finite: the next loss reports that.
func eigen(factor dataset.Array) (values []float64, vectors []float32, ok bool) {
	matrix := mat.NewSymDense(factor.Len(), factor.Floats())
	var decomposition mat.EigenSym
	if trace := matrix.Trace(); !(trace > 0 && trace < math.MaxFloat32) || !decomposition.Factorize(matrix, true) {
		return nil, nil, false
	}
	vectors = dataset.NewArray(mat.DenseCopyOf(decomposition.RawQ()).RawMatrix().Data).Values
	for i, c := range vectors {
		if c > -1e-12 && c < 1e-12 { // its products would be subnormal, which is slow
			vectors[i] = 0
		}
	}
	return decomposition.RawValues(), vectors, true
}

// contract sums an axis of x against the rows of a square matrix.
func contract(x dataset.Array, axis int, square []float32) dataset.Array {
	matrix := func(values []float32, columns int) blas32.General {
		return blas32.General{Rows: len(values) / columns, Cols: columns, Stride: columns, Data: values}
	}
	n, y := x.Shape[axis], dataset.Zeros(x.Shape...)
	_, inner := around(x.Shape, axis)
	if inner == 1 {
		blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, matrix(x.Values, n), matrix(square, n), 0, matrix(y.Values, n))
		return y
	}
	for start, size := 0, n*inner; start < len(x.Values); start += size {
		blas32.Gemm(blas.Trans, blas.NoTrans, 1, matrix(square, n), matrix(x.Values[start:start+size], inner), 0, matrix(y.Values[start:start+size], inner))
	}
	return y
}
