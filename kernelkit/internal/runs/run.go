package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// The files of a run in the store.
const (
	weightsFile   = store.WeightsFile
	optimizerFile = "optimizer"
	bestFile      = "best"
	errorsFile    = "test-errors"
	snapshotFile  = "snapshot-%09d"
)

// Run is a finished run. Its copies share one network.
type Run struct {
	ID         string
	Experiment spec.Experiment
	TestError  float64
	History    []fit.Point
	// Warnings and Info are as stored, but for what older runs lack.
	Warnings []string
	Info     Info
	Lab      Lab

	*loaded
}

type loaded struct {
	entry   *store.Entry
	model   operators.Model
	once    sync.Mutex
	network *fit.Network
}

// Info is the JSON that the store keeps beside a run's tensors.
type Info struct {
	Experiment    string         `json:"experiment"`
	Preset        spec.Preset    `json:"preset"`
	Origin        spec.Origin    `json:"origin,omitzero"`
	Steps         int            `json:"steps"`
	TestError     *float64       `json:"test_error,omitempty"`
	ChannelErrors []float64      `json:"channel_errors,omitempty"`
	Parent        string         `json:"parent,omitempty"`
	KeepsBest     bool           `json:"keeps_best,omitempty"`
	Drift         Drift          `json:"rollout,omitzero"`
	Warnings      []string       `json:"warnings,omitempty"`
	Warning       string         `json:"warning,omitempty"` // of older runs
	Parameters    int            `json:"parameters"`
	Progress      fit.Checkpoint `json:"progress"`
	// Provenance has an entry for each process that trained the run.
	Provenance []Provenance `json:"provenance"`
}

// Last is the provenance of the process that finished the run.
func (i Info) Last() Provenance { return i.Provenance[len(i.Provenance)-1] }

// kept is the history up to the point whose weights the run ends with.
func (i Info) kept() []fit.Point {
	if history := i.Progress.History; i.KeepsBest {
		return history[:fit.Best(history)+1]
	}
	return i.Progress.History
}

// KeptStep is that point's step.
func (i Info) KeptStep() int {
	if kept := i.kept(); i.KeepsBest && len(kept) > 0 {
		return kept[len(kept)-1].Step
	}
	return i.Steps
}

// ErrNoRun is the error for a nil run.
var ErrNoRun = errors.New("there is no run: make one with Train")

// newRun checks the weights, as a result that they cannot repeat is no result.
func (l Lab) newRun(e spec.Experiment, entry *store.Entry) (*Run, error) {
	var info Info
	if err := cmp.Or(entry.DecodeInfo(&info), entry.Check(weightsFile, errorsFile)); err != nil {
		return nil, err
	}
	if info.TestError == nil || len(info.Provenance) == 0 {
		return nil, fmt.Errorf("run %s lacks its results: remove it with `oplab runs rm %[1]s`", entry.ID)
	}
	if e = e.Copy(); e.Name == "" {
		e.Name = info.Experiment
	}
	e.Preset = info.Preset
	r := &Run{entry.ID, e, *info.TestError, info.Progress.History, info.Warnings, info, l, &loaded{entry: entry, model: e.Model}}
	if info.Warning != "" {
		r.Warnings = append(r.Warnings, info.Warning)
	}
	if info.ChannelErrors == nil && r.TestError > barelyBetter && !spec.IsBaseline(e.Model) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Its test error of %.2g is no better than that of predicting zero.", r.TestError))
	}
	return r, nil
}

// Network is the trained model on the device.
func (r *Run) Network() (*fit.Network, error) {
	if r == nil || r.loaded == nil {
		return nil, ErrNoRun
	}
	r.once.Lock()
	defer r.once.Unlock()
	if r.network != nil {
		return r.network, nil
	}
	weights, err := datastore.Arrays(r.entry, weightsFile)
	if err != nil {
		return nil, err
	}
	d, err := device.Open()
	if err != nil {
		return nil, err
	}
	r.network, err = fit.Restore(d.Backend, r.model, weights)
	return r.network, err
}

// Predict applies the network.
func (r *Run) Predict(ctx context.Context, set dataset.Set) (dataset.Array, error) {
	network, err := r.Network()
	if err != nil {
		return dataset.Array{}, err
	}
	return network.Predict(ctx, set)
}

// Rollout applies it to its own predictions.
func (r *Run) Rollout(ctx context.Context, set dataset.Set, steps int) (dataset.Array, error) {
	network, err := r.Network()
	if err != nil {
		return dataset.Array{}, err
	}
	return network.Rollout(ctx, set, steps)
}

func (r *Run) opened() *fit.Network {
	r.once.Lock()
	defer r.once.Unlock()
	return r.network
}

// Weights are those that Predict uses.
func (r *Run) Weights() (map[string]dataset.Array, error) {
	if network := r.opened(); network != nil {
		return network.Weights()
	}
	return datastore.Arrays(r.entry, weightsFile)
}

// Changed is a hash of the network's weights if they are no longer the stored ones, and otherwise empty.
func (r *Run) Changed() (string, error) {
	if r.opened() == nil {
		return "", nil
	}
	now, fault := r.Weights()
	stored, err := datastore.Arrays(r.entry, weightsFile)
	if err = errors.Join(fault, err); err != nil || reflect.DeepEqual(valuesOf(now), valuesOf(stored)) {
		return "", err
	}
	return Digest(valuesOf(now)...), nil
}

func valuesOf(weights map[string]dataset.Array) (values []dataset.Array) {
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		values = append(values, dataset.Array{Values: weights[name].Values})
	}
	return values
}

// Digest is a hash of arrays, for a key.
func Digest(arrays ...dataset.Array) string {
	hash := sha256.New()
	for _, a := range arrays {
		_, _ = fmt.Fprint(hash, a.Shape, len(a.Values))
		_ = binary.Write(hash, binary.LittleEndian, a.Values) // a hash takes every write
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// TestErrors are those of the stored weights.
func (r *Run) TestErrors() ([]float64, error) {
	arrays, err := datastore.Arrays(r.entry, errorsFile)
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
	return datastore.Arrays(r.entry, name)
}
