package operators_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// noiseSet has independent normal inputs, params and targets.
func noiseSet(samples, params, outputs int, grid ...int) dataset.Set {
	random := rand.New(rand.NewPCG(1, 0))
	draw := func(shape ...[]int) dataset.Array {
		a := dataset.Zeros(slices.Concat(shape...)...)
		for i := range a.Values {
			a.Values[i] = float32(random.NormFloat64())
		}
		return a
	}
	set := dataset.Set{Inputs: draw([]int{samples}, grid, []int{1}), Targets: draw([]int{samples}, grid, []int{outputs})}
	if params > 0 {
		set.Params = draw([]int{samples, params})
	}
	return set
}

// checkPrediction trains a model that needs no descent, and compares what it predicts.
func checkPrediction(t *testing.T, model operators.Model, train, test dataset.Set, want []float64) {
	t.Helper()
	network, err := trainedOn(t, model, train)
	if err != nil {
		t.Fatal(err)
	}
	got, err := network.Predict(t.Context(), test)
	if err != nil || !slices.EqualFunc(got.Floats(), want, func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
		t.Errorf("%T predicts %v, want %v (%v)", model, got.Values, want, err)
	}
}

func TestMeanIsTheMeanFieldOnAnyGrid(t *testing.T) {
	train := noiseSet(2, 0, 1, 2, 2)
	train.Targets.Values = []float32{0, 1, 2, 3, 2, 5, 8, 19}
	checkPrediction(t, operators.Mean{}, train, train.Head(1), []float64{1, 3, 5, 11})
	checkPrediction(t, operators.Mean{}, train, noiseSet(1, 0, 1, 3, 3), []float64{1, 2, 3, 3, 5, 7, 5, 8, 11})
}

func TestLinearEqualsLeastSquares(t *testing.T) {
	train := noiseSet(20, 2, 2, 2, 3)
	x := mat.NewDense(20, 9, nil)
	for i := range 20 {
		x.SetRow(i, slices.Concat(train.Inputs.At(i).Floats(), train.Params.At(i).Floats(), []float64{1}))
	}
	var weights, want mat.Dense
	if err := weights.Solve(x, mat.NewDense(20, 12, train.Targets.Floats())); err != nil {
		t.Fatal(err)
	}
	want.Mul(x, &weights)
	checkPrediction(t, operators.Linear{}, train, train, want.RawMatrix().Data)
}

func TestLinearOfAConstantInputIsTheMean(t *testing.T) {
	train := noiseSet(3, 0, 1, 2)
	train.Inputs.Values, train.Targets.Values = []float32{1, 7, 1, 7, 1, 7}, []float32{1, 2, 2, 4, 6, 0}
	checkPrediction(t, operators.Linear{}, train, noiseSet(1, 0, 1, 2), []float64{3, 2})
}

func TestLinearFindsTheLeadingComponentsOfALargeGrid(t *testing.T) {
	// The inputs span 3 directions and a param, and the product with the param is beyond a linear map.
	train := xlatest.Task(64, 1, 33, 17)
	checkError(t, operators.Linear{Components: 4}, fit.Phase{}, 0.1, train, xlatest.Task(16, 2, 33, 17), xlatest.Task(16, 2, 65, 20))
}

func TestBaselineGradients(t *testing.T) {
	checkGradient(t, operators.Mean{}, 4)
	checkGradient(t, operators.Linear{}, 3, 2)
}
