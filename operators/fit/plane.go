package fit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/trace"
)

// gpuPlaneNodes is how many grid nodes a GPU evaluates at once: 32 samples of 128².
const gpuPlaneNodes = 1 << 19

// Trained names the weights that Parameters counts, sorted. The rest of
// Weights are the data's scales, frozen weights, and those that only training uses.
func (n *Network) Trained() (names []string, err error) {
	p, err := trace.Build(n.backend, func(p *trace.Program) {
		pass := trace.NewPass(p)
		in, _ := n.batch(pass, n.layout.blank(), nil)
		n.Forward(blocks.Root(pass), in)
		names, _ = pass.Trained()
	})
	p.Free()
	slices.Sort(names)
	return names, err
}

// Plane gives a set's error at θ + a·first + b·second, where θ is a network's
// weights. Weights, directions and samples stay on the device: only (a, b) is sent.
type Plane struct {
	network        *Network
	samples, batch int
	program        *trace.Program
	resident       trace.Tensors
	starts         []trace.Tensors // of each batch
}

// CompilePlane prepares the plane along two directions, each a change of some of
// the Trained weights. A weight that a direction leaves out does not move along it.
func (n *Network) CompilePlane(set dataset.Set, first, second map[string]dataset.Array) (*Plane, error) {
	if err := checkRelative(set); err != nil {
		return nil, err
	}
	if err := n.layout.admit(set); err != nil {
		return nil, err
	}
	directions := []map[string]dataset.Array{first, second}
	if err := n.checkDirections(directions); err != nil {
		return nil, err
	}
	plane := &Plane{network: n, samples: set.Len(), batch: n.planeBatch(set), resident: n.layout.bundle(set).tensors()}
	prefix := func(direction int) string { return fmt.Sprintf("direction %d ", direction) }
	for i, direction := range directions {
		maps.Copy(plane.resident, toTensors(direction, prefix(i)))
	}
	for start := 0; start < set.Len(); start += plane.batch {
		plane.starts = append(plane.starts, trace.Tensors{"start": tensors.FromScalar(int32(start))})
	}
	var err error
	plane.program, err = trace.Compile(n.backend, func(p *trace.Program) {
		distances := graph.Split(p.Input("distances", dtypes.Float32, 2), 0, 2)
		pass := trace.NewPass(p)
		pass.Adjust = func(w *trace.Weight) *graph.Node {
			moved := w.Node
			for i, direction := range directions {
				if _, moves := direction[w.Name]; moves {
					moved = graph.Add(moved, graph.Mul(graph.Reshape(distances[i]), p.Input(prefix(i)+w.Name, dtypes.Float32, w.Dims...)))
				}
			}
			return moved
		}
		rows := graph.Add(graph.Iota(p.Graph, shapes.Make(dtypes.Int32, plane.batch), 0), p.Input("start", dtypes.Int32))
		in, target := n.batch(pass, n.layout.bundle(set), graph.MinScalar(rows, set.Len()-1)) // a short last batch repeats its last sample
		p.Output("errors", n.lossOf(RelativeL2{})(blocks.Root(pass), in, target))
	})
	if err != nil {
		plane.Close()
		return nil, err
	}
	return plane, nil
}

func (n *Network) planeBatch(set dataset.Set) int {
	nodes := nodesOf(set.Geometry())
	if !gradients.IsCPU(n.backend) {
		return min(max(gpuPlaneNodes/nodes, 1), set.Len())
	}
	return evaluationBatch(set.Len(), nodes, evaluationNodes)
}

func (n *Network) checkDirections(directions []map[string]dataset.Array) error {
	trained, err := n.Trained()
	if err != nil {
		return err
	}
	for _, direction := range directions {
		for _, name := range slices.Sorted(maps.Keys(direction)) {
			if !slices.Contains(trained, name) {
				return fmt.Errorf("a direction moves %q, which is not a trained weight of %T: Network.Trained lists them", name, n.model)
			}
			if want := n.weights[trace.WeightPrefix+name].Shape().Dimensions; !slices.Equal(direction[name].Shape, want) {
				return fmt.Errorf("a direction has shape %v for %s, whose shape is %v", direction[name].Shape, name, want)
			}
			if err := checkFilled(name, direction[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Error is the mean relative L2 error at (a, b), without dropout. Far from trained weights it may overflow to Inf or NaN.
func (p *Plane) Error(ctx context.Context, a, b float64) (float64, error) {
	p.resident.Put("distances", tensors.FromValue([]float32{float32(a), float32(b)}))
	sum := 0.0
	for i, start := range p.starts {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		results, err := p.program.Run(start, p.resident, p.network.weights)
		if err != nil {
			return 0, err
		}
		each, err := trace.Floats(results["errors"])
		results.Free()
		if err != nil {
			return 0, err
		}
		for _, e := range each[:min(p.batch, p.samples-i*p.batch)] {
			sum += float64(e)
		}
	}
	return sum / float64(p.samples), nil
}

// Close frees the program, the directions and the samples. The network stays usable.
func (p *Plane) Close() {
	p.program.Free()
	p.resident.Free()
	for _, start := range p.starts {
		start.Free()
	}
}
