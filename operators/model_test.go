package operators_test

import (
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func newNetwork(t *testing.T, model operators.Model, train dataset.Set) *fit.Network {
	t.Helper()
	network, err := fit.New(xlatest.Backend(t), model, train, 1)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

func checkGradient(t *testing.T, model operators.Model, grid ...int) {
	t.Helper()
	set := xlatest.Task(2, 1, grid...)
	if got, err := newNetwork(t, model, set).GradientError(set); err != nil || !(got < 1e-5) {
		t.Errorf("%+v on %v: the gradient is %g from a finite difference (%v)", model, grid, got, err)
	}
}

// checkLearns asks for an error under 0.1 on xlatest.Task, where the mean field has about 0.3.
func checkLearns(t *testing.T, model operators.Model, phase fit.Phase, grid ...int) {
	t.Helper()
	train, test := xlatest.Task(256, 1, grid...), xlatest.Task(32, 2, grid...)
	network := newNetwork(t, model, train)
	trainer, err := fit.NewTrainer(network, fit.Recipe{phase}, train, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer trainer.Close()
	for !trainer.Done() {
		if _, err := trainer.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	errors, err := network.Errors(t.Context(), test)
	if err != nil {
		t.Fatal(err)
	}
	mean := stat.Mean(errors, nil)
	t.Logf("%T on %v: test error %.2g", model, grid, mean)
	if !(mean < 0.1) {
		t.Errorf("%+v on %v: test error %g", model, grid, mean)
	}
}
