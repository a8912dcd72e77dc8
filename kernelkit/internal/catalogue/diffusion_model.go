package catalogue

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
)

// anySpacing is a transformer on a grid [t, x] that does not see the step in x.
// Training never varies that step. The ids of the diffusion runs hold this type's name.
type anySpacing struct{ operators.Transformer }

func init() { spec.RegisterModel("transformer", anySpacing{}, "experiment.anySpacing") }

func (a anySpacing) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.OnGrid(a.ForwardAt(s, in, nil), in.Grid())
}

func (a anySpacing) ForwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node {
	in.LogStepScale.Spread = graph.Mul(in.LogStepScale.Spread, s.Constant([]float64{1, 1e30}, 2))
	return a.Transformer.ForwardAt(s, in, positions)
}
