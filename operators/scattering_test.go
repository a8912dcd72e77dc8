package operators_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
	"github.com/oplab/oplab/solvers/helmholtz"
	"github.com/oplab/oplab/solvers/randfield"
)

// waves solves for smooth random media on a grid that is not square, with cells that are not square.
func waves(t *testing.T, samples int, seed uint64, parts int) dataset.Set {
	const rows, cols = 18, 24
	set := dataset.Set{Inputs: dataset.Zeros(samples, rows, cols, 1), Targets: dataset.Zeros(samples, rows, cols, parts)}
	media, err := randfield.Matern{Nu: 3, Length: 0.3}.Sample(t.Context(), seed, samples, rows, cols)
	if err != nil {
		t.Fatal(err)
	}
	for i, medium := range media {
		speed := randfield.Rescale(medium, 1500, 2500)
		field, err := helmholtz.Problem{Spacing: 20, DepthSpacing: 24, Frequency: 8, Source: helmholtz.Point{X: 150, Z: 250}}.Solve(t.Context(), mat.NewDense(rows, cols, speed))
		if err != nil {
			t.Fatal(err)
		}
		copy(set.Inputs.At(i).Values, dataset.NewArray(speed).Values)
		for node, p := range field.Grid().RawCMatrix().Data {
			copy(set.Targets.At(i).Values[node*parts:], []float32{float32(real(p)), float32(imag(p))}[:parts])
		}
	}
	return set
}

func trainScattering(t *testing.T, model operators.Scattering, train dataset.Set, steps int) (*fit.Network, error) {
	network := newNetwork(t, model, train)
	trainer, err := fit.NewTrainer(network, fit.Recipe{{Optimizer: optim.SOAP{}, Rate: 0.04, Steps: steps, Batch: 8}}, train, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer trainer.Close()
	for err == nil && !trainer.Done() {
		_, err = trainer.Step(t.Context())
	}
	return network, err
}

// checkWaves asks for an error under 0.05, where the mean field has about 0.5.
func checkWaves(t *testing.T, model operators.Scattering, parts, steps int) (*fit.Network, dataset.Set) {
	network, err := trainScattering(t, model, waves(t, 128, 1, parts), steps)
	test := waves(t, 16, 2, parts)
	each, fault := network.Errors(t.Context(), test)
	t.Logf("test error %.3f", stat.Mean(each, nil))
	if err != nil || fault != nil || !(stat.Mean(each, nil) < 0.05) {
		t.Fatalf("the test errors are %.3f: %v, %v", each, err, fault)
	}
	return network, test.Head(2)
}

func TestScatteringLearnsWaves(t *testing.T) {
	model := operators.Scattering{Modes: 16, Tolerance: 1e-5}
	network, set := checkWaves(t, model, 2, 2000)
	prediction, _ := network.Predict(t.Context(), set)

	t.Run("a prediction needs no target", func(t *testing.T) {
		blind, err := network.Predict(t.Context(), dataset.Set{Inputs: set.Inputs})
		if err != nil || !slices.Equal(blind.Values, prediction.Values) {
			t.Errorf("the predictions differ: %v", err)
		}
	})
	t.Run("the gradient to the weights", func(t *testing.T) {
		if got, err := network.GradientError(set); err != nil || !(got < 1e-5) {
			t.Errorf("it is %g from a finite difference (%v)", got, err)
		}
	})
	t.Run("the gradient to the input", func(t *testing.T) {
		gradient, err := network.Evaluate(t.Context(), set, func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
			return graph.Gradient(graph.ReduceAllSum(graph.Mul(network.Forward(s, in), graph.Reverse(target, 3))), in.Field)[0]
		})
		if err != nil {
			t.Fatal(err)
		}
		const h = 5 // m/s
		moved, direction, selector := set.Pick(0, 0), make([]float64, 18*24), set.Targets.At(0).Floats()
		for i := range direction {
			direction[i] = math.Sin(float64(i) / 100)
			moved.Inputs.At(0).Values[i] += float32(h * direction[i])
			moved.Inputs.At(1).Values[i] -= float32(h * direction[i])
			selector[2*i], selector[2*i+1] = selector[2*i+1], selector[2*i]
		}
		u, _ := network.Predict(t.Context(), moved)
		want := (floats.Dot(u.At(0).Floats(), selector) - floats.Dot(u.At(1).Floats(), selector)) / (2 * h)
		if got := floats.Dot(gradient.At(0).Floats(), direction); !(math.Abs(got/want-1) < 5e-3) {
			t.Errorf("the slope is %g, and a finite difference %g", got, want)
		}
	})
	t.Run("too few iterations are reported", func(t *testing.T) {
		weights, _ := network.Weights()
		model.Iterations = 1
		hurried, _ := fit.Restore(xlatest.Backend(t), model, weights)
		if _, err := hurried.Predict(t.Context(), set); !errors.Is(err, fit.ErrUnconverged) {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestScatteringLearnsFromTheRealPartAlone(t *testing.T) {
	checkWaves(t, operators.Scattering{Modes: 16, RealPart: true, Solved: 0.5}, 1, 800)
}

func TestScatteringRefusesWhatItCannotServe(t *testing.T) {
	for want, c := range map[string]struct {
		model operators.Scattering
		set   dataset.Set
	}{
		"needs a 2D grid":   {operators.Scattering{}, noiseSet(3, 0, 2, 9)},
		"set RealPart":      {operators.Scattering{}, noiseSet(3, 0, 1, 9, 9)},
		"turn it off":       {operators.Scattering{RealPart: true}, noiseSet(3, 0, 2, 12, 12)},
		"10 or more nodes":  {operators.Scattering{RealPart: true}, noiseSet(3, 0, 1, 9, 12)},
		"must be at most 1": {operators.Scattering{Solved: 2}, noiseSet(3, 0, 2, 9, 9)},
	} {
		if _, err := fit.New(xlatest.Backend(t), c.model, c.set, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := trainScattering(t, operators.Scattering{RealPart: true}, noiseSet(16, 0, 1, 12, 12), 100); err == nil || !strings.Contains(err.Error(), "real part of a wave") {
		t.Errorf("noise as a real part gave %v", err)
	}
}
