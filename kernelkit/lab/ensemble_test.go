package lab_test

import (
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// affine compiles at once.
type affine struct{}

func (affine) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return in.TargetScale.Decode(blocks.Linear(s.In("out"), in.Channels(), in.Outputs))
}

// seedless has a weight that plays no part.
type seedless struct{}

func (seedless) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return graph.MulScalar(affine{}.Forward(s, in), 0)
}

// pinned is exactly 0, whatever its weights, wherever the input is low.
type pinned struct{}

func (pinned) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return graph.Mul(affine{}.Forward(s, in), graph.MaxScalar(in.Field, 0))
}

var noise = []float64{0.1, 30}

// noisy has u = (f, 100·f) plus normal noise of those sizes.
func noisy(samples int, grid ...int) dataset.Set {
	random := rand.New(rand.NewPCG(3, 4))
	shape := append([]int{samples}, grid...)
	set := dataset.Set{Inputs: dataset.Zeros(append(shape, 1)...), Targets: dataset.Zeros(append(shape, 2)...)}
	for at := range set.Inputs.Values {
		f := random.NormFloat64()
		set.Inputs.Values[at] = float32(f)
		set.Targets.Values[2*at], set.Targets.Values[2*at+1] = float32(f+noise[0]*random.NormFloat64()), float32(100*f+noise[1]*random.NormFloat64())
	}
	return set
}

func onSet(set dataset.Set, validation int) experiment.Experiment {
	e := experiment.FromData(kernelkit.Must(set.Split(validation, 64, 0)))
	e.Model, e.Recipe = affine{}, fit.Recipe{{Steps: 200, Rate: 0.1, Loss: fit.Balanced{}}}
	return e
}

// checkBars counts the test values within the bounds that Predict gives, and draws the report.
func checkBars(t *testing.T, e experiment.Experiment, seeds int) lab.Ensemble {
	t.Helper()
	bars, err := lab.ErrorBars(t.Context(), e, seeds, 0.9)
	if err != nil {
		t.Fatal(err)
	}
	test := kernelkit.Must(lab.Data(t.Context(), e)).Test
	if pairs := kernelkit.Must(dataset.Windows(test, 1)); test.States.Len() > 0 {
		_ = dataset.Walk(pairs, func(_ int, all dataset.Set) error { test = all; return nil })
	}
	in := kernelkit.Must(bars.Predict(t.Context(), test))
	for c, coverage := range bars.Coverage {
		var share float64
		for i := range test.Len() {
			var within, known float64
			lower, upper := in.Lower.At(i).Channel(c).Values, in.Upper.At(i).Channel(c).Values
			for at, v := range test.Targets.At(i).Channel(c).Values {
				if !math.IsNaN(float64(v)) {
					if known++; lower[at] <= v && v <= upper[at] {
						within++
					}
				}
			}
			share += within / known / float64(test.Len())
		}
		if math.Abs(share-coverage.Measured) > 1e-3 || share < 0.85 || share > 0.95 {
			t.Errorf("channel %d: the bounds hold %.4f, and the report says %+v", c, share, coverage)
		}
	}
	if err := kernelkit.Save(filepath.Join(t.TempDir(), "report.svg"), bars.Report()); err != nil {
		t.Error(err)
	}
	return bars
}

func TestErrorBarsFindKnownNoiseInEachChannel(t *testing.T) {
	e := onSet(noisy(192, 32), 64)
	bars := checkBars(t, e, 3)
	for c, coverage := range bars.Coverage {
		if want := 2 * 1.645 * noise[c]; coverage.Width < 0.95*want || coverage.Width > 1.3*want || coverage.Uncalibrated > 0.3 {
			t.Errorf("channel %d should have a width near %g: %+v", c, want, coverage)
		}
	}
	stopped, stop := context.WithCancel(t.Context())
	stop() // so that nothing can be computed
	again, err := lab.ErrorBarsOf(stopped, 0.9, bars.Runs[2], bars.Runs[0], bars.Runs[1])
	if err != nil || !reflect.DeepEqual(again.Coverage, bars.Coverage) {
		t.Errorf("the store gives %+v, %v", again.Coverage, err)
	}
	if half, err := lab.ErrorBarsOf(stopped, 0.5, bars.Runs...); err != nil || math.Abs(half.Coverage[1].Measured-0.5) > 0.05 {
		t.Errorf("at 50%%: %+v, %v", half.Coverage, err)
	}

	network := kernelkit.Must(bars.Runs[1].Network())
	if err := network.SetWeights(kernelkit.Must(bars.Runs[0].Weights())); err != nil {
		t.Fatal(err)
	}
	if changed := kernelkit.Must(lab.ErrorBarsOf(t.Context(), 0.9, bars.Runs...)); reflect.DeepEqual(changed.Coverage, bars.Coverage) {
		t.Error("a member's new weights got the old calibration")
	}

	few, other := onSet(noisy(80, 4), 8), *bars.Runs[1]
	other.Experiment = few
	for want, members := range map[string][]*lab.Run{"2 or more": bars.Runs[:1], "twice": {bars.Runs[0], bars.Runs[0]},
		"missing": {bars.Runs[0], nil}, "different data": {bars.Runs[0], &other}} {
		_, err := lab.ErrorBarsOf(t.Context(), 0.9, members...)
		wantError(t, err, want)
	}
	for want, e := range map[string]experiment.Experiment{"9 or more validation": few, "closed form": e.With("Model", operators.Mean{}), "exactly alike": e.With("Model", seedless{}).WithSteps(1)} {
		_, err := lab.ErrorBars(t.Context(), e, 2, 0.9)
		wantError(t, err, want)
	}
	_, err = lab.ErrorBars(t.Context(), e, 2, 90)
	wantError(t, err, "such as 0.9")
}

func TestErrorBarsServeEveryFormOfData(t *testing.T) {
	nan := float32(math.NaN())
	gaps := noisy(192, 4, 5)
	gaps.Missing = true
	for at := 0; at < len(gaps.Targets.Values); at += 7 {
		gaps.Targets.Values[at] = nan
	}
	points := noisy(192, 12)
	points.Points = noisy(192, 12).Targets
	for i := 0; i < points.Len(); i += 2 {
		for _, a := range []dataset.Array{points.Points, points.Inputs, points.Targets} {
			copy(a.At(i, 11).Values, []float32{nan, nan})
		}
	}
	for name, set := range map[string]dataset.Set{"gaps": gaps, "agreeing": noisy(192, 32), "points": points, "trajectories": {States: noisy(192, 4, 6).Inputs, History: 2}} {
		t.Run(name, func(t *testing.T) {
			e := onSet(set, 64).WithSteps(5)
			if name == "agreeing" {
				e.Model = pinned{}
			}
			if got := checkBars(t, e, 2).Coverage[0].ValidationSamples; got != 64 {
				t.Errorf("%d validation samples count", got)
			}
		})
	}
}
