package problems

import (
	"github.com/oplab/oplab/operators/fit"
)

// Residual is the loss that measures a prediction's misfit of the equation.
func (p SmoothProblem) Residual() (fit.Loss, error) {
	return fit.FractionalResidual{Mu: p.Mu, U0: p.U0, Shifted: p.Shifted}, nil
}

// Residual is the loss that measures a prediction's misfit of the equation.
func (p WaveProblem) Residual() (fit.Loss, error) {
	return fit.HelmholtzResidual{Frequency: p.Frequency, Speed: 1000, Source: []float64{p.Source.Z, p.Source.X}}, nil
}
