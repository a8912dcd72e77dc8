// Package lab trains experiments, and turns runs into views. Runs live in the
// store, so asking for one again is instant, in any later cell or process.
package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// The files of a run in the store.
const (
	weightsFile   = "weights"
	optimizerFile = "optimizer"
	errorsFile    = "test-errors"
	snapshotFile  = "snapshot-%09d"
)

// Run is a finished training run.
type Run struct {
	// ID names the run in the store, for Open and `oplab runs`.
	ID         string
	Experiment experiment.Experiment
	// TestError is the mean relative L2 error of the last weights on the test set.
	TestError  float64
	History    []fit.Point
	Steps      int
	Parameters int
	// Seconds is the time spent in training steps, without compilation and validation.
	Seconds float64
	// Device is where the run finished.
	Device string
	// Warning says what casts doubt on TestError, such as a solve that did not converge. It is usually empty.
	Warning string

	entry   *store.Entry
	network *fit.Network
}

// runInfo is the JSON that the store keeps beside a run's tensors.
type runInfo struct {
	Experiment string            `json:"experiment"`
	Preset     experiment.Preset `json:"preset"`
	Steps      int               `json:"steps"`
	TestError  *float64          `json:"test_error,omitempty"`
	Warning    string            `json:"warning,omitempty"`
	Parameters int               `json:"parameters"`
	Progress   fit.Checkpoint    `json:"progress"`
	// Provenance has an entry for each process that trained the run.
	Provenance []provenance `json:"provenance"`
}

// Open reads a finished run by its id, or the start of it. It also opens runs
// that a newer revision of a model or problem has superseded.
func Open(id string) (*Run, error) {
	s, err := store.Default()
	if err != nil {
		return nil, err
	}
	entry, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	if entry.Kind != store.Run {
		return nil, fmt.Errorf("%s is a %s, not a run: `oplab runs` lists both", entry.ID, entry.Kind)
	}
	if !entry.Finished() {
		return nil, fmt.Errorf("run %s has not finished: train its experiment again to resume it", entry.ID)
	}
	var e experiment.Experiment
	if err := entry.DecodeSettings(&e, experiment.Parts()...); err != nil {
		return nil, err
	}
	run, err := newRun(e, entry)
	if err == nil {
		run.Experiment.Published = experiment.Named(run.Experiment.Name, run.Experiment.Preset).Published
	}
	return run, err
}

func newRun(e experiment.Experiment, entry *store.Entry) (*Run, error) {
	var info runInfo
	if err := entry.DecodeInfo(&info); err != nil {
		return nil, err
	}
	if info.TestError == nil || len(info.Provenance) == 0 {
		return nil, fmt.Errorf("run %s lacks its results: remove it with `oplab runs rm %[1]s`", entry.ID)
	}
	if e.Preset = info.Preset; e.Name == "" {
		e.Name = info.Experiment
	}
	return &Run{ID: entry.ID, Experiment: e, TestError: *info.TestError, History: info.Progress.History, Steps: info.Steps,
		Parameters: info.Parameters, Seconds: info.Progress.Seconds, Device: info.Provenance[len(info.Provenance)-1].Device,
		Warning: info.Warning, entry: entry}, nil
}

// String is a line on the run and its error.
func (r *Run) String() string {
	line := fmt.Sprintf("%s: test error %.2e after %d steps, with %d parameters (run %s)", title(r.Experiment), r.TestError, r.Steps, r.Parameters, r.ID)
	if r.Warning != "" {
		line += "\n" + r.Warning
	}
	return line
}

// hertzOf is the frequency that a wave experiment solves, and 0 for any other.
func hertzOf(e experiment.Experiment) float64 {
	wave, _ := e.Problem.(experiment.WaveProblem)
	return wave.Frequency
}

// atHertz adds the solved frequency to an experiment's name, which has the paper's at every preset.
func atHertz(name string, hertz float64) string {
	if hertz == 0 || name == "" {
		return name
	}
	return fmt.Sprintf("%s at %.4g Hz", name, hertz)
}

func problemName(e experiment.Experiment) string { return atHertz(e.Name, hertzOf(e)) }

// title names an experiment's problem, model and preset.
func title(e experiment.Experiment) string {
	text := experiment.ModelName(e.Model)
	if e.Name != "" {
		text += " on " + problemName(e)
	}
	if e.Preset != "" {
		text += fmt.Sprintf(" (%s)", e.Preset)
	}
	return text
}

// Weights are the last weights, by name.
func (r *Run) Weights() (map[string]dataset.Array, error) { return readArrays(r.entry, weightsFile) }

// Network is the trained model on the device. The run's views share it.
func (r *Run) Network() (*fit.Network, error) {
	if r.network != nil {
		return r.network, nil
	}
	weights, err := r.Weights()
	if err != nil {
		return nil, err
	}
	d, err := device.Open()
	if err != nil {
		return nil, err
	}
	r.network, err = fit.Restore(d.Backend, r.Experiment.Model, weights)
	return r.network, err
}

// Predict applies the trained model to a set, on any grid that the model allows.
// With the error [fit.ErrUnconverged] it gives the predictions too.
func (r *Run) Predict(ctx context.Context, set dataset.Set) (dataset.Array, error) {
	network, err := r.Network()
	if err != nil {
		return dataset.Array{}, err
	}
	return network.Predict(ctx, set)
}

// TestErrors is the relative L2 error of each test sample.
func (r *Run) TestErrors() ([]float64, error) {
	arrays, err := readArrays(r.entry, errorsFile)
	return arrays["errors"].Floats(), err
}

// SnapshotSteps lists the steps at which the weights were kept.
func (r *Run) SnapshotSteps() (steps []int) {
	for _, name := range r.entry.Names() {
		var step int
		if _, err := fmt.Sscanf(name, snapshotFile, &step); err == nil {
			steps = append(steps, step)
		}
	}
	return steps
}

// Snapshot is the weights after one of SnapshotSteps.
func (r *Run) Snapshot(step int) (map[string]dataset.Array, error) {
	name := fmt.Sprintf(snapshotFile, step)
	if !r.entry.Has(name) {
		steps := strings.Trim(fmt.Sprint(r.SnapshotSteps()), "[]")
		return nil, fmt.Errorf("run %s has no snapshot at step %d, only at [%s]: set Experiment.Snapshots", r.ID, step, steps)
	}
	return readArrays(r.entry, name)
}

func readArrays(entry *store.Entry, file string) (map[string]dataset.Array, error) {
	tensors, err := entry.Read(file)
	arrays := map[string]dataset.Array{}
	for name := range tensors {
		values, shape, fault := store.Values[float32](tensors, name)
		arrays[name], err = dataset.Array{Shape: shape, Values: values}, errors.Join(err, fault)
	}
	return arrays, err
}

func tensorsOf(arrays map[string]dataset.Array) store.Tensors {
	tensors := store.Tensors{}
	for name, a := range arrays {
		tensors[name] = store.Tensor{Shape: a.Shape, Data: a.Values}
	}
	return tensors
}
