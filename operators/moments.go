package operators

import (
	"errors"
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
)

// targets is the Measure that gives each sample's target, on the training grid or at the anchors.
func targets(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	return in.To().Onto(s, target, in.To().Fixed())
}

// flat keeps the batch axis, and joins the others.
func flat(x *graph.Node) *graph.Node { return graph.Reshape(x, x.Shape().Dim(0), -1) }

// nodeRuns gives each sample a run of node numbers below n, [batch, run].
// Successive samples take successive runs, so that a Measure can visit every
// node without giving all of them for every sample.
func nodeRuns(in blocks.Input, run, n int) *graph.Node {
	offsets := graph.Iota(in.Index.Graph(), shapes.Make(in.Index.DType(), 1, run), 1)
	return graph.ModScalar(graph.Add(offsets, graph.MulScalar(graph.InsertAxes(in.Index, -1), run)), n)
}

// centre subtracts the mean row from a, and returns it.
func centre(a *mat.Dense) *mat.VecDense {
	mean, _ := centreKnown(a)
	return mean
}

// centreKnown is centre that passes over NaN, and leaves 0 in its place. It also counts each column's other values.
func centreKnown(a *mat.Dense) (_ *mat.VecDense, known []float64) {
	rows, columns := a.Dims()
	mean, known := make([]float64, columns), make([]float64, columns)
	row := make([]float64, columns)
	for i := range rows {
		for j, v := range a.RawRowView(i) {
			if row[j] = 0; !math.IsNaN(v) {
				row[j], known[j] = v, known[j]+1
			}
		}
		floats.AddScaled(mean, 1/float64(rows), row)
	}
	for j, count := range known {
		mean[j] *= float64(rows) / max(count, 1)
	}
	for i := range rows {
		row = a.RawRowView(i)
		for j, v := range row {
			if row[j] = v - mean[j]; math.IsNaN(v) {
				row[j] = 0
			}
		}
	}
	return mat.NewVecDense(columns, mean), known
}

// principalAxes is V·diag(gain), where the columns of V are the eigenvectors of
// aᵀa/rows, strongest first. Gain sees each one's eigenvalue, and the largest.
func principalAxes(a *mat.Dense, gain func(power, largest float64) float64) (*mat.Dense, error) {
	rows, columns := a.Dims()
	var moments mat.SymDense
	moments.SymOuterK(1/float64(rows), a.T())
	var eigen mat.EigenSym
	if !(moments.Trace() <= math.MaxFloat64) || !eigen.Factorize(&moments, true) {
		return nil, errors.New("a least-squares step met values that are not finite: rescale the data, or lower the learning rate")
	}
	var rising mat.Dense
	eigen.VectorsTo(&rising)
	powers := eigen.Values(nil)
	axes := mat.NewDense(columns, columns, nil)
	for j, power := range powers {
		factor := gain(max(power, 0), powers[columns-1])
		for i := range columns {
			axes.Set(i, columns-1-j, factor*rising.At(i, j))
		}
	}
	return axes, nil
}

// unitPower is the gain that gives each axis a mean square of 1. It drops the
// axes whose amplitude is below floor times the strongest's.
func unitPower(floor float64) func(power, largest float64) float64 {
	return func(power, largest float64) float64 {
		if power <= floor*floor*largest {
			return 0
		}
		return 1 / math.Sqrt(power)
	}
}

func times(a, b mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Mul(a, b)
	return &product
}
