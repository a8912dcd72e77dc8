package analysis

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators/dataset"
)

// ErrFixedForcing is the error for training data whose input never changes.
var ErrFixedForcing = errors.New("every training sample has the same forcing, so a model's sensitivity to it is arbitrary")

const (
	// leastSpread is the share of the first component's spread that a direction needs.
	// Far below it, a direction moves the targets by less than a network's error.
	leastSpread = 0.01
	// futureShare is how much of its squared norm a change must have after t to count as lying in t's future.
	futureShare = 0.9999
)

// Directions are the changes of a forcing that the training data held. Along any
// other, nothing has constrained a model. They are orthonormal in L2 over time.
type Directions struct {
	// Times are the nodes.
	Times []float64
	// Basis has a column for each direction, [node, direction].
	Basis *mat.Dense

	weights []float64    // of the trapezoid rule
	future  []*mat.Dense // for each node, the combinations of directions that lie after it; or nil
}

// VariedDirections finds the directions for the mesh of one sample of a set, from
// the training set. Both have a 1D grid and one input channel.
//
// When the training samples share a mesh, these are the principal components of
// their inputs, down to 1% of the first one's spread. When each has a mesh of its
// own that follows its pulses, all that can vary on one mesh is the pulses' heights.
func VariedDirections(train, set dataset.Set, sample int) (*Directions, error) {
	for _, s := range []dataset.Set{train, set} {
		if err := s.Check(); err != nil {
			return nil, err
		}
		if !s.Geometry().OnOneGrid() {
			return nil, fmt.Errorf("sensitivity needs pairs of fields on one mesh of times, with no missing values")
		}
		if shape := s.Inputs.Shape; len(shape) != 3 || shape[1] < 2 || shape[2] != 1 {
			return nil, fmt.Errorf("the inputs have shape %v: sensitivity needs [samples, times, 1]", shape)
		}
	}
	if sample < 0 || sample >= set.Len() {
		return nil, fmt.Errorf("there is no sample %d: the set has %d", sample, set.Len())
	}
	forcings := slices.CompactFunc(train.Inputs.Rows(), slices.Equal)
	if len(forcings) == 1 {
		return nil, ErrFixedForcing
	}
	d := &Directions{Times: set.Coordinates(sample, 0)}
	d.weights = trapezoid(d.Times)
	var err error
	switch {
	case !sharesMesh(train):
		d.Basis, err = d.pulses(set.Inputs.At(sample).Floats())
	case !slices.Equal(train.Coordinates(0, 0), d.Times):
		err = fmt.Errorf("sample %d, of %d nodes, is not on the training mesh of %d, where the directions are known", sample, len(d.Times), train.Grid()[0])
	default:
		d.Basis, err = d.components(forcings)
	}
	if err != nil {
		return nil, err
	}
	return d, d.findFutures()
}

func sharesMesh(set dataset.Set) bool {
	if set.Axes == nil || len(set.Axes[0].Shape) == 1 {
		return true
	}
	return len(slices.CompactFunc(set.Axes[0].Rows(), slices.Equal)) == 1
}

func trapezoid(t []float64) []float64 {
	weights := make([]float64, len(t))
	for j := range t {
		weights[j] = (t[min(j+1, len(t)-1)] - t[max(j-1, 0)]) / 2
	}
	return weights
}

// components scales node j by √weight, so that the result does not depend on where a mesh is fine.
func (d *Directions) components(forcings [][]float64) (*mat.Dense, error) {
	n := len(d.Times)
	scaled := mat.NewDense(len(forcings), n, slices.Concat(forcings...))
	scaled.Apply(func(_, j int, f float64) float64 { return f * math.Sqrt(d.weights[j]) }, scaled)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, scaled, nil)
	basis, err := eigenvectors(&covariance, func(largest float64) float64 { return leastSpread * leastSpread * largest })
	if err != nil {
		return nil, err
	}
	basis.Apply(func(j, _ int, v float64) float64 { return v / math.Sqrt(d.weights[j]) }, basis)
	return basis, nil
}

// pulses has a direction for each run of equal values other than zero.
func (d *Directions) pulses(f []float64) (*mat.Dense, error) {
	var columns []float64
	for start, end := 0, 0; start < len(f); start = end {
		for end < len(f) && f[end] == f[start] {
			end++
		}
		if f[start] == 0 {
			continue
		}
		if end-start < 2 {
			return nil, errors.New("the training samples have meshes of their own, and the forcing is not made of pulses: put them on one mesh")
		}
		column := make([]float64, len(f))
		floats.AddConst(1/math.Sqrt(floats.Sum(d.weights[start:end])), column[start:end])
		columns = append(columns, column...)
	}
	if columns == nil {
		return nil, errors.New("the sample's forcing is zero, so it has no pulse to vary: choose another")
	}
	return mat.DenseCopyOf(mat.NewDense(len(columns)/len(f), len(f), columns).T()), nil
}

// findFutures solves Slepian's concentration problem for the times after each node.
func (d *Directions) findFutures() (err error) {
	n, count := d.Basis.Dims()
	d.future = make([]*mat.Dense, n)
	later := mat.NewSymDense(count, nil)
	for i := n - 2; i >= 0 && err == nil; i-- {
		later.SymRankOne(later, d.weights[i+1], d.Basis.RowView(i+1))
		d.future[i], err = eigenvectors(later, func(float64) float64 { return futureShare })
	}
	return err
}

// eigenvectors are those whose value reaches a bound, the largest first. With none it is nil.
func eigenvectors(m mat.Symmetric, least func(largest float64) float64) (*mat.Dense, error) {
	var eigen mat.EigenSym
	if !eigen.Factorize(m, true) {
		return nil, errors.New("the forcings' eigenvectors did not converge")
	}
	var all mat.Dense
	eigen.VectorsTo(&all)
	values := eigen.Values(nil) // rising
	n := len(values)
	first, _ := slices.BinarySearch(values, least(values[n-1]))
	if first == n {
		return nil, nil
	}
	kept := mat.NewDense(n, n-first, nil)
	kept.Apply(func(i, k int, _ float64) float64 { return all.At(i, n-1-k) }, kept)
	return kept, nil
}
