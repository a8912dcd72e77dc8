package fit_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

// far is a source that is not in memory, and fails after so many reads, if that is above 0.
type far struct {
	dataset.Source
	left *atomic.Int64
}

var errDisk = errors.New("the disk is gone")

func (f far) Batch(samples ...int) (dataset.Set, error) {
	if f.left.Add(-1) == 0 {
		return dataset.Set{}, errDisk
	}
	return f.Source.Batch(samples...)
}

func TestSamplesThatAreFedGiveTheSameBits(t *testing.T) {
	train, validation := xlatest.Task(37, 1, 9, 7), xlatest.Task(5, 2, 9, 7)
	recipe := fit.Recipe{{Steps: 11, Batch: 8, Optimizer: optim.SOAP{Every: 4}}, {Steps: 4, Batch: 6, Pieces: 2}, {Steps: 4, Batch: 37, Optimizer: optim.LBFGS{}}}
	run := func(source dataset.Source) (fit.Checkpoint, error) {
		_, trainer, err := fit.Start(xlatest.Backend(t), operators.FNO{Width: 6, Modes: 2, Blocks: 1, Standardise: true}, recipe, source, 3)
		if err != nil {
			t.Fatal(err)
		}
		defer trainer.Close()
		return trainer.RunOn(t.Context(), far{validation, new(atomic.Int64)}, fit.Options{})
	}
	failing := far{train, new(atomic.Int64)}
	checkSameBits(t, must(run(failing)), must(run(train)))
	failing.left.Store(7)
	if _, err := run(failing); !errors.Is(err, errDisk) {
		t.Errorf("a read that failed gave %v", err)
	}
}

// recurrence predicts the change w₀·u(t − 1) + w₁·u(t).
var recurrence = forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.Apply(graph.SliceAxis(in.Field, -1, graph.AxisRange(0, 2)), s.Weight("w", blocks.Given([]float64{-0.5, 0.25}), 2, 1))
})

func TestRolloutsAndUnrolledLossesFollowTheRecurrence(t *testing.T) {
	const times, nodes, horizon = 5, 3, 3
	for _, hole := range []bool{false, true} {
		set, random := dataset.Set{States: dataset.Zeros(1, times, nodes, 1), History: 2, Missing: hole}, rand.New(rand.NewPCG(1, 2))
		for at := range set.States.Values {
			if set.States.Values[at] = float32(1 + random.Float64()); hole && at%nodes == 1 {
				set.States.Values[at] = float32(math.NaN())
			}
		}
		known := func(v []float64) []float64 { return []float64{v[0], map[bool]float64{false: v[1]}[hole], v[2]} }
		states, loss := [][]float64{set.States.At(0, 0).Floats(), set.States.At(0, 1).Floats()}, 0.0
		for k := range horizon {
			next := make([]float64, nodes)
			for j := range next {
				next[j] = 1.25*states[k+1][j] - 0.5*states[k][j]
			}
			truth := known(set.States.At(0, k+2).Floats())
			states, loss = append(states, next), loss+floats.Distance(known(next), truth, 2)/floats.Norm(truth, 2)/horizon
		}
		network, trainer := start(t, recurrence, fit.Recipe{{Steps: 1, Horizon: horizon}}, set, 0)
		got := must(network.Rollout(t.Context(), set, horizon))
		for k := range horizon {
			if !floats.EqualApprox(known(got.At(0, k).Floats()), known(states[k+2]), 1e-6) {
				t.Errorf("step %d gives %v, want %v", k+1, got.At(0, k).Values, states[k+2])
			}
		}
		if got := must(trainer.Step(t.Context())); math.Abs(got/loss-1) > 1e-5 {
			t.Errorf("the loss is %g, want %g", got, loss)
		}
	}
}

func TestARolloutThatBlowsUpSaysWhen(t *testing.T) {
	set := dataset.Set{States: dataset.NewArray([]float64{1, 2, 3, 4, 0, 0, 1e-9, 1e-9}, 2, 2, 2, 1)}
	network, _ := start(t, forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		return graph.Mul(in.Field, s.Weight("w", blocks.Filled(1e15), 1, 1, 1))
	}), fit.Recipe{{Steps: 1}}, set, 0)
	states, err := network.Rollout(t.Context(), set, 4)
	if checkError(t, err, "sample 0 is not finite at step 3"); !errors.Is(err, fit.ErrBlownUp) || !slices.Equal(states.At(1).Values, make([]float32, 8)) ||
		!math.IsNaN(states.At(0, 3).Floats()[0]) || !(states.At(0, 1).Values[0] > 9e29) {
		t.Errorf("got %v (%v)", states.Values, err)
	}
}

func TestMissingValuesEnterNoStatisticOrLoss(t *testing.T) {
	nan := math.NaN()
	set := dataset.Set{Inputs: dataset.NewArray([]float64{1, nan, 3, 5}, 1, 4, 1), Targets: dataset.NewArray([]float64{2, 4, nan, 9}, 1, 4, 1), Missing: true}
	// It gives the input, where the mean 3 fills the gap, plus 10 where that is marked.
	model := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		return graph.AddScalar(blocks.Apply(in.Field, s.Weight("w", blocks.Given([]float64{1, -10}), 2, 1)), 10)
	})
	network, trainer := start(t, model, fit.Recipe{{Steps: 1, Loss: fit.MeanSquare{}}}, set, 0)
	const squares = 1 + 81 + 16
	if mean := must(network.Weights())["statistics/target/mean"].Values[0]; mean != 5 {
		t.Errorf("the targets' mean is %g", mean)
	}
	if got, want := must(network.Errors(t.Context(), set))[0], math.Sqrt(squares/101.0); math.Abs(got-want) > 1e-6 {
		t.Errorf("the error is %g, want %g", got, want)
	}
	if got := must(trainer.Step(t.Context())); math.Abs(got-squares/3.0) > 1e-4 {
		t.Errorf("the mean square is %g, want %g", got, squares/3.0)
	}
	whole, _ := start(t, pointwise(2, 0), fit.Recipe{{Steps: 1}}, dataset.Set{Inputs: dataset.NewArray([]float64{1, 2, 3, 5}, 1, 4, 1), Targets: set.Targets, Missing: true}, 0)
	_, err := whole.Predict(t.Context(), set)
	checkError(t, err, "no training input had")
}
