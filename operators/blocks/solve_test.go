package blocks_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

const solveNodes = 12

// implicit solves x + A·x + A′·(i·x) = b along the nodes. With one channel it is real, and has no A′.
type implicit struct {
	solver  blocks.Solver
	capture bool
}

func (m implicit) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	a := s.Weight("a", blocks.Normal(0.2), 2, solveNodes, solveNodes)
	return m.solver.Solve(s.In("layer"), in.Field, func(x *graph.Node, with []*graph.Node) *graph.Node {
		if m.capture {
			with = []*graph.Node{graph.Mul(with[0], a)}
		}
		parts := graph.Split(with[0], 0, 2)
		y := graph.Add(x, graph.Einsum("ij,bjc->bic", graph.Squeeze(parts[0], 0), x))
		if in.Outputs == 1 {
			return y
		}
		turned := graph.Mul(graph.Reverse(x, 2), graph.ConstAs(x, [][][]float64{{{-1, 1}}}))
		return graph.Add(y, graph.Einsum("ij,bjc->bic", graph.Squeeze(parts[1], 0), turned))
	}, a)
}

// implicitCase has samples of very different sizes, and one that is zero.
func implicitCase(t *testing.T, m implicit, channels int) (*fit.Network, dataset.Set, error) {
	random, shape := rand.New(rand.NewPCG(1, 2)), []int{4, solveNodes, channels}
	set := dataset.Set{Inputs: dataset.NewArray(blocks.Normal(1)(random, shape), shape...), Targets: dataset.NewArray(blocks.Normal(1)(random, shape), shape...)}
	for sample, size := range []float32{1, 1e-25, 1e12, 0} {
		for i := range set.Inputs.At(sample).Values {
			set.Inputs.At(sample).Values[i] *= size
		}
	}
	network, err := fit.New(xlatest.Backend(t), m, set, 1)
	return network, set, err
}

func TestSolveAgreesWithADirectSolveAndWithDifferences(t *testing.T) {
	for channels, solver := range map[int]blocks.Solver{1: {Tolerance: 1e-5}, 2: {Tolerance: 1e-5, ComplexAxis: -1}} {
		network, set, err := implicitCase(t, implicit{solver: solver}, channels)
		if err != nil {
			t.Fatal(err)
		}
		weights, _ := network.Weights()
		n := solveNodes * channels
		dense := mat.NewDense(n, n, nil)
		dense.Apply(func(i, j int, _ float64) float64 {
			part := float64(weights["a"].At((i+j)%channels, i/channels).Values[j/channels])
			switch {
			case i == j:
				return 1 + part
			case i%channels < j%channels:
				return -part
			}
			return part
		}, dense)
		solutions, err := network.Predict(t.Context(), set)
		slopes, fault := network.Evaluate(t.Context(), set, func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
			return graph.Gradient(graph.ReduceAllSum(graph.Mul(network.Forward(s, in), target)), in.Field)[0]
		})
		if err != nil || fault != nil {
			t.Fatal(err, fault)
		}
		for i := range set.Len() {
			var solution, slope mat.VecDense
			_ = solution.SolveVec(dense, mat.NewVecDense(n, set.Inputs.At(i).Floats()))
			_ = slope.SolveVec(dense.T(), mat.NewVecDense(n, set.Targets.At(i).Floats()))
			for _, pair := range [][2][]float64{{solutions.At(i).Floats(), solution.RawVector().Data}, {slopes.At(i).Floats(), slope.RawVector().Data}} {
				if !(floats.Distance(pair[0], pair[1], 2) <= 5e-4*floats.Norm(pair[1], 2)) {
					t.Errorf("%d channels, sample %d: got %v, want %v", channels, i, pair[0], pair[1])
				}
			}
		}
		if got, err := network.GradientError(set.Head(1)); err != nil || !(got < 1e-5) {
			t.Errorf("%d channels: the gradient is %g from a finite difference (%v)", channels, got, err)
		}
	}
}

func TestAnUnfinishedSolveIsReportedWithItsBestIterate(t *testing.T) {
	network, set, _ := implicitCase(t, implicit{solver: blocks.Solver{Iterations: 2}}, 1)
	got, err := network.Predict(t.Context(), set)
	if !errors.Is(err, fit.ErrUnconverged) || !strings.Contains(err.Error(), `the solve "layer"`) || !strings.Contains(err.Error(), "samples [0 1 2],") {
		t.Errorf("the error is %v", err)
	}
	if got.Len() != set.Len() || !(floats.Norm(got.At(0).Floats(), 2) > 0) {
		t.Errorf("the iterates are %v", got)
	}
}

func TestSolveNamesItsFaults(t *testing.T) {
	for want, m := range map[string]implicit{
		"pass it as an operand": {capture: true}, "have 2 entries": {solver: blocks.Solver{ComplexAxis: 1}}, "must be below 1": {solver: blocks.Solver{Tolerance: 1}},
	} {
		if _, _, err := implicitCase(t, m, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	network, set, _ := implicitCase(t, implicit{}, 1)
	_, err := network.Evaluate(t.Context(), set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		slope := graph.Gradient(graph.ReduceAllSum(network.Forward(s, in)), in.Field)[0]
		return graph.Gradient(graph.ReduceAllSum(graph.Square(slope)), in.Field)[0]
	})
	if err == nil || !strings.Contains(err.Error(), "no second derivative") {
		t.Errorf("a second derivative gave %v", err)
	}
}
