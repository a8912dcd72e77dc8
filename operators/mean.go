package operators

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// Mean is the baseline that ignores its input, and predicts the mean of the
// training targets at each node. It takes no steps of descent. On another grid,
// and between the [blocks.Places.Anchors] of points, it is interpolated.
type Mean struct{}

// Revision changes whenever the same settings give another result.
func (Mean) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (Mean) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	mean := in.To().Fixed().Onto(s, trainedField(s, in.To(), "mean", 0, in.Outputs), in.To())
	return graph.BroadcastToDims(mean, slices.Concat([]int{in.Batch()}, in.To().Grid, []int{in.Outputs})...)
}

// ForwardAt predicts at any positions.
func (Mean) ForwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node {
	mean := in.To().Fixed().At(trainedField(s, in.To(), "mean", 0, in.Outputs), positions)
	return graph.BroadcastToDims(mean, in.Batch(), positions.Shape().Dim(1), in.Outputs)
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

// trainedField is a weight with a value at each of the fixed places: [1, their grid…, channels].
func trainedField(s *blocks.Scope, places blocks.Places, name string, start float64, channels int) *graph.Node {
	return graph.InsertAxes(s.Weight(name, blocks.Filled(start), slices.Concat(places.Trained, []int{channels})...), 0)
}
