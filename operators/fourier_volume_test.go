package operators_test

import (
	"math"
	"slices"
	"testing"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

func TestFourierModelsPredictOnAFinerVolume(t *testing.T) {
	coarse, fine := xlatest.Task(2, 1, 5, 6, 7), xlatest.Task(2, 1, 9, 11, 13)
	for _, model := range smallFourierModels() {
		got, err := newNetwork(t, model, coarse).Predict(t.Context(), fine)
		if err != nil || !slices.Equal(got.Shape, fine.Targets.Shape) || slices.ContainsFunc(got.Floats(), math.IsNaN) {
			t.Errorf("%T predicts the shape %v, or NaN (%v)", model, got.Shape, err)
		}
	}
}

func TestFNOGradientOnAVolume(t *testing.T) {
	checkGradient(t, operators.FNO{Width: 4, Modes: 2, Blocks: 1, Padding: 1, LinearProjection: true}, 3, 4, 5)
}

func TestFNOLearnsOnAVolumeWithSOAP(t *testing.T) {
	model := operators.FNO{Width: 8, Modes: 3, Blocks: 2, Activation: "gelu", Padding: 3, LinearProjection: true, Standardise: true}
	phase := fit.Phase{Optimizer: optim.SOAP{}, Rate: 2e-2, Steps: 120, Batch: 8}
	checkError(t, model, phase, 0.15, xlatest.Task(128, 1, 9, 4, 5), xlatest.Task(16, 2, 9, 4, 5), xlatest.Task(16, 2, 17, 7, 9))
}
