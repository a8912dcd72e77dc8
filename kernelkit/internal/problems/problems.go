// Package problems poses equations as data sets, one to a file.
package problems

import (
	"context"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

// The stored names are part of ids, and never change.
func init() {
	setting.Register(SmoothProblem{}, "experiment.SmoothProblem")
	setting.Register(LIFProblem{}, "experiment.LIFProblem")
	setting.Register(DiffusionProblem{}, "experiment.DiffusionProblem")
	setting.Register(WaveProblem{}, "experiment.WaveProblem")
}

// Fractional is described in package experiment.
type Fractional interface {
	spec.Problem
	// Equation is D u = μu + gain·input for one sample's params: α, or α and σ.
	Equation(params []float64) (e fractional.Equation, gain float64)
	// Sample solves test forcing number draw, counted from 0, for each list of
	// params. They need not be in the data set. A fixed forcing is every draw.
	Sample(ctx context.Context, draw int, params ...[]float64) (dataset.Set, error)
	// VariesForcing is false when every sample has the same input function.
	VariesForcing() bool
}

// CheckRoom refuses a built-in problem whose data set cannot be held.
func CheckRoom(p spec.Problem) error {
	sized, ok := p.(interface{ valuesInADraw() float64 })
	if !ok {
		return nil
	}
	s, _ := spec.SizesOf(p)
	return spec.CheckRoom((float64(s.Train) + float64(s.Validation) + float64(s.Test)) * sized.valuesInADraw())
}
