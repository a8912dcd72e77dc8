package fit

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

// optimizerHost is an optim.Host. It keeps the first fault for the trainer to report.
type optimizerHost struct {
	trainer *Trainer
	steps   int
	err     error
}

func (h *optimizerHost) Progress() (count, steps int) { return h.trainer.count, h.steps }
func (h *optimizerHost) Names() []string              { return h.trainer.step.trained }

func (h *optimizerHost) Weight(name string) dataset.Array {
	a, err := h.trainer.network.weight(name)
	h.err = errors.Join(h.err, err)
	return a
}

func (h *optimizerHost) SetWeight(name string, value dataset.Array) {
	h.err = errors.Join(h.err, h.trainer.network.SetWeights(map[string]dataset.Array{name: value}))
}

func (h *optimizerHost) State(name string) dataset.Array {
	t := h.trainer.state[statePrefix+name]
	if t == nil {
		return dataset.Array{}
	}
	a, err := toArray(t)
	h.err = errors.Join(h.err, err)
	return a
}

func (h *optimizerHost) SetState(name string, value dataset.Array) {
	if h.err = errors.Join(h.err, checkFilled(name, value)); h.err == nil {
		h.trainer.state.Put(statePrefix+name, toTensor(value))
	}
}

// Far reports that state is dear to fetch or to replace: it lies on a GPU, or on many devices.
func (h *optimizerHost) Far() bool {
	return !gradients.IsCPU(h.trainer.network.backend) || h.trainer.devices.Count() > 1
}

// Dims is the shape of a state tensor.
func (h *optimizerHost) Dims(name string) []int {
	if t := h.trainer.state[statePrefix+name]; t != nil {
		return t.Shape().Dimensions
	}
	return nil
}

// Change alters the state where it lies. The change can Get the given arrays too, and is traced once in a phase.
func (h *optimizerHost) Change(given map[string]dataset.Array, change func(optim.State)) error {
	t, values := h.trainer, toTensors(given, statePrefix)
	defer values.Free()
	sources := maps.Clone(t.state)
	maps.Copy(sources, values)
	if t.step.change == nil {
		compiled, err := t.devices.Compile(func(p *trace.Program) { change(&graphState{program: p, values: sources, resumed: true}) })
		if err != nil {
			return err
		}
		t.step.change = compiled
	}
	results, err := t.step.change.Run(sources)
	t.state.Take(results, statePrefix)
	return err
}

// stageHost is an operators.Host. Its weights wait in changed, so that a stopped stage changes nothing.
type stageHost struct {
	ctx     context.Context
	trainer *Trainer
	changed map[string]dataset.Array
}

func (h stageHost) Evaluate(m operators.Measure) (*mat.Dense, error) {
	n := h.trainer.network
	pairs, err := dataset.Windows(h.trainer.train, 1)
	if err != nil {
		return nil, err
	}
	e, err := n.evaluator(pairs, func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		in.TrainedSamples = pairs.Len() // a network that goes on with other data was made for another number
		return n.asStage(m)(s, in, target)
	})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	return asMatrix(e.Run(h.ctx))
}

func (h stageHost) Weight(name string) (*mat.Dense, error) {
	return asMatrix(h.trainer.network.weight(name))
}

func (h stageHost) SetWeight(name string, value mat.Matrix) error {
	old, err := h.trainer.network.weight(name)
	if err != nil {
		return err
	}
	h.changed[name] = dataset.Array{Shape: old.Shape, Values: dataset.NewArray(mat.DenseCopyOf(value).RawMatrix().Data).Values}
	return nil
}

func (n *Network) weight(name string) (dataset.Array, error) {
	n.changing.RLock()
	defer n.changing.RUnlock()
	t := n.weights[trace.WeightPrefix+name]
	if t == nil {
		return dataset.Array{}, fmt.Errorf("%T has no weight %q", n.model, name)
	}
	return toArray(t)
}

func asMatrix(a dataset.Array, err error) (*mat.Dense, error) {
	if err != nil {
		return nil, err
	}
	rows := max(a.Len(), 1)
	return mat.NewDense(rows, len(a.Values)/rows, a.Floats()), nil
}
