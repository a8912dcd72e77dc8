package fit

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
)

// wholeSet runs a program on the mean relative L2 error of set, taken as one batch.
func (n *Network) wholeSet(set dataset.Set, build func(p *trace.Program, meanError func(*trace.Pass) *graph.Node)) (trace.Tensors, error) {
	if err := cmp.Or(checkRelative(set), n.layout.admit(set)); err != nil {
		return nil, err
	}
	arrays := n.layout.bundle(set)
	p, err := trace.Compile(n.backend, func(p *trace.Program) {
		build(p, func(pass *trace.Pass) *graph.Node {
			in, target := n.batch(pass, arrays, nil)
			return graph.ReduceAllMean(n.lossOf(RelativeL2{})(blocks.Root(pass), in, target))
		})
	})
	if err != nil {
		return nil, err
	}
	defer p.Free()
	index := make([]int32, set.Len())
	for i := range index {
		index[i] = int32(i)
	}
	return p.Run(arrays.tensors(), trace.Tensors{"index": tensors.FromFlatDataAndDimensions(index, len(index))}, n.weights)
}

// Gradient is the gradient of the mean relative L2 error over a small set, for each trained weight, without dropout.
func (n *Network) Gradient(set dataset.Set) (map[string]dataset.Array, error) {
	if _, err := CheckBackend(n.backend); err != nil {
		return nil, err
	}
	results, err := n.wholeSet(set, func(p *trace.Program, meanError func(*trace.Pass) *graph.Node) {
		pass := trace.NewPass(p)
		loss := meanError(pass)
		names, weights := pass.Trained()
		for i, gradient := range graph.Gradient(loss, weights...) {
			p.Output(names[i], gradient)
		}
	})
	if err != nil {
		return nil, err
	}
	defer results.Free()
	return toArrays(results, "")
}

// GradientError checks the model's gradient on a small set. It is the relative
// difference, in float64, between the slope along a random direction of all
// weights and a central finite difference. A correct model gives less than 1e-5.
func (n *Network) GradientError(set dataset.Set) (float64, error) {
	const h = 1e-7
	results, err := n.wholeSet(set, func(p *trace.Program, meanError func(*trace.Pass) *graph.Node) {
		at := func(distance *graph.Node) *graph.Node {
			pass := trace.NewPass(p)
			pass.DType = dtypes.Float64
			random := rand.New(rand.NewPCG(1, 2))
			pass.Adjust = func(w *trace.Weight) *graph.Node {
				if !w.Trained {
					return w.Node
				}
				direction := blocks.Root(pass).Constant(blocks.Normal(1)(random, w.Dims), w.Dims...)
				return graph.Add(w.Node, graph.Mul(distance, direction))
			}
			return meanError(pass)
		}
		zero := p.Constant("distance", tensors.FromScalar(0.0))
		p.Output("slope", graph.Gradient(at(zero), zero)[0])
		p.Output("difference", graph.DivScalar(graph.Sub(at(graph.AddScalar(zero, h)), at(graph.AddScalar(zero, -h))), 2*h))
	})
	if err != nil {
		return 0, err
	}
	defer results.Free()
	slope, difference := tensors.ToScalar[float64](results["slope"]), tensors.ToScalar[float64](results["difference"])
	if difference == 0 {
		return 0, fmt.Errorf("the error does not depend on the weights of %T", n.model)
	}
	return math.Abs(slope/difference - 1), nil
}
