package operators_test

import (
	"math"
	"testing"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func TestDarcyOFormerHasItsParameterCount(t *testing.T) {
	if got := newNetwork(t, operators.DarcyOFormer(), xlatest.Task(2, 1, 5, 5)).Parameters(); got != 2_556_417 {
		t.Errorf("%d parameters, want 2,556,417", got)
	}
}

func TestOFormerGradient(t *testing.T) {
	checkGradient(t, operators.OFormer{Width: 4, Layers: 1, Heads: 2, Latent: 8}, 3, 4)
}

func TestOFormerLearnsAndKeepsFixedNodes(t *testing.T) {
	model, test := operators.OFormer{Width: 16, Layers: 1, Latent: 16, Dropout: true}, xlatest.Task(16, 2, 9, 3)
	network := checkError(t, model, fit.Phase{Rate: 1e-2, Steps: 600, Batch: 8, Queries: 16}, 0.1, xlatest.Task(256, 1, 9, 3), test)
	u, err := network.Predict(t.Context(), xlatest.Task(1, 2, 17, 5))
	if err != nil {
		t.Fatal(err)
	}
	for _, start := range u.At(0, 0).Floats() {
		if !(math.Abs(start-1) < 1e-4) {
			t.Errorf("every target starts at 1, but a prediction on a finer grid starts at %g", start)
		}
	}
}
