package fit_test

import (
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

// forward is a model given as a function.
type forward func(s *blocks.Scope, in blocks.Input) *graph.Node

func (f forward) Forward(s *blocks.Scope, in blocks.Input) *graph.Node { return f(s, in) }

// pointwise is a standardised network with one hidden layer.
func pointwise(width int, dropout float64) forward {
	return func(s *blocks.Scope, in blocks.Input) *graph.Node {
		hidden := graph.Tanh(blocks.Linear(s.In("hidden"), in.Standard().Channels(), width))
		return in.TargetScale.Decode(blocks.Linear(s.In("output"), blocks.Dropout(s, hidden, dropout), in.Outputs))
	}
}

// scaled multiplies its input by one weight, "gain", which starts at 1.
var scaled = forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
	return graph.Mul(in.Field, s.Weight("gain", blocks.Filled(1)))
})

// descent is θ ← θ − η·g, which shows the gradient as it is.
type descent struct{}

func (descent) Update(step optim.Step) (updated []*graph.Node) {
	for i, w := range step.Weights {
		updated = append(updated, graph.Sub(w, graph.Mul(step.Rate, step.Gradients[i])))
	}
	return updated
}

var trainSet, validationSet = xlatest.Task(16, 1, 5), xlatest.Task(4, 2, 5)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, model operators.Model, recipe fit.Recipe, train dataset.Set, seed uint64) (*fit.Network, *fit.Trainer) {
	t.Helper()
	network := must(fit.New(xlatest.Backend(t), model, train, seed))
	trainer := must(fit.NewTrainer(network, recipe, train, seed))
	t.Cleanup(trainer.Close)
	return network, trainer
}

func trained(t *testing.T, model operators.Model, recipe fit.Recipe, seed uint64) (*fit.Network, fit.Checkpoint) {
	t.Helper()
	network, trainer := start(t, model, recipe, trainSet, seed)
	return network, must(trainer.Run(t.Context(), validationSet, fit.Options{}))
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "goroutine") {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
