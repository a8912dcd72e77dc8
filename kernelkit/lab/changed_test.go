package lab_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/plotting"
)

// worst is an analysis of one's own, which counts how often it is measured.
type worst struct{ Samples int }

var measured int

func (w worst) Measure(ctx context.Context, run *lab.Run) (map[string]float64, error) {
	measured++
	test := kernelkit.Must(run.Experiment.TestSet(ctx)).Head(w.Samples)
	each, err := kernelkit.Must(run.Network()).Errors(ctx, test)
	return map[string]float64{"error": slices.Max(each)}, err
}

func TestAnalysesFollowTheWeightsThatTheyUsed(t *testing.T) {
	newStore(t)
	ctx, e := t.Context(), small(40)
	set := kernelkit.Must(lab.AtOrders(ctx, e, []float64{0.5}, nil))
	analyse := func(run *lab.Run) []float64 {
		return []float64{
			kernelkit.Must(lab.MeasureTransfer(ctx, []*lab.Run{run}, experiment.Variant{Experiment: e})).Errors[0][0],
			kernelkit.Must(lab.Landscape(ctx, run, lab.Plane{Random: true, Points: 5})).Errors[2][2],
			kernelkit.Must(lab.MeasureSensitivity(ctx, run, set)).Model[0].Responses.At(3, 0),
			kernelkit.Must(lab.Analyse(ctx, run, worst{Samples: 9}))["error"],
			kernelkit.Must(lab.MeasureGeneralisation(ctx, run)).Gap,
		}
	}
	run := train(t, e)
	weights := kernelkit.Must(run.Weights())
	weights["out/weight"].Values[0]++
	kernelkit.MustDo(kernelkit.Must(run.Network()).SetWeights(weights))
	changed := analyse(run)
	if !reflect.DeepEqual(kernelkit.Must(run.Weights()), weights) || math.Abs(changed[4]) > 0.2*changed[0] {
		t.Errorf("Weights are not those of Predict, or the gap %g mixes two networks", changed[4])
	}
	wantError(t, run.Export(filepath.Join(t.TempDir(), "run")), "other weights")
	_, err := lab.Landscape(ctx, run, lab.Plane{})
	wantError(t, err, "were changed")

	original := analyse(train(t, e))
	for i := range original {
		if original[i] == changed[i] {
			t.Errorf("analysis %d gives %g for both sets of weights", i, original[i])
		}
	}
	if again := analyse(train(t, e)); math.Abs(original[0]/run.TestError-1) > 1e-6 || !slices.Equal(again, original) || measured != 2 {
		t.Errorf("the stored run's transfer to its own problem is %g, not %g, or %d measurements were made", original[0], run.TestError, measured)
	}
}

func TestPublishedErrorsBelongToTheProblemsSettings(t *testing.T) {
	base := experiment.Named("smooth-1", experiment.Smoke).WithModel("mean")
	changed, renamed, p := base, base, base.Problem.(experiment.SmoothProblem)
	p.Mu = -3
	changed.Problem, renamed.Name = p, "mine"
	for _, c := range []struct {
		e         experiment.Experiment
		published bool
	}{{changed, false}, {renamed, true}} {
		newStore(t)
		run := train(t, c.e)
		opened := kernelkit.Must(lab.Open(run.ID))
		comparison := kernelkit.Must(lab.CompareVariants(t.Context(), 1, experiment.Variant{Experiment: c.e}))
		for i, view := range []kernelkit.View{lab.BesidePublished(run), lab.BesidePublished(opened), comparison.BesidePublished()} {
			if text := fmt.Sprint(kernelkit.Must(view())); strings.Contains(text, "4.7e-4") != c.published {
				t.Errorf("view %d of %s is\n%s", i, c.e.Name, text)
			}
		}
		if got, want := opened.Experiment.WithModel("fno"), base.WithModel("fno"); got.Model != want.Model || !reflect.DeepEqual(got.Problem, c.e.Problem) {
			t.Errorf("the opened %s gives the model %+v on %+v", c.e.Name, got.Model, got.Problem)
		}
	}
}

func TestABaselinesLineInTheValidationPlotIsItsValidationError(t *testing.T) {
	mean := experiment.Named("smooth-1", experiment.Smoke).WithModel("mean")
	c := kernelkit.Must(lab.CompareVariants(t.Context(), 1, experiment.Variant{Experiment: small(40)}, experiment.Variant{Experiment: mean}))
	run := train(t, mean)
	want := stat.Mean(kernelkit.Must(kernelkit.Must(run.Network()).Errors(t.Context(), kernelkit.Must(mean.Data(t.Context())).Validation)), nil)
	if got := kernelkit.Must(c.Curves()()).(plotting.Lines).HLines[0].At; math.Abs(got/want-1) > 1e-3 || math.Abs(run.TestError/want-1) < 3e-3 {
		t.Errorf("the line is at %g; the validation error is %g, and the test error %g", got, want, run.TestError)
	}
}

func TestEveryBuiltInPartOpensAndShowsItsSettings(t *testing.T) {
	e := experiment.Named("smooth-1", experiment.Smoke).With("Model", analysis.Constrained{Width: 2})
	if opened, err := lab.Open(train(t, e).ID); err != nil || opened.Experiment.Model != e.Model {
		t.Errorf("got %v, %v", opened, err)
	}
	rows := fmt.Sprint(kernelkit.Must(lab.Settings("", experiment.Named("diffusion", experiment.Quick))()).(kernelkit.Table).Rows)
	if !strings.Contains(rows, "[Width 48]") || !strings.Contains(rows, "[Tokens 33, 7]") {
		t.Errorf("diffusion's settings are %s", rows)
	}
}
