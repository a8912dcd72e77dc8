// Package trace builds XLA programs whose inputs and outputs have names, and
// turns GoMLX's panics into errors.
package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/distributed"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// ErrOutOfMemory marks a program that the device had no room for.
var ErrOutOfMemory = errors.New("the device ran out of memory")

// Tensors are values by name, on the host or the device.
type Tensors map[string]*tensors.Tensor

// Put stores a value and frees the one that it replaces, which Go's collector would keep too long.
func (t Tensors) Put(name string, value *tensors.Tensor) {
	if old := t[name]; old != nil && old != value {
		_ = old.FinalizeAll()
	}
	t[name] = value
}

// Take moves the values of other whose names have the prefix into t.
func (t Tensors) Take(other Tensors, prefix string) {
	for name, value := range other {
		if strings.HasPrefix(name, prefix) {
			t.Put(name, value)
			delete(other, name)
		}
	}
}

// Free releases every value.
func (t Tensors) Free() {
	for name := range t {
		t.Put(name, nil)
		delete(t, name)
	}
}

// Program is a graph with named inputs and outputs.
type Program struct {
	Graph *graph.Graph

	inputs    map[string]*graph.Node
	order     []string
	outputs   []string
	results   []*graph.Node
	constants Tensors

	devices *Devices
	mesh    *distributed.DeviceMesh // nil unless XLA partitions the program
	inLoop  bool                    // a loop's body has only the inputs that it was given
}

// Build traces a program for one device without compiling it.
func Build(backend backends.Backend, build func(p *Program)) (*Program, error) {
	return NewDevices(backend, 1).build(false, build)
}

// Compile traces and compiles a program for one device.
func Compile(backend backends.Backend, build func(p *Program)) (*Program, error) {
	return NewDevices(backend, 1).Compile(build)
}

// Compile traces and compiles a program that each device runs whole.
func (d *Devices) Compile(build func(p *Program)) (*Program, error) {
	return d.build(false, build, (*Program).compile)
}

// Partition traces and compiles a program that XLA divides among the devices.
func (d *Devices) Partition(build func(p *Program)) (*Program, error) {
	return d.build(true, build, (*Program).compile)
}

func (d *Devices) build(partitioned bool, stages ...func(p *Program)) (p *Program, err error) {
	if err := gradients.CheckVersions(); err != nil {
		return nil, err
	}
	defer catch(&err)
	built := d.newProgram(partitioned)
	for _, stage := range stages {
		stage(built)
	}
	return built, nil
}

func (p *Program) compile() {
	var whole []*distributed.ShardingSpec
	if p.mesh != nil {
		whole = slices.Repeat([]*distributed.ShardingSpec{p.sharding("")}, len(p.results))
	}
	p.Graph.CompileWithSharding(p.results, whole)
}

// Input is the input of that name, declared on first use.
func (p *Program) Input(name string, dtype dtypes.DType, dims ...int) *graph.Node {
	shape := shapes.Make(dtype, dims...)
	node := p.inputs[name]
	if node == nil && p.inLoop {
		panic(fmt.Errorf("%s is used in one tracing of a loop's body, and not in another", name))
	} else if node == nil {
		node = graph.ShardedParameter(p.Graph, fmt.Sprint("input", len(p.order)), shape, p.sharding(name))
		p.inputs[name], p.order = node, append(p.order, name)
	}
	if !node.Shape().Equal(shape) {
		panic(fmt.Errorf("%s is used with two shapes, %v and %v: give each its own name", name, node.Shape().Dimensions, dims))
	}
	return node
}

// Constant is an input that the program supplies itself. Unlike a literal it
// stays out of the program's text, which every process has to write and hash.
func (p *Program) Constant(name string, value *tensors.Tensor) *graph.Node {
	p.constants[name] = value
	return p.Input(name, value.DType(), value.Shape().Dimensions...)
}

// Output names a result.
func (p *Program) Output(name string, node *graph.Node) {
	// Identity keeps results distinct when two names share a node, or one is an input.
	p.outputs, p.results = append(p.outputs, name), append(p.results, graph.Identity(node))
}

// Run executes the program, taking each input from the first source that has it.
func (p *Program) Run(sources ...Tensors) (results Tensors, err error) {
	defer catch(&err)
	arguments := make([]*tensors.Tensor, len(p.order))
	for i, name := range p.order {
		if strings.HasPrefix(name, lanesPrefix) {
			if p.constants[name] == nil {
				p.constants[name] = p.devices.lanes(p.inputs[name].Shape().Size() * p.Copies())
			}
			arguments[i] = p.constants[name]
			continue
		}
		value := p.constants[name]
		for at := 0; value == nil && at < len(sources); at++ {
			value = sources[at][name]
		}
		if value == nil {
			return nil, fmt.Errorf("%s has no value", name)
		}
		if want := p.inputs[name].Shape(); !value.Shape().Equal(want) {
			return nil, fmt.Errorf("%s has shape %v, but %v is needed here", name, value.Shape().Dimensions, want.Dimensions)
		}
		arguments[i] = value
	}
	results = make(Tensors, len(p.outputs))
	for i, value := range p.devices.run(p.Graph, arguments) {
		results[p.outputs[i]] = value
	}
	return results, nil
}

// Free releases the program. A nil program is allowed.
func (p *Program) Free() {
	if p != nil {
		p.constants.Free()
		p.Graph.Finalize()
	}
}

// Floats copies a float32 tensor to the host, waiting for the program that makes it.
func Floats(t *tensors.Tensor) (values []float32, err error) {
	defer catch(&err)
	return tensors.MustCopyFlatData[float32](t), nil
}

// catch keeps a panic's message and drops its stack trace.
func catch(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	message := fmt.Sprint(cause)
	*err = errors.New(message)
	if strings.Contains(message, "RESOURCE_EXHAUSTED") || strings.Contains(strings.ToLower(message), "out of memory") {
		*err = fmt.Errorf("%w (%s)", ErrOutOfMemory, message)
	}
}

// Try runs code that may refuse its settings by a panic.
func Try(f func()) (err error) {
	defer catch(&err)
	f()
	return nil
}
