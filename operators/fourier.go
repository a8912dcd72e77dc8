package operators

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// fourierFrame turns the settings that the four Fourier models share into their frame.
func fourierFrame(in blocks.Input, padding int, periodic, standardise bool) blocks.FourierFrame {
	if periodic {
		padding = 0
	}
	return blocks.FourierFrame{Input: in, Padding: padding, Standardise: standardise}
}

// stackBlocks is FNO, sFNO and sFNO+ε v1, all but their blocks: a lift through
// half the width, count blocks, and a projection. As in the paper's two
// experiments, that passes through half the width for one output, and is linear for more.
func stackBlocks(s *blocks.Scope, frame blocks.FourierFrame, width, count int,
	block func(s *blocks.Scope, index int, v *graph.Node) *graph.Node) *graph.Node {
	half := max(width/2, 1)
	v := frame.Lift(s, half, width)
	for i := range count {
		v = block(s.In("block", i), i, v)
		s.In("block", i).Record("output", frame.Field(v))
	}
	if frame.Input.Outputs == 1 {
		return frame.Project(s, v, half)
	}
	return frame.Project(s, v)
}

// channelMLP is the sequential models' pointwise network: to four times the width, GELU, and back.
func channelMLP(s *blocks.Scope, v *graph.Node) *graph.Node {
	width := v.Shape().Dim(-1)
	return blocks.MLP(s.In("mlp"), v, 4*width, width)
}
