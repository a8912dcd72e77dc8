package operators

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// FNO is the Fourier neural operator of Li et al. (2021), on 1D, 2D and 3D grids. Each block is
//
//	v ← σ(Kv + Wv)
//
// with K spectral and W pointwise; the last has no σ. The zero value has the
// sizes of Lara Benitez et al. (2023). Like the other Fourier models it records
// each block's field as "block/0/output" and so on, and treats nodes as evenly spaced.
type FNO struct {
	// Width is the number of channels between the lift and the projection.
	Width int `default:"36"`
	// Modes is the number of frequencies kept along each axis, as in [blocks.Spectral].
	Modes int `default:"12"`
	// Blocks is the depth.
	Blocks int `default:"4"`
	// Activation is σ: "relu", as in the authors' code, or "gelu", as in their text.
	Activation string `default:"relu"`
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
func (FNO) Revision() int { return 1 }

// Forward predicts on the input's grid, which may be finer or coarser than the training grid.
func (m FNO) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	m = blocks.Defaults(m)
	sigma := map[string]func(*graph.Node) *graph.Node{"relu": blocks.ReLU, "gelu": blocks.GELU}[m.Activation]
	if sigma == nil {
		blocks.Refuse(`FNO.Activation is %q: it must be "relu" or "gelu"`, m.Activation)
	}
	frame := blocks.FourierFrame{Input: in, Padding: zerosAfter(m.Padding, m.Periodic), HalfOpen: m.HalfOpen, Centred: m.Centred, Standardise: m.Standardise}
	return stackBlocks(s, frame, m.Width, m.Blocks, m.LinearProjection, func(s *blocks.Scope, index int, v *graph.Node) *graph.Node {
		v = frame.Mix(s, v, m.Modes)
		if index == m.Blocks-1 {
			return v
		}
		return sigma(v)
	})
}
