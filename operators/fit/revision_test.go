package fit_test

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

// line is a model whose error is smooth in its few weights.
type line struct{}

func (line) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.MLP(s, blocks.Join(in.Channels(), in.Positions()), 3, in.Outputs)
}

// A new sum needs a new Revision of its part, or stores would serve stale runs. A part with no such method is at revision 0.
func TestTrainingMovesOnlyWithItsPartsRevisions(t *testing.T) {
	set := xlatest.Task(8, 1, 9)
	set.Targets = dataset.Zeros(8, 9, 2)
	for i, v := range xlatest.Task(8, 1, 9).Targets.Values {
		set.Targets.Values[2*i], set.Targets.Values[2*i+1] = v, 0.1*v*v
	}
	for _, c := range []struct {
		part     any
		revision int
		sum      float64
	}{
		{optim.Adam{Decay: 0.1}, 1, 0.61084}, {optim.AdamW{Decay: 0.1}, 1, 0.60948}, {optim.Lion{}, 1, 0.60324}, {optim.SOAP{}, 1, 0.61391}, {optim.LBFGS{}, 1, 0.36975},
		{optim.Constant{}, 0, 0.61157}, {optim.OneCycle{}, 0, 0.70924}, {optim.Polynomial{}, 0, 0.66966}, {optim.Stepwise{}, 0, 0.64107},
		{fit.RelativeL2{}, 0, 0.61157}, {fit.MeanSquare{}, 0, 0.27290}, {fit.Balanced{}, 1, 0.90562},
	} {
		phase := fit.Phase{Schedule: optim.Constant{}, Rate: 0.01, Steps: 14, Batch: 4}
		switch part := c.part.(type) {
		case optim.Optimizer:
			phase.Optimizer = part
		case optim.Schedule:
			phase.Schedule = part
		case fit.Loss:
			phase.Loss = part
		}
		network, err := fit.New(xlatest.Backend(t), line{}, set, 0)
		if err != nil {
			t.Fatal(err)
		}
		trainer, err := fit.NewTrainer(network, fit.Recipe{phase}, set, 0)
		sum := 0.0
		for step := 1.0; err == nil && !trainer.Done(); step++ {
			var loss float64
			loss, err = trainer.Step(t.Context())
			sum += loss * step / 100
		}
		revision := 0
		if revised, has := c.part.(interface{ Revision() int }); has {
			revision = revised.Revision()
		}
		if err != nil || revision != c.revision || !(math.Abs(sum-c.sum) < 1e-4) {
			t.Errorf("%T has revision %d and sum %.5f, recorded as %d and %.5f: raise the revision, and record both (%v)", c.part, revision, sum, c.revision, c.sum, err)
		}
	}
}
