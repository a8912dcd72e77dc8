package experiment

import (
	"fmt"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

func init() {
	adam, lion := []float64{4.7e-4, 9.2e-4, 6.5e-4}, []float64{5.5e-5, 7.9e-5, 1.1e-2}
	for i := range 3 {
		definitions[fmt.Sprint("smooth-", i+1)] = definition{build: func(preset Preset) Experiment {
			e := Experiment{Problem: smoothProblem(i+1, preset), Model: operators.Transformer{}, Published: []Published{
				{Source: thesisTable, Method: "transformer, Adam", Steps: 1_000_000, Batch: 32, Error: adam[i]},
				{Source: thesisTable, Method: "transformer, Lion", Steps: 500_000, Batch: 2000, Error: lion[i]},
			}}
			e.Recipe = fit.Recipe{{Optimizer: optim.Adam{}, Rate: 3e-3, Steps: pick(preset, 20, 6000, 20000, 0), Batch: 8}}
			if preset == Paper {
				e.Model = operators.ThesisTransformer()
				e.Recipe = fit.Recipe{{Optimizer: optim.Adam{Decay: 1e-4}, Rate: 1e-3, Steps: 1_000_000, Batch: 32}}
			}
			return e
		}}
	}
}

const thesisTable = "Shih (2024), Table 4.1"
