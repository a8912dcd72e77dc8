package catalogue

import (
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/optim"
)

// AsPrinted has the settings of the paper's Tables 2 and 4.
func AsPrinted(e spec.Experiment) spec.Experiment {
	e = e.Copy()
	if _, waves := e.Problem.(problems.WaveProblem); !waves || e.Preset != spec.Paper {
		return e.Fail(fmt.Errorf("the printed settings are those of a Helmholtz experiment at the paper preset, not of %q at %q", e.Name, e.Preset))
	}
	epochs := 100.0
	switch m := e.Model.(type) {
	case operators.FNO:
		m.Centred, m.Activation = true, "gelu"
		e.Model = m
	case operators.SFNO:
		m.Centred = true
		e.Model = m
	case operators.SFNOEps1:
		m.Centred = true
		e.Model = m
	case operators.SFNOEps2:
		m.Centred, m.SkipFirstStage = true, false
		e.Model, epochs = m, 200
	default:
		return e
	}
	for i := range e.Recipe {
		e.Recipe[i].Optimizer, e.Recipe[i].Schedule = optim.Adam{Decay: 1e-5}, optim.Stepwise{Every: 80 / epochs, Factor: 0.5}
	}
	return e
}
