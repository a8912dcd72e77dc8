package lab

import (
	"context"

	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
	"github.com/oplab/oplab/operators/dataset"
)

// Inversion is the settings of [Invert]. Its zero value seeks the inputs, within the range
// of the training data and with a light penalty on their slopes, by up to 200 steps of L-BFGS.
type Inversion = study.Inversion

// Inverse is the answer of [Invert]: what was Found, what the run Predicted from it, each sample's Misfits, and Warnings.
type Inverse = study.Inverse

// Invert finds the inputs, or the params, that explain observations, by gradients through the run. The set's Targets are
// the observations, with NaN for what was not observed. Its Inputs and Params are the first guess and what is known.
//
//	set.Params, set.Targets = guess, measured
//	answer, err := lab.Invert(ctx, run, set, lab.Inversion{Params: true})
//
// Each sample is solved on its own, for the objective of [fit.Inversion], under a live picture. The answer is kept in the
// store. It warns of one that sits on a bound, fits badly or lies far from the training data. Trajectories are refused.
func Invert(ctx context.Context, run *Run, set dataset.Set, how Inversion) (Inverse, error) {
	return views.Invert(ctx, run.inner(), set, how)
}
