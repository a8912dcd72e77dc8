package fit

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/trace"
)

const basisRecord = "basis"

// fixedBasis is a Pass.OnRecord that puts a two-step DeepONet's basis, as Predict computes it, in place of its trunk.
// R⁻¹ magnifies the trunk's rounding by up to 1e4, so another compiler would give a basis that differs in the fourth digit.
// It does nothing for other models, and where the basis depends on what a batch supplies.
func (n *Network) fixedBasis(like dataset.Set, b bundle) (func(p *trace.Program, name string, x *graph.Node), error) {
	_, twoStep := n.model.(operators.TwoStepDeepONet)
	if !twoStep || like.Points.Len()+like.TargetPoints.Len() > 0 || slices.ContainsFunc(like.Axes, func(a dataset.Array) bool { return len(a.Shape) == 2 }) {
		return nil, nil
	}
	program, err := trace.Compile(n.backend, func(p *trace.Program) {
		pass := trace.NewPass(p)
		in, _ := n.batch(pass, b, nil)
		n.Forward(blocks.Root(pass), in)
		p.Output(basisRecord, pass.Records[basisRecord])
	})
	if err != nil {
		return nil, err
	}
	defer program.Free()
	inputs := b.tensors()
	inputs["index"] = tensors.FromFlatDataAndDimensions(make([]int32, like.Len()), like.Len())
	defer inputs.Free()
	n.changing.RLock()
	defer n.changing.RUnlock()
	results, err := program.Run(inputs, n.weights)
	return func(p *trace.Program, name string, x *graph.Node) {
		if name == basisRecord {
			gradients.Replace(x, p.Constant("constant basis", results[basisRecord]))
		}
	}, err
}
