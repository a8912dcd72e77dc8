package fit_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// unpaired wants a·f + x, and never looks at the target.
type unpaired struct{ fit.RelativeL2 }

func (u unpaired) OnBatch(b fit.Batch) *graph.Node {
	in := b.Input
	want := graph.Add(graph.Mul(in.Field, graph.InsertAxes(in.Params, -1)), in.Coordinates())
	return u.PerSample(b.Prediction, want)
}

// product is w·a·f + v·x.
type product struct{}

func (product) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.Project(s, blocks.Join(graph.Mul(in.Field, graph.InsertAxes(in.Params, -1)), in.Coordinates()), 1)
}

func TestAnObjectiveSeesInputsParamsAndMesh(t *testing.T) {
	set := xlatest.Task(8, 1, 5)
	set.Axes = []dataset.Array{dataset.NewArray([]float64{0, 1, 2, 4, 8})}
	network, err := fit.New(xlatest.Backend(t), product{}, set, 0)
	if err != nil {
		t.Fatal(err)
	}
	trainer, err := fit.NewTrainer(network, fit.Recipe{{Rate: 0.1, Steps: 300, Loss: unpaired{}}}, set, 0)
	for err == nil && !trainer.Done() {
		_, err = trainer.Step(t.Context())
	}
	weights, _ := network.Weights()
	if got := weights["weight"].Floats(); err != nil || !floats.EqualApprox(got, []float64{1, 1}, 1e-2) {
		t.Errorf("the weights are %v, want 1 and 1: %v", got, err)
	}
}

// negated has its own Forward, and inherits a ForwardAt that knows nothing of it.
type negated struct{ operators.DeepONet }

func (n negated) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return graph.Neg(n.DeepONet.Forward(s, in))
}

func TestAnInheritedForwardAtDoesNotReplaceOnesOwnForward(t *testing.T) {
	set := xlatest.Task(2, 1, 5)
	network, err := fit.New(xlatest.Backend(t), negated{operators.DeepONet{Basis: 2, Width: 2, Layers: 1}}, set, 0)
	if err != nil {
		t.Fatal(err)
	}
	whole, fault := network.Predict(t.Context(), set)
	last, err := network.PredictAt(t.Context(), set, [][]float64{{1}})
	if fault != nil || err != nil || math.Abs(float64(last.Values[0]-whole.Values[4])) > 1e-6 {
		t.Errorf("the last node has %v and %v: %v, %v", last.Values, whole.Values, fault, err)
	}
}

// renamed is the tested plugin under another version.
type renamed struct{ backends.Backend }

func (renamed) Description() string { return `xla:cpu - PJRT "cpu" plugin v0.999 ` }

func TestAnotherPluginIsNamedAndMustGetAGradientRight(t *testing.T) {
	if notice, err := fit.CheckBackend(renamed{xlatest.Backend(t)}); err != nil || !strings.Contains(notice, "v0.999") {
		t.Errorf("got %q, %v", notice, err)
	}
}

func TestBalancedIsRefusedWhereNoStageWouldUseIt(t *testing.T) {
	recipe := fit.Recipe{{Loss: fit.Balanced{}}}
	if _, err := recipe.For(operators.TwoStepDeepONet{}); err == nil {
		t.Error("a loss that plays no part was accepted")
	}
	if _, err := recipe.For(operators.DeepONet{}); err != nil {
		t.Error(err)
	}
}
