package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

// Sensitivity is a model's ∂u(t)/∂f(s) beside the equation's memory kernel, at
// each sample of a set. Both are projected on the directions in which the
// training forcings varied: along any other, the model was free to do anything.
type Sensitivity struct {
	// Model and Exact have a kernel for each sample.
	Model, Exact []analysis.Kernel

	experiment experiment.Experiment
	set        dataset.Set
}

// MeasureSensitivity differentiates any model at each sample of a small set, such
// as one from [AtOrders]. The problem must be an [experiment.Fractional] whose
// forcing varies. The derivatives are kept in the store.
//
//	set := kernelkit.Must(lab.AtOrders(ctx, e, []float64{0.22, 0.55, 0.88}, nil))
//	s := kernelkit.Must(lab.MeasureSensitivity(ctx, run, set))
//	kernelkit.Show(s.Slider(), s.Table())
func MeasureSensitivity(ctx context.Context, run *Run, set dataset.Set) (Sensitivity, error) {
	problem, err := fractionalOf(run.Experiment)
	if err != nil {
		return Sensitivity{}, err
	}
	if !problem.VariesForcing() {
		return Sensitivity{}, fmt.Errorf("%s: %w; try smooth-1 or lif-2", title(run.Experiment), analysis.ErrFixedForcing)
	}
	data, err := Data(ctx, run.Experiment)
	if err != nil {
		return Sensitivity{}, err
	}
	directions, err := directionsOf(data.Train, set)
	if err != nil {
		return Sensitivity{}, err
	}
	jacobians, err := storedJacobians(ctx, run, set)
	if err != nil {
		return Sensitivity{}, err
	}
	s := Sensitivity{experiment: run.Experiment, set: set}
	for i, d := range directions {
		model, fault := d.Project(mat.NewDense(len(d.Times), len(d.Times), jacobians.At(i).Floats()))
		exact, err := exactKernel(problem, set.Pick(i), d)
		if err := errors.Join(fault, err); err != nil {
			return Sensitivity{}, err
		}
		s.Model, s.Exact = append(s.Model, model), append(s.Exact, exact)
	}
	return s, nil
}

// directionsOf gives each sample's directions. Neighbours with one forcing on one mesh share them.
func directionsOf(train, set dataset.Set) (directions []*analysis.Directions, err error) {
	if err := set.Check(); err != nil {
		return nil, err
	}
	var d *analysis.Directions
	for i := range set.Len() {
		if i == 0 || !slices.Equal(set.Inputs.At(i).Values, set.Inputs.At(i-1).Values) || !slices.Equal(set.Coordinates(i, 0), d.Times) {
			if d, err = analysis.VariedDirections(train, set, i); err != nil {
				return nil, err
			}
		}
		directions = append(directions, d)
	}
	return directions, nil
}

// jacobianKey is the settings of stored Jacobians: a run, and a hash of the samples.
type jacobianKey struct {
	Run, Samples string
	TestError    float64 // tells a run from its retraining on another device
}

func (jacobianKey) Revision() int { return 1 }

func storedJacobians(ctx context.Context, run *Run, set dataset.Set) (dataset.Array, error) {
	const file = "jacobians"
	hash := sha256.New()
	for _, a := range append([]dataset.Array{set.Inputs, set.Params}, set.Axes...) {
		_, _ = fmt.Fprintf(hash, "%v%x", a.Shape, a.Values)
	}
	key, err := store.NewKey(store.Analysis, jacobianKey{run.ID, fmt.Sprintf("%x", hash.Sum(nil)), run.TestError})
	if err != nil {
		return dataset.Array{}, err
	}
	s, err := store.Default()
	if err != nil {
		return dataset.Array{}, err
	}
	entry, err := s.GetOrCompute(ctx, key, nil, func(ctx context.Context) (store.Commit, error) {
		network, err := run.Network()
		if err != nil {
			return store.Commit{}, err
		}
		jacobians, err := analysis.Jacobians(ctx, network, set)
		return store.Commit{Label: "Jacobians of run " + run.ID, Files: map[string]store.Tensors{file: tensorsOf(map[string]dataset.Array{file: jacobians})}}, err
	})
	if err != nil {
		return dataset.Array{}, err
	}
	arrays, err := readArrays(entry, file)
	return arrays[file], err
}

// exactKernel solves the equation of a set's one sample from rest, with each direction as the forcing.
func exactKernel(problem experiment.Fractional, sample dataset.Set, d *analysis.Directions) (analysis.Kernel, error) {
	equation, gain := problem.Equation(sample.Params.At(0).Floats())
	f, u := sample.Inputs.Floats(), sample.Targets.Floats()
	floats.Scale(gain, f)
	// Node values do not say what a forcing does between nodes, but the sample's target does.
	linear, fault := equation.Solve(d.Times, f)
	held, err := solveHeld(equation, d.Times, f)
	if err := errors.Join(fault, err); err != nil {
		return analysis.Kernel{}, err
	}
	solve := fractional.Equation.Solve
	if len(u) == len(f) && floats.Distance(held, u, 2) < floats.Distance(linear, u, 2) {
		solve = solveHeld
	}
	equation.U0, equation.Method = 0, fractional.Exact
	nodes, count := d.Basis.Dims()
	k := analysis.Kernel{Directions: d, Responses: mat.NewDense(nodes, count, nil)}
	for direction := range count {
		response, err := solve(equation, d.Times, mat.Col(nil, direction, d.Basis))
		if err != nil {
			return analysis.Kernel{}, err
		}
		k.Responses.SetCol(direction, response)
	}
	k.Responses.Scale(gain, k.Responses)
	return k, nil
}

// solveHeld takes each value of f to hold over the step before its node, as in a pulse.
func solveHeld(e fractional.Equation, t, f []float64) ([]float64, error) {
	var pulses fractional.Pulses
	for j := 1; j < len(t); j++ {
		pulses = append(pulses, fractional.Pulse{Start: t[j-1], End: t[j], Height: f[j]})
	}
	return e.SolvePulses(t, pulses)
}
