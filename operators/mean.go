package operators

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// Mean is the baseline that ignores its input, and predicts the mean of the
// training targets at each node. It takes no steps of descent. On another grid
// it is interpolated.
type Mean struct{}

// Revision changes whenever the same settings give another result.
func (Mean) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (Mean) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	mean := trainedField(s, in, "mean", 0, in.Outputs)
	return graph.BroadcastToDims(mean, slices.Concat([]int{in.Batch()}, in.Grid(), []int{in.Outputs})...)
}

// Stages is one step on the host.
func (Mean) Stages() []Stage {
	return []Stage{{Prepare: func(h Host) error {
		u, err := h.Evaluate(targets)
		if err != nil {
			return err
		}
		return h.SetWeight("mean", centre(u))
	}}}
}

// trainedField is a weight on the training grid, carried to the input's: [1, grid…, channels].
func trainedField(s *blocks.Scope, in blocks.Input, name string, start float64, channels int) *graph.Node {
	field := s.Weight(name, blocks.Filled(start), slices.Concat(in.TrainedGrid, []int{channels})...)
	return blocks.Resample(s, graph.InsertAxes(field, 0), in.Grid())
}
