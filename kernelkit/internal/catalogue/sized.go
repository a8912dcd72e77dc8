package catalogue

import (
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// sizedFor fits the named model to an evenly spaced grid, and completes the
// phase with SOAP. Width and modes are those of the Fourier models.
func sizedFor(grid []int, name string, width, modes int, phase fit.Phase) (operators.Model, fit.Recipe) {
	shortest := slices.Min(append([]int{1 << 20}, grid...))
	size := fourierSize{width: width, modes: min(max(shortest/2, 1), modes), padding: max(shortest/8, 1)}
	if len(grid) == 3 { // the spectral weights grow as the cube of the modes
		size.width, size.modes = width*2/3, min(size.modes, modes/3)
	}
	phase.Optimizer, phase.Rate = optim.SOAP{}, 3e-3
	if name == "transformer" && len(grid) == 2 && grid[0]*grid[1] > 1024 {
		phase.Queries = 1024
		return operators.Transformer{Tokens: []int{min(grid[0], 32), min(grid[1], 32)}}, fit.Recipe{phase}
	}
	if name == "unet" { // a step costs about what the FNO's does
		return operators.UNet{Width: max(size.width/2, 1)}, fit.Recipe{phase}
	}
	return size.model(name), fit.Recipe{phase}
}

// fourierSize is the size of a Fourier model that trains on a CPU.
type fourierSize struct {
	width, modes, padding int
	// blocks is the depth of all but v2. Zero is their default.
	blocks int
	// linear is LinearProjection.
	linear bool
}

// model is the named Fourier model at this size, or any other model at its default.
// Its v2 is as deep as the others, and has no dropout, whose noise would swamp small errors.
func (f fourierSize) model(name string) operators.Model {
	switch name {
	case "fno":
		return operators.FNO{Width: f.width, Modes: f.modes, Blocks: f.blocks, LinearProjection: f.linear, Padding: f.padding, Activation: "gelu", Standardise: true}
	case "sfno":
		return operators.SFNO{Width: f.width, Modes: f.modes, Blocks: f.blocks, LinearProjection: f.linear, Padding: f.padding, Standardise: true}
	case "sfno-eps1":
		return operators.SFNOEps1{Width: f.width, Modes: f.modes, Blocks: f.blocks, LinearProjection: f.linear, Padding: f.padding, Standardise: true}
	case "sfno-eps2":
		return f.stages(2, 2)
	}
	return spec.Model(name)
}

// stages is an sFNO+ε v2 with so many blocks in each stage, and neither dropout nor stochastic depth.
func (f fourierSize) stages(blocks ...int) operators.SFNOEps2 {
	each := func(n int) []int { return slices.Repeat([]int{n}, len(blocks)) }
	return operators.SFNOEps2{Blocks: blocks, Widths: each(f.width), Modes: each(f.modes),
		NoDropout: true, NoDropPath: true, Padding: f.padding, Standardise: true}
}
