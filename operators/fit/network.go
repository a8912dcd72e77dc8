// Package fit trains models and applies them. A [Network] is a model with its
// weights on a device; a [Trainer] moves those weights by a [Recipe].
package fit

import (
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
)

// Network is a model with its weights. It is not safe for concurrent use.
type Network struct {
	model      operators.Model
	backend    backends.Backend
	layout     layout
	weights    trace.Tensors
	parameters int
}

// New draws a model's first weights, and measures the scales of its training
// data. The backend is that of device.Open.
func New(backend backends.Backend, model operators.Model, train dataset.Set, seed uint64) (*Network, error) {
	if err := checkWithTargets(train); err != nil {
		return nil, fmt.Errorf("the training set: %w", err)
	}
	n, err := Restore(backend, model, measure(train))
	if err != nil {
		return nil, err
	}
	p, err := trace.Build(backend, func(p *trace.Program) {
		pass := trace.NewPass(p)
		s := blocks.Root(pass)
		in, target := n.batch(pass, arraysOf(train.Head(1)), nil)
		n.Forward(s, in)
		for _, w := range pass.Weights {
			if w.Trained {
				n.parameters += w.Node.Shape().Size()
			}
		}
		for _, stage := range stagesOf(model) {
			if stage.Loss != nil {
				stage.Loss(s, in, target)
			}
		}
		for _, w := range pass.Weights {
			if n.weights[trace.WeightPrefix+w.Name] == nil {
				n.weights[trace.WeightPrefix+w.Name] = toTensor(draw(w, seed))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	p.Free()
	return n, nil
}

func draw(w *trace.Weight, seed uint64) dataset.Array {
	name := fnv.New64a()
	_, _ = name.Write([]byte(w.Name))
	values := w.Init(rand.New(rand.NewPCG(seed, name.Sum64())), w.Dims)
	if len(values) != w.Node.Shape().Size() {
		blocks.Refuse("weight %s has shape %v, but its Init gave %d values", w.Name, w.Dims, len(values))
	}
	a := dataset.NewArray(values)
	a.Shape = w.Dims
	return a
}

// Restore makes a network from the Weights of another. A weight that is missing
// or has the wrong shape is an error at first use; it is never drawn afresh.
func Restore(backend backends.Backend, model operators.Model, weights map[string]dataset.Array) (*Network, error) {
	if model == nil {
		return nil, errors.New("there is no model: set one, such as operators.Transformer{}")
	}
	layout, err := layoutOf(weights)
	if err != nil {
		return nil, err
	}
	n := &Network{model: model, backend: backend, layout: layout, weights: trace.Tensors{}}
	for name, value := range weights {
		if err := checkFilled(name, value); err != nil {
			return nil, err
		}
		n.weights[trace.WeightPrefix+name] = toTensor(value)
	}
	return n, nil
}

// Model is the network's architecture.
func (n *Network) Model() operators.Model { return n.model }

// Parameters counts the trained real numbers that a prediction depends on. It is 0 for a restored network.
func (n *Network) Parameters() int { return n.parameters }

// Weights copies every weight to the host, with the data's scales under "statistics/".
func (n *Network) Weights() (map[string]dataset.Array, error) {
	return toArrays(n.weights, trace.WeightPrefix)
}

// SetWeights replaces the named weights, and leaves the others. On an error it changes none.
func (n *Network) SetWeights(weights map[string]dataset.Array) error {
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		old := n.weights[trace.WeightPrefix+name]
		if old == nil {
			return fmt.Errorf("%T has no weight %q", n.model, name)
		}
		if !slices.Equal(old.Shape().Dimensions, weights[name].Shape) {
			return fmt.Errorf("weight %s of %T has shape %v, not %v", name, n.model, old.Shape().Dimensions, weights[name].Shape)
		}
		if err := checkFilled(name, weights[name]); err != nil {
			return err
		}
	}
	for name, value := range weights {
		n.weights.Put(trace.WeightPrefix+name, toTensor(value))
	}
	return nil
}

// Forward is the model's Forward with its shape checked, for use in a Measure.
func (n *Network) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	y := n.model.Forward(s, in)
	want := slices.Concat([]int{in.Batch()}, in.Grid(), []int{in.Outputs})
	if y == nil || !slices.Equal(y.Shape().Dimensions, want) {
		got := "nothing"
		if y != nil {
			got = fmt.Sprint("shape ", y.Shape().Dimensions)
		}
		blocks.Refuse("%s predicts %s, but the targets have shape %v ([batch, grid…, in.Outputs])",
			strings.TrimPrefix(fmt.Sprintf("%T", n.model), "main."), got, want)
	}
	return y
}

// forwardAt predicts at positions: directly where the model can, else between its nodes.
func (n *Network) forwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node {
	if querier, ok := n.model.(operators.Querier); ok {
		return querier.ForwardAt(s, in, positions)
	}
	return blocks.Interpolate(n.Forward(s, in), positions)
}
