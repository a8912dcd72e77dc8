package datafiles

import (
	"cmp"
	"context"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators/dataset"
)

// withUnlabelled adds those samples to the training part.
func (p OwnProblem) withUnlabelled(ctx context.Context, f Files, train samples.Far) (samples.Far, error) {
	if len(f.Unlabelled)+len(f.UnlabelledParams) == 0 {
		return train, nil
	}
	g, form := newGathering(ctx, train.Form.Missing), train.Form
	if form.States.Len() > 0 || len(form.Points.Shape) == 3 || len(form.TargetPoints.Shape) == 3 {
		g.fail("they join only pairs on a grid or at shared points: otherwise give them targets that are all NaN, in a dataset.Set")
	}
	g.field(samples.Inputs, g.open(f.Unlabelled), cmp.Or(p.InputLayout, "nx"), samples.Points, rules{role: "inputs", advice: maskAdvice})
	g.params(f.UnlabelledParams, false)
	more, err := g.finish()
	shapes := func(set dataset.Set) string {
		return fmt.Sprintf("inputs of shape %v and %d params", set.Inputs.Shape[min(len(set.Inputs.Shape), 1):], set.Geometry().Params)
	}
	if err == nil && shapes(more.Form) != shapes(form) {
		err = fmt.Errorf("each has %s, but a training sample has %s", shapes(more.Form), shapes(form))
	}
	if err != nil {
		return train, fmt.Errorf("the unlabelled samples: %w", err)
	}
	return train.WithUnlabelled(more), nil
}
