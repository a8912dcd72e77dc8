package operators_test

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func TestDeepONetGradients(t *testing.T) {
	checkGradient(t, operators.DeepONet{Basis: 3, Width: 4, Layers: 1, Sensors: 6}, 4, 3)
	checkGradient(t, operators.TwoStepDeepONet{Basis: 3, Width: 4, Layers: 1, Plain: true}, 5)
}

func TestDeepONetLearnsFromRandomQueries(t *testing.T) {
	model := operators.DeepONet{Basis: 8, Width: 24, Layers: 2, Sensors: 40, Wavelength: 16}
	checkError(t, model, fit.Phase{Rate: 1e-2, Steps: 600, Batch: 16, Queries: 16}, 0.1,
		xlatest.Task(256, 1, 17, 6), xlatest.Task(16, 2, 33, 9))
}

func TestTwoStepDeepONetLearnsAnOrthonormalBasis(t *testing.T) {
	model, train := operators.TwoStepDeepONet{Basis: 6, Width: 24, Layers: 2, Wavelength: 16}, xlatest.Task(200, 1, 17)
	network := checkError(t, model, fit.Phase{Rate: 1e-2, Steps: 1000, Batch: 16}, 0.04, train, xlatest.Task(16, 2, 17))
	basis, err := network.Evaluate(t.Context(), train.Head(1), func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		model.Forward(s, in)
		return s.Recorded("basis")
	})
	if err != nil {
		t.Fatal(err)
	}
	var gram mat.SymDense
	gram.SymOuterK(1.0/17, mat.NewDense(17, 6, basis.Floats()).T())
	if !mat.EqualApprox(&gram, mat.NewDiagDense(6, []float64{1, 1, 1, 1, 1, 1}), 1e-3) {
		t.Errorf("QᵀQ/n is\n%.4f", mat.Formatted(&gram))
	}
}

func TestTwoStepDeepONetSurvivesMoreFunctionsThanNodes(t *testing.T) {
	train := noiseSet(2, 0, 2, 3, 2)
	network := checkError(t, operators.TwoStepDeepONet{Basis: 16, Width: 16, Layers: 1}, fit.Phase{Rate: 1e-2, Steps: 400}, 0.05, train, train)
	grid, err := network.Predict(t.Context(), train)
	if err != nil {
		t.Fatal(err)
	}
	point, err := network.PredictAt(t.Context(), train, [][]float64{{0.5, 1}})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := point.At(1, 0).Values[1], grid.At(1, 1, 1).Values[1]; !(math.Abs(float64(got-want)) < 1e-2) {
		t.Errorf("%g at the query, %g on the grid", got, want)
	}
}
