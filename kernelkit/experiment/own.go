package experiment

import (
	"context"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

// OwnProblem is a user's data set, known by its contents or by its solver.
// FromFiles, FromData and FromSolver make one.
type OwnProblem = datafiles.OwnProblem

// Files names a user's arrays: pairs or trajectories, on evenly spaced grids of 1 to 3 axes or at points.
// Each entry is FILE or FILE:NAME, in any format that `oplab inspect` reads. A * in NAME stacks the arrays
// that match, and a NumPy slice such as [:, 0] may follow. Several are joined along the samples, in the order given.
type Files = datafiles.Files

// Layout names the axes of a user's array: n is samples, t time, x, y and z the grid (x alone
// for points), and c channels, in any order. A complex array's channels become real and imaginary parts, in turn.
type Layout = datafiles.Layout

// Solver is an equation of one's own: a plain struct of settings that draws an input and solves for it.
type Solver = datafiles.Solver

// Sample is one input function and its solution, at the nodes of a [Solver]'s mesh.
type Sample = datafiles.Sample

// FromFiles reads the files, and gives an experiment on them at the current
// preset, with a model that suits them: an FNO, on grids. The store knows the data by their
// values, not by their paths, and its Name is that of the files. Large files stay on disk, so they may be larger than memory.
func FromFiles(ctx context.Context, f Files) (Experiment, error) {
	p, err := datafiles.FromFiles(ctx, f)
	return Experiment(catalogue.Own(datafiles.Name(f), CurrentPreset(), p, err)), err
}

// FromData is an experiment on samples that are in memory, at the current preset, with a model that suits them.
// The samples must not be changed afterwards.
func FromData(data dataset.Data) Experiment {
	p, err := datafiles.FromData(data)
	return Experiment(catalogue.Own("your data", CurrentPreset(), p, err))
}

// FromSolver is an experiment on a solver's samples, at the current preset, with an FNO.
// They are made on all cores when first needed, and the store knows them by the solver's
// settings and code. Each sample's random numbers depend only on its part and its place in
// it, so the test set is the same whatever the size of the training set.
func FromSolver(solver Solver, samples Sizes) Experiment {
	p, err := datafiles.FromSolver(solver, samples)
	return Experiment(catalogue.Own("your equation", CurrentPreset(), p, err))
}

// WithLabels names the axes and channels of one's own data or equation, for figures. It retrains nothing.
func (e Experiment) WithLabels(labels Labels) Experiment {
	own, ok := e.Problem.(OwnProblem)
	if !ok {
		err := fmt.Errorf("%s has labels of its own: WithLabels is for an experiment from FromFiles, FromData or FromSolver", setting.TypeName(e.Problem))
		return Experiment(e.spec().Fail(err))
	}
	own.Names = setting.Clone(labels)
	return e.With("Problem", own)
}

// ReadInputs reads files as inputs for a model of this experiment. They have the
// layout of the files that it was trained on, or else [samples, grid…] with an
// optional last axis of channels. A built-in problem's mesh is kept. A lone sample may
// lack the axis of samples, or be a table's one column. For trajectories they are the first States.
// Points that the training samples share are filled in; for others, set the Points and TargetPoints yourself.
func (e Experiment) ReadInputs(ctx context.Context, inputs, params []string) (dataset.Set, error) {
	s, err := store.Default()
	if err != nil {
		return dataset.Set{}, err
	}
	read, err := datafiles.ReadRequest(ctx, e.Problem, func() (dataset.Set, error) { return datastore.TestSample(ctx, s, e.spec()) },
		datafiles.Request{Inputs: inputs, Params: params, History: e.History, NoPoints: true})
	if err != nil {
		return dataset.Set{}, err
	}
	return samples.InMemory(read.Far)
}

// WritePredictions saves [samples, grid…, channels], or a rollout, as .npy or .csv, in the
// layout of the target files that the experiment was trained on. Other
// experiments give [samples, grid…], with a last axis if there are several channels.
func (e Experiment) WritePredictions(path string, predictions dataset.Array) error {
	return datafiles.WritePredictions(e.Problem, path, predictions)
}

// ReadArray reads FILE or FILE:NAME, in any format that `oplab inspect` reads, as float32.
// Several are joined along their first axis. A complex array gets a last axis of its real
// and imaginary parts. It is for data that need work before [FromData].
func ReadArray(ctx context.Context, files ...string) (dataset.Array, error) {
	return datafiles.ReadArray(ctx, files...)
}

// WriteArray saves an array as .npy or, with up to two axes, as .csv. It replaces the file whole or not at all.
func WriteArray(path string, a dataset.Array) error {
	return arrays.Write(path, arrays.New(a.Values, a.Shape...))
}
