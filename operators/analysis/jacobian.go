package analysis

import (
	"context"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// mostJacobianValues bounds the result of Jacobians, at 256 MB.
const mostJacobianValues = 1 << 26

// Jacobians is ∂(output value i)/∂(input value j) of any model at each sample of
// a set with targets: [samples, i, j], with nodes and channels flattened in
// row-major order. It compiles once, and makes a backward pass for each row.
func Jacobians(ctx context.Context, network *fit.Network, set dataset.Set) (dataset.Array, error) {
	if err := set.Check(); err != nil {
		return dataset.Array{}, err
	}
	if set.Targets.Len() == 0 {
		return dataset.Array{}, fmt.Errorf("the set has no targets, which give the shape of the outputs: zeros will do")
	}
	if g := set.Geometry(); g.Missing || g.Grid == nil || len(set.Points.Shape) == 3 || len(set.TargetPoints.Shape) == 3 {
		return dataset.Array{}, fmt.Errorf("a Jacobian needs inputs with no missing values, on a grid or at points that the samples share")
	}
	outputs, inputs := len(set.Targets.At(0).Values), len(set.Inputs.At(0).Values)
	if set.Len()*outputs*inputs > mostJacobianValues {
		return dataset.Array{}, fmt.Errorf("%d Jacobians of %d×%d exceed %d values: take fewer samples or a coarser grid", set.Len(), outputs, inputs, mostJacobianValues)
	}
	// Each sample is repeated for each output, with a target that selects it.
	var copies []int
	for sample := range set.Len() {
		copies = append(copies, slices.Repeat([]int{sample}, outputs)...)
	}
	rows := set.Pick(copies...)
	clear(rows.Targets.Values)
	for row := range copies {
		rows.Targets.At(row).Values[row%outputs] = 1
	}
	all, err := network.Evaluate(ctx, rows, func(s *blocks.Scope, in blocks.Input, selector *graph.Node) *graph.Node {
		return graph.Gradient(graph.ReduceAllSum(graph.Mul(network.Forward(s, in), selector)), in.Field)[0]
	})
	if err != nil {
		return dataset.Array{}, err
	}
	return dataset.Array{Shape: []int{set.Len(), outputs, inputs}, Values: all.Values}, nil
}
