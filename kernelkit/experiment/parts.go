package experiment

import (
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// Parts lists a value of every built-in type that an experiment's interface
// fields can hold. A stored run's settings are read back with them.
func Parts() []any {
	parts := []any{
		SmoothProblem{}, LIFProblem{}, DiffusionProblem{}, WaveProblem{}, OwnProblem{},
		operators.OFormer{}, anySpacing{},
		optim.Adam{}, optim.AdamW{}, optim.LBFGS{}, optim.Lion{}, optim.SOAP{},
		optim.Constant{}, optim.OneCycle{}, optim.Polynomial{}, optim.Stepwise{},
		fit.RelativeL2{}, fit.MeanSquare{},
	}
	for _, name := range Models() {
		parts = append(parts, models[name])
	}
	return parts
}
