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
	"sync"
	"sync/atomic"

	"github.com/gomlx/gomlx/backends"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
)

// Network is a model with its weights. Many goroutines may call Predict and Errors at
// once, and these trace and compile only once for each shape of batch.
type Network struct {
	model      operators.Model
	backend    backends.Backend
	layout     layout
	weights    trace.Tensors
	parameters int

	changing  sync.RWMutex // guards weights
	compiling sync.Mutex   // guards kept
	kept      map[string]*compiled
	cramped   atomic.Bool // the device has run out of memory in an evaluation
}

// New draws a model's first weights, and measures the scales of its training
// data. The backend is that of device.Open.
func New(backend backends.Backend, model operators.Model, train dataset.Set, seed uint64) (*Network, error) {
	found, err := newSurvey(train)
	if err != nil {
		return nil, fmt.Errorf("the training set: %w", err)
	}
	return found.network(backend, model, seed)
}

func (v *survey) network(backend backends.Backend, model operators.Model, seed uint64) (*Network, error) {
	scales, err := v.weights()
	if err != nil {
		return nil, err
	}
	return assemble(backend, model, scales, func(w *trace.Weight) dataset.Array { return draw(w, seed) })
}

// Restore makes a network from the Weights of another of the same model. A
// weight that is missing, spare or of the wrong shape is an error; none is drawn afresh.
func Restore(backend backends.Backend, model operators.Model, weights map[string]dataset.Array) (*Network, error) {
	return assemble(backend, model, weights, nil)
}

// assemble traces the model to learn its weights, and takes each from given, or else from missing, which may be nil.
func assemble(backend backends.Backend, model operators.Model, given map[string]dataset.Array, missing func(*trace.Weight) dataset.Array) (*Network, error) {
	if model == nil {
		return nil, errors.New("there is no model: set one, such as operators.Transformer{}")
	}
	layout, err := layoutOf(given)
	if err != nil {
		return nil, err
	}
	n := &Network{model: model, backend: backend, layout: layout, weights: trace.Tensors{}, kept: map[string]*compiled{}}
	values := map[string]dataset.Array{statistics + "shape": given[statistics+"shape"]}
	if form, has := given[formName]; has {
		values[formName] = form
	}
	p, err := trace.Build(backend, func(p *trace.Program) {
		declared := n.declare(p)
		if missing != nil {
			checkRoom(model, declared)
		}
		for _, w := range declared {
			value, known := given[w.Name]
			if !known && missing == nil {
				blocks.Refuse("%T needs the weight %s, which has no value", model, w.Name)
			} else if !known {
				value = missing(w)
			}
			if !slices.Equal(value.Shape, w.Dims) {
				blocks.Refuse("weight %s has shape %v, but %T needs %v", w.Name, value.Shape, model, w.Dims)
			}
			values[w.Name] = value
		}
	})
	if err != nil {
		return nil, err
	}
	p.Free()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, used := values[name]; !used {
			return nil, fmt.Errorf("%T has no weight %q: the weights are another model's", model, name)
		}
		if err := checkFilled(name, given[name]); err != nil {
			return nil, err
		}
	}
	n.weights = toTensors(values, trace.WeightPrefix)
	return n, nil
}

// declare lists the weights of the forward pass, which it counts, and then those that only training uses.
func (n *Network) declare(p *trace.Program) []*trace.Weight {
	pass := trace.NewPass(p)
	s := blocks.Root(pass)
	in, target := n.batch(pass, n.layout.blank(), nil)
	n.Forward(s, in)
	_, trained := pass.Trained()
	for _, w := range trained {
		n.parameters += w.Shape().Size()
	}
	for _, stage := range stagesOf(n.model) {
		if stage.Loss != nil {
			n.asStage(stage.Loss)(s, in, target)
		}
	}
	return pass.Weights
}

func draw(w *trace.Weight, seed uint64) dataset.Array {
	name := fnv.New64a()
	_, _ = name.Write([]byte(w.Name))
	if w.Init == nil {
		blocks.Refuse("weight %s has no Init: give it one, such as blocks.FanIn", w.Name)
	}
	values := w.Init(rand.New(rand.NewPCG(seed, name.Sum64())), w.Dims)
	if len(values) != w.Node.Shape().Size() {
		blocks.Refuse("weight %s has shape %v, but its Init gave %d values", w.Name, w.Dims, len(values))
	}
	a := dataset.NewArray(values)
	a.Shape = w.Dims
	return a
}

// Model is the network's architecture.
func (n *Network) Model() operators.Model { return n.model }

// Parameters counts the trained real numbers that a prediction depends on.
func (n *Network) Parameters() int { return n.parameters }

// Weights copies every weight to the host, with the data's scales under "statistics/".
func (n *Network) Weights() (map[string]dataset.Array, error) {
	n.changing.RLock()
	defer n.changing.RUnlock()
	return toArrays(n.weights, trace.WeightPrefix)
}

// SetWeights replaces the named weights, and leaves the others. On an error it changes none.
func (n *Network) SetWeights(weights map[string]dataset.Array) error {
	n.changing.Lock()
	defer n.changing.Unlock()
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
