package catalogue

import (
	"context"
	"math"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/kernelkit/internal/plugintest"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// doubling stands for a new equation's file, and pointwise for a new model's.
type doubling struct{ Samples spec.Sizes }

func (doubling) Grid() []int         { return []int{16} }
func (doubling) Labels() spec.Labels { return spec.Labels{} }

func (p doubling) Generate(context.Context, func(done, total int)) (dataset.Data, error) {
	return spec.Generate(p.Samples, 0, func(count int, stream uint64) (dataset.Set, error) {
		set := dataset.Set{Inputs: dataset.Zeros(count, 16, 1), Targets: dataset.Zeros(count, 16, 1)}
		for i := range set.Inputs.Values {
			set.Inputs.Values[i] = float32(math.Sin(float64(i) + float64(stream)))
			set.Targets.Values[i] = 2 * set.Inputs.Values[i]
		}
		return set, nil
	})
}

type pointwise struct{}

func (pointwise) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.Linear(s, in.Channels(), in.Outputs)
}

func init() {
	definitions["doubling"] = Equation(func(spec.Preset) doubling { return doubling{sizes(16, 2, 2)} }, "experiment.doubling")
	spec.RegisterModel("pointwise", pointwise{}, "operators.pointwise")
}

func TestOneLineAddsAModelOrAnEquation(t *testing.T) {
	for _, name := range Names() {
		for _, preset := range []spec.Preset{spec.Smoke, spec.Quick, spec.Long, spec.Paper} {
			if e := Named(name, preset).WithModel("pointwise"); e.Check() != nil || e.Model != (pointwise{}) || e.Recipe.Steps() == 0 {
				t.Errorf("%s at %s gives %T %d steps: %v", name, preset, e.Model, e.Recipe.Steps(), e.Check())
			}
		}
	}
	if err := plugintest.Install(); err != nil {
		t.Fatal(err)
	}
	l := runs.Lab{Store: store.Store{Dir: t.TempDir()}, Reporter: runs.Silent{}}
	for _, e := range []spec.Experiment{Named("doubling", spec.Smoke), Named("doubling", spec.Quick).WithModel("pointwise").With("rate", 0.05)} {
		run, err := l.Train(t.Context(), e)
		if err == nil {
			run, err = l.Open(run.ID)
		}
		if err != nil || e.Preset == spec.Quick && !(run.TestError < 0.01) {
			t.Errorf("%s gave %+v, %v", Title(e), run, err)
		}
	}
}
