package fit

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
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

// stageHost is an operators.Host. Its weights wait in changed, so that a stopped stage changes nothing.
type stageHost struct {
	ctx     context.Context
	trainer *Trainer
	changed map[string]dataset.Array
}

func (h stageHost) Evaluate(m operators.Measure) (*mat.Dense, error) {
	return asMatrix(h.trainer.network.Evaluate(h.ctx, h.trainer.train, m))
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
