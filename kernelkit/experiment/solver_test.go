package experiment

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
)

// powers maps the constant a to (Gain·a·x, a²) on a grid of 2 × 3 nodes, with the param −a.
type powers struct {
	Gain  float64
	Fault string
}

func (p powers) Mesh() [][]float64 {
	switch p.Fault {
	case "no mesh":
		return nil
	case "falling mesh":
		return [][]float64{{1, 0}}
	}
	return [][]float64{{0, 1}, {0, 2, 5}}
}

func (p powers) Sample(_ context.Context, random *rand.Rand) (s Sample, err error) {
	a := random.Float64()
	s = Sample{Input: slices.Repeat([]float64{a}, 6), Params: []float64{-a}}
	for _, x := range slices.Repeat(p.Mesh()[1], 2) {
		s.Target = append(s.Target, p.Gain*a*x, a*a)
	}
	switch {
	case p.Fault == "short":
		s.Target = s.Target[1:]
	case p.Fault == "ragged" && a < 0.5:
		s.Params = nil
	case p.Fault == "blow-up" && a < 0.5:
		s.Target[0] = math.NaN()
	case p.Fault == "error":
		err = errors.New("no convergence")
	}
	return s, err
}

func solverData(t *testing.T, solver Solver, sizes Sizes) dataset.Data {
	t.Helper()
	data, err := FromSolver(solver, sizes).Data(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestASolversSamplesFillTheirPlaces(t *testing.T) {
	t.Setenv("OPLAB_STORE", t.TempDir())
	data := solverData(t, powers{Gain: 2}, Sizes{Train: 20, Validation: 3, Test: 4})
	seen := map[float32]bool{}
	for _, set := range []dataset.Set{data.Train, data.Validation, data.Test} {
		for i := range set.Len() {
			a, last := set.Inputs.At(i).Values[0], set.Targets.At(i, 1, 2).Floats()
			if seen[a] = true; math.Hypot(last[0]-float64(10*a), last[1]-float64(a*a)) > 1e-5 || set.Params.At(i).Values[0] != -a {
				t.Errorf("the input %g has the target %v and the params %v", a, last, set.Params.At(i).Values)
			}
		}
	}
	if len(seen) != 27 || !slices.Equal(data.Test.Targets.Shape, []int{4, 2, 3, 2}) || data.Test.Coordinates(0, 1)[2] != 5 {
		t.Errorf("%d distinct inputs; the test targets are %v at %v", len(seen), data.Test.Targets, data.Test.Axes)
	}
	// The generator's first number for the seeds (2, 1): stored data sets rely on it.
	if got, want := data.Test.Inputs.At(1).Values[0], float32(rand.New(rand.NewPCG(2, 1)).Float64()); got != want {
		t.Errorf("test sample 1 is %g, want %g", got, want)
	}
	other := solverData(t, powers{Gain: 3}, Sizes{Train: 5, Validation: 1, Test: 4})
	if !reflect.DeepEqual(other.Test.Inputs, data.Test.Inputs) || reflect.DeepEqual(other.Test.Targets, data.Test.Targets) {
		t.Error("another gain and other sizes must keep the test inputs, and change their targets")
	}
}

func TestASolversFaultsAreNamed(t *testing.T) {
	t.Setenv("OPLAB_STORE", t.TempDir())
	for fault, want := range map[string]string{
		"no mesh": "has no nodes", "falling mesh": "must rise", "short": "its target 11", "ragged": "but the first sample's",
		"blow-up": "NaN in sample", "error": "training sample 0 of experiment.powers: no convergence",
	} {
		if _, err := FromSolver(powers{Fault: fault}, Sizes{Train: 20, Validation: 1, Test: 1}).Data(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fault, err, want)
		}
	}
	for want, e := range map[string]Experiment{
		"is nil": FromSolver(nil, Sizes{Train: 1, Validation: 1, Test: 1}), "1 or more": FromSolver(powers{}, Sizes{}),
		"finite": FromSolver(powers{Gain: math.NaN()}, Sizes{Train: 1, Validation: 1, Test: 1}), "labels of its own": Smooth(1).WithLabels(Labels{}),
	} {
		if _, err := e.Data(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASolversExperimentOpensWithoutItsType(t *testing.T) {
	t.Setenv("OPLAB_STORE", t.TempDir())
	e := FromSolver(powers{Gain: 1}, Sizes{Train: 2, Validation: 1, Test: 1})
	named := e.WithLabels(Labels{Inputs: []string{"a"}}).WithModel("linear")
	if _, linear := named.Model.(operators.Linear); !linear || named.Problem.Labels().Inputs[0] != "a" {
		t.Fatalf("the model is %T, and the labels are %v", named.Model, named.Problem.Labels())
	}
	settings, err := setting.Canonical(named)
	var opened Experiment
	if err := errors.Join(err, setting.Decode(settings, &opened, Parts()...)); err != nil {
		t.Fatal(err)
	}
	if _, err := opened.TestSet(t.Context()); err == nil || !strings.Contains(err.Error(), "not in the store") {
		t.Errorf("before the data were made: %v", err)
	}
	want, err := e.TestSet(t.Context())
	if got, openedErr := opened.TestSet(t.Context()); err != nil || openedErr != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the opened experiment has another test set: %v, %v", err, openedErr)
	}
}
