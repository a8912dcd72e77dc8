package operators_test

import (
	"slices"
	"testing"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// Rare tall pulses standardise to large tokens, which a deep Galerkin encoder once raised to a power with each layer.
func TestADeepGalerkinTransformerStartsNearTheMean(t *testing.T) {
	set := xlatest.Task(4, 1, 64)
	for i := range set.Inputs.Values {
		set.Inputs.Values[i] = float32(max(0, i%64-60))
	}
	for _, layers := range []int{4, 8} {
		each, err := newNetwork(t, operators.Transformer{Layers: layers}, set).Errors(t.Context(), set)
		if err != nil || !(slices.Max(each) < 1) {
			t.Errorf("%d layers start with the errors %v: %v", layers, each, err)
		}
	}
}
