package trace

import (
	"fmt"
	"strings"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/distributed"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

const (
	meshAxis = "batch"
	// lanesPrefix names the inputs 0, 1, 2, … of which each device holds only its own stretch.
	lanesPrefix = "lanes "
)

// Devices runs programs on the first devices of a backend. Every device has every input whole, and callers
// see device 0's tensors alone: an output that comes back as an input brings the others' along. Several devices serve one goroutine at a time.
//
// There are two ways to share out work. With [Devices.Compile] each device runs the program as it is written, and
// [Program.Own] and [Program.Total] tell them apart and join them. With [Devices.Partition] XLA divides one program among them.
type Devices struct {
	backend backends.Backend
	count   int
	// copies has, for a tensor on device 0, its equals on the others.
	copies map[*tensors.Tensor][]*tensors.Tensor
}

// NewDevices takes the first count devices, which the backend must have.
func NewDevices(backend backends.Backend, count int) *Devices {
	return &Devices{backend: backend, count: count, copies: map[*tensors.Tensor][]*tensors.Tensor{}}
}

// Count is the number of devices.
func (d *Devices) Count() int { return d.count }

// Sweep frees the copies of tensors that have been freed. With all, it frees every copy.
func (d *Devices) Sweep(all bool) {
	for original, copies := range d.copies {
		if all || !original.Ok() {
			for _, t := range copies {
				_ = t.FinalizeAll()
			}
			delete(d.copies, original)
		}
	}
}

// newProgram is an empty program for these devices.
func (d *Devices) newProgram(partitioned bool) *Program {
	p := &Program{Graph: graph.NewGraph(d.backend, "oplab"), devices: d, inputs: map[string]*graph.Node{}, constants: Tensors{}}
	if d.count == 1 {
		return p
	}
	mesh := must(distributed.NewDeviceMesh([]int{d.count}, []string{meshAxis}))
	if partitioned {
		p.mesh = mesh
		return must(p, p.Graph.SetAutoSharding(mesh))
	}
	return must(p, p.Graph.SetSPMD(mesh))
}

// sharding says how the devices of a partitioned program hold the input or output of that name.
func (p *Program) sharding(name string) *distributed.ShardingSpec {
	switch {
	case p.mesh == nil:
		return nil
	case strings.HasPrefix(name, lanesPrefix):
		return must(distributed.NewShardingSpec(p.mesh, distributed.AxisSpec{meshAxis}))
	}
	return distributed.NewReplicatedShardingSpec(p.mesh)
}

// Copies is the number of devices that each run the whole program: 1 if it is partitioned.
func (p *Program) Copies() int {
	if p.mesh != nil {
		return 1
	}
	return p.devices.count
}

// Own is this device's row of x, which is [Copies, n].
func (p *Program) Own(x *graph.Node) *graph.Node {
	if p.Copies() > 1 {
		x = graph.DynamicSlice(x, rowAt(x, graph.Reshape(p.Input(lanesPrefix, dtypes.Int32, 1))), []int{1, x.Shape().Dim(1)})
	}
	return graph.Reshape(x, -1)
}

// Total sums each term over the Copies. It has no gradient.
func (p *Program) Total(terms []*graph.Node) []*graph.Node {
	if p.Copies() == 1 {
		return terms
	}
	return p.Graph.Distributed().AllReduce(terms, backends.ReduceOpSum)
}

// Divide is the vector x, which a partitioned program deals out among its devices in stretches. XLA then divides
// what is computed from it, as far as it can follow that axis. No value changes but by rounding.
func (p *Program) Divide(x *graph.Node) *graph.Node {
	if p.mesh == nil {
		return x
	}
	size, count := x.Shape().Dim(0), p.devices.count
	each := (size + count - 1) / count // an input must divide evenly
	lanes := p.Input(fmt.Sprint(lanesPrefix, each), dtypes.Int32, each*count)
	return graph.Gather(x, graph.InsertAxes(graph.Slice(lanes, graph.AxisRange(0, size)), -1))
}

// lanes makes the value of such an input: device 0's stretch, with the others' in the place of its copies.
func (d *Devices) lanes(size int) *tensors.Tensor {
	stretches, each := make([]*tensors.Tensor, d.count), size/d.count
	for device := range stretches {
		values := make([]int32, each)
		for i := range values {
			values[i] = int32(device*each + i)
		}
		stretches[device] = tensors.FromValue(values)
	}
	d.copies[stretches[0]] = stretches[1:]
	return stretches[0]
}

// run executes a graph on every device, and returns the first one's results.
func (d *Devices) run(g *graph.Graph, inputs []*tensors.Tensor) []*tensors.Tensor {
	arguments := make([]any, d.count*len(inputs))
	for i, value := range inputs {
		arguments[i] = value
	}
	if d.count == 1 {
		// Goroutines share weights and constants. Run would look at one without its lock, while another moves it to the device.
		for _, value := range inputs {
			value.MustMaterializeOnDevice(d.backend, true, 0)
		}
		return g.Run(arguments...)
	}
	d.Sweep(false)
	for i, value := range inputs {
		for len(d.copies[value]) < d.count-1 {
			d.copies[value] = append(d.copies[value], must(value.LocalClone()))
		}
		for other, t := range d.copies[value] {
			arguments[(other+1)*len(inputs)+i] = t
		}
	}
	results := g.Run(arguments...)
	outputs := len(results) / d.count
	for i, t := range results[outputs:] {
		d.copies[results[i%outputs]] = append(d.copies[results[i%outputs]], t)
	}
	return results[:outputs]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
