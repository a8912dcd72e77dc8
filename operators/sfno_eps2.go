package operators

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// SFNOEps2 is sFNO+ε v2 of Lara Benitez et al. (2023), on 1D, 2D and 3D grids. It is a
// deeper [SFNOEps1] in stages, with dropout and stochastic depth (DP) in training:
//
//	v ← v + DP(GELU(Dropout(Kz + Wz))), where z = LN(v)
//	v ← v + DP(MLP(LN(v)))
//
// A norm and a linear map lead from each stage to the next; the lift and the
// projection are linear. The zero value has the paper's 18 blocks.
type SFNOEps2 struct {
	// Blocks, Widths and Modes have an entry for each stage.
	Blocks []int `default:"[3,3,9,3]"`
	Widths []int `default:"[30,30,32,38]"`
	Modes  []int `default:"[12,12,16,14]"`
	// SkipFirstStage leaves out the first stage's blocks, as the authors' code does:
	// their published errors come from the 15 that remain.
	SkipFirstStage bool
	// Dropout is the rate for each entry. NoDropout turns it off.
	Dropout   float64 `default:"0.1"`
	NoDropout bool
	// DropPath is the rate for each of the last block's branches; it rises evenly
	// from 0 in the first block. NoDropPath turns it off.
	DropPath   float64 `default:"0.3"`
	NoDropPath bool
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
func (SFNOEps2) Revision() int { return 1 }

// Forward predicts on the input's grid, which may be finer or coarser than the training grid.
func (m SFNOEps2) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	m = blocks.Defaults(m)
	last := m.depth() - 1
	if m.NoDropout {
		m.Dropout = 0
	}
	if m.NoDropPath {
		m.DropPath = 0
	}
	frame := blocks.FourierFrame{Input: in, Padding: zerosAfter(m.Padding, m.Periodic), HalfOpen: m.HalfOpen, Centred: m.Centred, Standardise: m.Standardise}
	v, first := frame.Lift(s, m.Widths[0]), 0
	for stage, count := range m.Blocks {
		if stage > 0 {
			between := s.In("transition", stage)
			v = blocks.Linear(between.In("linear"), blocks.LayerNorm(between.In("norm"), v, 1e-6), m.Widths[stage])
		}
		for i := first; i < first+count && (stage > 0 || !m.SkipFirstStage); i++ {
			block, rate := s.In("block", i), m.DropPath*float64(i)/float64(max(last, 1))
			z := frame.Mix(block, blocks.LayerNorm(block.In("norm1"), v, 1e-5), m.Modes[stage])
			v = blocks.Residual(v, frame.DropPath(block, blocks.GELU(blocks.Dropout(block, z, m.Dropout)), rate))
			v = blocks.Residual(v, frame.DropPath(block, normThenMLP(block, v), rate))
			block.Record("output", frame.Field(v))
		}
		first += count
	}
	return frame.Project(s, v)
}

// depth checks the settings, and counts the blocks of all stages.
func (m SFNOEps2) depth() (total int) {
	if len(m.Blocks) == 0 || len(m.Widths) != len(m.Blocks) || len(m.Modes) != len(m.Blocks) {
		blocks.Refuse("SFNOEps2 has Blocks %v, Widths %v and Modes %v: give each an entry for every stage", m.Blocks, m.Widths, m.Modes)
	}
	if m.SkipFirstStage && len(m.Blocks) == 1 {
		blocks.Refuse("SFNOEps2.SkipFirstStage would skip the only stage: add another, or turn it off")
	}
	if m.Dropout >= 1 || m.DropPath >= 1 {
		blocks.Refuse("SFNOEps2 has Dropout %g and DropPath %g: both must be below 1", m.Dropout, m.DropPath)
	}
	if slices.Min(slices.Concat(m.Blocks, m.Widths, m.Modes)) < 1 {
		blocks.Refuse("SFNOEps2 has Blocks %v, Widths %v and Modes %v: every entry must be 1 or more", m.Blocks, m.Widths, m.Modes)
	}
	for _, count := range m.Blocks {
		total += count
	}
	return total
}
