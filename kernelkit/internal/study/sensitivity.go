package study

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

type Sensitivity struct {
	// Model and Exact have a kernel for each sample.
	Model, Exact []analysis.Kernel

	experiment spec.Experiment
	set        dataset.Set
}

func MeasureSensitivity(ctx context.Context, run *Run, set dataset.Set) (Sensitivity, error) {
	if run == nil {
		return Sensitivity{}, runs.ErrNoRun
	}
	problem, err := fractionalOf(run.Experiment)
	if err != nil {
		return Sensitivity{}, err
	}
	if !problem.VariesForcing() {
		return Sensitivity{}, fmt.Errorf("%s: %w; try smooth-1 or lif-2", catalogue.Title(run.Experiment), analysis.ErrFixedForcing)
	}
	data, err := run.Lab.Data(ctx, run.Experiment)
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

// Experiment and Set are what was measured.
func (s Sensitivity) Experiment() spec.Experiment { return s.experiment }
func (s Sensitivity) Set() dataset.Set            { return s.set }

// jacobianKey is the settings of stored Jacobians: a hash of the samples.
type jacobianKey struct{ Samples string }

func (jacobianKey) Revision() int { return 2 }

func init() { setting.Name(jacobianKey{}, "lab.jacobianKey") }

func storedJacobians(ctx context.Context, run *Run, set dataset.Set) (dataset.Array, error) {
	type stored struct {
		Jacobians dataset.Array `json:"jacobians"`
	}
	key := jacobianKey{runs.Digest(append([]dataset.Array{set.Inputs, set.Params}, set.Axes...)...)}
	found, err := runs.Analyse(ctx, run, key, "Jacobians", "jacobians", func() (s stored, err error) {
		network, err := run.Network()
		if err == nil {
			s.Jacobians, err = analysis.Jacobians(ctx, network, set)
		}
		return s, err
	})
	return found.Jacobians, err
}

// exactKernel solves the equation of a set's one sample from rest, with each direction as the forcing.
func exactKernel(problem problems.Fractional, sample dataset.Set, d *analysis.Directions) (analysis.Kernel, error) {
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
