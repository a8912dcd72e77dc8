package fit_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// These models predict through fused kernels, whose threads and scratch memory the goroutines share.
func TestGoroutinesPredictTheBitsOfOne(t *testing.T) {
	set := xlatest.Task(6, 1, 19, 13)
	for _, model := range []operators.Model{operators.SFNOEps1{Width: 9, Modes: 3, Blocks: 2}, operators.Transformer{}} {
		alone := must(fit.New(xlatest.Backend(t), model, set, 1))
		want := must(alone.Predict(t.Context(), set))
		shared := must(fit.Restore(xlatest.Backend(t), model, must(alone.Weights())))
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				for range 10 {
					if got, err := shared.Predict(t.Context(), set); err != nil || !slices.Equal(got.Values, want.Values) {
						t.Errorf("%T predicts otherwise beside other goroutines (error %v)", model, err)
					}
					if _, err := shared.Weights(); err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
	}
}
