package operators_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func TestStencilEqualsConvolution(t *testing.T) {
	for _, grid := range [][]int{{5}, {1, 4}, {3, 4, 5}} {
		set := noiseSet(2, 0, 2, grid...)
		set.Inputs = set.Targets
		plain := newNetwork(t, layerModel(func(s *blocks.Scope, x *graph.Node) *graph.Node { return blocks.Convolution{}.Apply(s, x, 2) }), set)
		quick := newNetwork(t, layerModel(func(s *blocks.Scope, x *graph.Node) *graph.Node { return blocks.Stencil(s, x, 2) }), set)
		want, err := plain.Predict(t.Context(), set) // Their weights start equal.
		got, fault := quick.Predict(t.Context(), set)
		if err != nil || fault != nil || !floats.EqualApprox(got.Floats(), want.Floats(), 1e-5) {
			t.Errorf("grid %v: got %v, want %v (%v, %v)", grid, got.Values, want.Values, err, fault)
		}
	}
}

// differences maps noise f to 5 plus the sum over the axes of f[i + 1] − f[i], with zeros beyond the edges.
func differences(samples int, grid ...int) dataset.Set {
	set := noiseSet(samples, 0, 1, grid...)
	f, u := set.Inputs.Values, set.Targets.Values
	for at := range u {
		u[at] = 5
		stride := 1
		for _, n := range slices.Backward(grid) {
			if u[at] -= f[at]; at/stride%n < n-1 {
				u[at] += f[at+stride]
			}
			stride *= n
		}
	}
	return set
}

// The mean field has errors of about 0.25 in 1D, and more in 2D and 3D.
func TestUNetLearnsALocalOperator(t *testing.T) {
	for _, grid := range [][]int{{7}, {3, 6}, {4, 3, 3}} {
		data, err := differences(136, grid...).Split(4, 4, 1)
		if err != nil {
			t.Fatal(err)
		}
		checkError(t, operators.UNet{Width: 4}, fit.Phase{Rate: 2e-2, Steps: 120, Batch: 4}, 0.06, data.Train, data.Test)
	}
}

func TestUNetGradient(t *testing.T) { checkGradient(t, operators.UNet{Width: 2}, 3, 2) }

func TestUNetInterpolatesOnAnotherGrid(t *testing.T) {
	coarse, fine := xlatest.Task(1, 1, 5), xlatest.Task(1, 1, 9)
	network := newNetwork(t, operators.UNet{Width: 2}, xlatest.Task(4, 1, 5))
	want, err := network.Predict(t.Context(), coarse)
	got, fault := network.Predict(t.Context(), fine)
	if err != nil || fault != nil {
		t.Fatal(err, fault)
	}
	for i, v := range got.Values {
		if between := (want.Values[i/2] + want.Values[(i+1)/2]) / 2; !(math.Abs(float64(v-between)) < 1e-5) {
			t.Errorf("node %d has %g, want %g", i, v, between)
		}
	}
}

// Making a network traces its prediction, and checks its shape.
func TestUNetSuitsItsDepthToTheGrid(t *testing.T) {
	for _, c := range []struct {
		grid  []int
		depth int
	}{{[]int{3}, 1}, {[]int{8}, 1}, {[]int{9}, 2}, {[]int{32, 32}, 3}, {[]int{3, 33}, 4}, {[]int{3, 3, 3}, 1}, {[]int{17, 3, 6}, 3}} {
		set := noiseSet(2, 1, 2, c.grid...)
		got, want := newNetwork(t, operators.UNet{Width: 2}, set), newNetwork(t, operators.UNet{Width: 2, Depth: c.depth}, set)
		if got.Parameters() != want.Parameters() {
			t.Errorf("the depth on %v is not %d", c.grid, c.depth)
		}
	}
}

func TestUNetNamesBadSettings(t *testing.T) {
	for want, model := range map[string]operators.UNet{
		"UNet.Width is -1": {Width: -1}, "UNet.Depth is -2": {Depth: -2}, "a grid [9] can be halved only 4 times": {Depth: 5},
	} {
		checkRefusal(t, model, xlatest.Task(2, 1, 9), want)
	}
}
