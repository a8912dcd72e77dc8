package operators

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// SFNOEps1 is sFNO+ε v1 of Lara Benitez et al. (2023), on 1D, 2D and 3D grids. It
// makes the two halves of an [SFNO] block residual, each with its norm first:
//
//	v ← v + GELU(Kz + Wz), where z = LN(v)
//	v ← v + MLP(LN(v))
//
// The zero value has the paper's sizes.
type SFNOEps1 struct {
	// Width is the number of channels between the lift and the projection.
	Width int `default:"36"`
	// Modes is the number of frequencies kept along each axis, as in [blocks.Spectral].
	Modes int `default:"12"`
	// Blocks is the depth.
	Blocks int `default:"4"`
	// LinearProjection leaves out the hidden ReLUs before a single output, which a high learning rate can silence for good.
	LinearProjection bool
	// Padding is the number of zeros after each axis of the training grid. Periodic leaves them out.
	Padding  int `default:"9"`
	Periodic bool
	// HalfOpen puts the n nodes of an axis at j/n, not j/(n − 1), as in [blocks.FourierFrame].
	HalfOpen bool
	// Centred gives the model positions on [−1, 1], as the paper's tables say, not on the [0, 1] of its code.
	Centred bool
	// Standardise scales inputs and targets by the training set's mean and spread. The paper does not.
	Standardise bool
}

// Revision changes whenever the same settings give another result.
func (SFNOEps1) Revision() int { return 1 }

// Forward predicts on the input's grid, which may be finer or coarser than the training grid.
func (m SFNOEps1) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	m = blocks.Defaults(m)
	frame := blocks.FourierFrame{Input: in, Padding: zerosAfter(m.Padding, m.Periodic), HalfOpen: m.HalfOpen, Centred: m.Centred, Standardise: m.Standardise}
	return stackBlocks(s, frame, m.Width, m.Blocks, m.LinearProjection, func(s *blocks.Scope, _ int, v *graph.Node) *graph.Node {
		z := blocks.LayerNorm(s.In("norm1"), v, 1e-5)
		v = blocks.Residual(v, blocks.GELU(frame.Mix(s, z, m.Modes)))
		return blocks.Residual(v, normThenMLP(s, v))
	})
}
