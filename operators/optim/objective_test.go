package optim_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// objective is a model whose loss is a function of its one weight alone.
type objective struct {
	dims  []int
	start blocks.Init
	loss  func(s *blocks.Scope, x *graph.Node) *graph.Node
}

func (objective) Forward(_ *blocks.Scope, in blocks.Input) *graph.Node { return in.Field }

func (o objective) Stages() []operators.Stage {
	return []operators.Stage{{Share: 1, Loss: func(s *blocks.Scope, _ blocks.Input, _ *graph.Node) *graph.Node {
		return graph.Reshape(o.loss(s, graph.Reshape(s.Weight("x", o.start, o.dims...), -1)), 1)
	}}}
}

func (o objective) trainer(t *testing.T, phase fit.Phase) (*fit.Network, *fit.Trainer) {
	t.Helper()
	set := xlatest.Task(1, 1, 2)
	network, err := fit.New(xlatest.Backend(t), o, set, 1)
	if err != nil {
		t.Fatal(err)
	}
	trainer, err := fit.NewTrainer(network, fit.Recipe{phase}, set, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(trainer.Close)
	return network, trainer
}

// path is the weight at the start and after each step, with the loss that each step saw.
func (o objective) path(t *testing.T, phase fit.Phase) (points [][]float64, losses []float64) {
	t.Helper()
	network, trainer := o.trainer(t, phase)
	for {
		weights, err := network.Weights()
		if err != nil {
			t.Fatal(err)
		}
		if points = append(points, weights["x"].Floats()); trainer.Done() {
			return points, losses
		}
		loss, err := trainer.Step(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		losses = append(losses, loss)
	}
}

// ripples is scale·Σ sin(cᵢxᵢ) + xᵢxᵢ₊₁/2 + xᵢ²/2, cyclically, whose gradient keeps turning.
func ripples(scale float64, dims ...int) objective {
	return objective{dims: dims, start: blocks.Normal(1), loss: func(s *blocks.Scope, x *graph.Node) *graph.Node {
		n := x.Shape().Size()
		c := make([]float64, n)
		for i := range c {
			c[i] = frequency(i)
		}
		next := graph.Slice(graph.Concatenate([]*graph.Node{x, x}, 0), graph.AxisRange(1, n+1))
		terms := graph.Add(graph.Sin(graph.Mul(s.Constant(c, n), x)), graph.MulScalar(graph.Mul(x, graph.Add(x, next)), 0.5))
		return graph.MulScalar(graph.ReduceAllSum(terms), scale)
	}}
}

func frequency(i int) float64 { return 1 + float64(i%5)/2 }

func ripplesAt(x []float64) (loss float64, gradient []float64) {
	n := len(x)
	for i, v := range x {
		c, before, next := frequency(i), x[(i+n-1)%n], x[(i+1)%n]
		loss += math.Sin(c*v) + v*(v+next)/2
		gradient = append(gradient, c*math.Cos(c*v)+v+(before+next)/2)
	}
	return loss, gradient
}

func at(values ...float64) blocks.Init {
	return func(*rand.Rand, []int) []float64 { return slices.Clone(values) }
}

func checkStep(t *testing.T, step int, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Fatalf("after step %d the weights are %g from the float64 version's", step, floats.Distance(got, want, math.Inf(1)))
	}
}
