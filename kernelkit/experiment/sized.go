package experiment

import (
	"slices"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// sizedFor fits the named model to an evenly spaced grid, and completes the
// phase with SOAP. Width and modes are those of the Fourier models.
func sizedFor(grid []int, name string, width, modes int, phase fit.Phase) (operators.Model, fit.Recipe) {
	shortest := slices.Min(append([]int{1 << 20}, grid...))
	modes, padding := min(max(shortest/2, 1), modes), max(shortest/8, 1)
	phase.Optimizer, phase.Rate = optim.SOAP{}, 3e-3
	model := models[name]
	switch model.(type) {
	case operators.FNO:
		model = operators.FNO{Width: width, Modes: modes, Padding: padding, Activation: "gelu", Standardise: true}
	case operators.SFNO:
		model = operators.SFNO{Width: width, Modes: modes, Padding: padding, Standardise: true}
	case operators.SFNOEps1:
		model = operators.SFNOEps1{Width: width, Modes: modes, Padding: padding, Standardise: true}
	case operators.SFNOEps2:
		model = twoStages(width, modes, padding)
	case operators.Transformer:
		if len(grid) == 2 && grid[0]*grid[1] > 1024 {
			model, phase.Queries = operators.Transformer{Tokens: []int{min(grid[0], 32), min(grid[1], 32)}}, 1024
		}
	}
	return model, fit.Recipe{phase}
}
