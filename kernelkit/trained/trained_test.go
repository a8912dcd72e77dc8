package trained_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/plugintest"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/kernelkit/trained"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// counted is a model that counts how often it is traced.
type counted struct{ Width int }

var traces atomic.Int64

func (m counted) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	traces.Add(1)
	return blocks.MLP(s, in.Channels(), m.Width, in.Outputs)
}

func TestManyGoroutinesPredictFromAStoreOfOnesOwn(t *testing.T) {
	kernelkit.MustDo(plugintest.Install())
	usual, dir := t.TempDir(), t.TempDir()
	t.Setenv("OPLAB_STORE", usual)
	e := experiment.Named("smooth-1", experiment.Smoke).With("Model", counted{Width: 4})
	run := kernelkit.Must(lab.Store(dir).Train(t.Context(), e))
	if _, err := trained.Open(dir, run.ID); err == nil || !strings.Contains(err.Error(), "trained_test.counted") {
		t.Errorf("without the model's type: %v", err)
	}
	network := kernelkit.Must(trained.Open(dir, run.ID[:6], counted{}))
	opened := kernelkit.Must(lab.Store(dir).Open(run.ID))
	test := kernelkit.Must(lab.Store(dir).Data(t.Context(), e)).Test
	want := kernelkit.Must(run.Predict(t.Context(), test))

	before := traces.Load()
	var group sync.WaitGroup
	for i := range 32 {
		predict := []func(context.Context, dataset.Set) (dataset.Array, error){network.Predict, opened.Predict}[i%2]
		group.Go(func() {
			for sample := i; sample < test.Len(); sample += 8 {
				got, err := predict(t.Context(), test.Pick(sample))
				if err != nil || !floats.EqualApprox(got.Floats(), want.At(sample).Floats(), 1e-6) {
					t.Errorf("sample %d is %v, %v", sample, got.Values, err)
				}
			}
		})
	}
	group.Wait()
	if count := traces.Load() - before; count != 3 {
		t.Errorf("the model was traced %d times, want once for each network's program, and once to load the second", count)
	}
	if entries, _ := os.ReadDir(usual); len(entries) > 0 {
		t.Errorf("the usual store was used: %v", entries)
	}
}
