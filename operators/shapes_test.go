package operators_test

import (
	"testing"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// Making a network traces its prediction and its stages' losses, and checks their shapes.
func TestModelsFitEveryShapeOfData(t *testing.T) {
	several := noiseSet(3, 0, 2, 7)
	several.Inputs = several.Targets
	sets := []dataset.Set{noiseSet(3, 0, 1, 9), noiseSet(3, 2, 1, 10), several, relaxation(3, 1, 9, 0), relaxation(3, 1, 9, 5), noiseSet(3, 0, 2, 8, 7)}
	for _, model := range []operators.Model{
		operators.Memory{}, operators.Mean{}, operators.Linear{}, operators.DeepONet{}, operators.TwoStepDeepONet{}, operators.DiTTO{}, operators.OFormer{},
	} {
		for _, set := range sets {
			if _, err := fit.New(xlatest.Backend(t), model, set, 1); err != nil {
				t.Errorf("%T on inputs of shape %v: %v", model, set.Inputs.Shape, err)
			}
		}
	}
}
