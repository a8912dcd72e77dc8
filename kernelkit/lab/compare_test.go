package lab_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/plotting"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func drawAll(t *testing.T, views ...kernelkit.View) {
	t.Helper()
	for i, view := range views {
		if err := view.Save(filepath.Join(t.TempDir(), "figure.svg")); err != nil {
			t.Errorf("view %d: %v", i, err)
		}
	}
}

func TestAComparisonOutlivesAFailedVariant(t *testing.T) {
	broken := small(40)
	broken.Recipe[0].Pieces = 3
	c := kernelkit.Must(lab.CompareVariants(t.Context(), 2, experiment.Variant{Label: "broken", Experiment: broken}, experiment.Variant{Experiment: small(40)}))
	a, b := train(t, small(40)), train(t, small(40).WithSeed(1))

	table := kernelkit.Must(c.Table()()).(kernelkit.Table)
	row := table.Rows[1]
	mean, spread := (a.TestError+b.TestError)/2, math.Abs(a.TestError-b.TestError)/math.Sqrt2
	if row[0] != "pointwise" || row[1] != mean || math.Abs(row[2].(float64)/spread-1) > 1e-9 || row[3] != 2 || row[4] != a.Parameters || row[5] != 40 {
		t.Errorf("the row is %v, want a mean of %v and a spread of %v", row, mean, spread)
	}
	if table.Rows[0][3] != 0 || !strings.Contains(table.Note, "broken on smooth-1, seed 1: Phase.Pieces is 3") || !math.IsNaN(c.Mean("broken")) {
		t.Errorf("the failure is not reported:\n%v", table)
	}
	band := kernelkit.Must(c.Curves()()).(plotting.Lines).Series[0]
	x, y := a.History[5].Validation, b.History[5].Validation
	if math.Abs(band.Low[5]/min(x, y)-1) > 1e-3 || math.Abs(band.High[5]/max(x, y)-1) > 1e-3 || math.Abs(band.Y[5]/math.Sqrt(x*y)-1) > 1e-3 {
		t.Errorf("the band is %v, %v, %v for the errors %v and %v", band.Low[5], band.Y[5], band.High[5], x, y)
	}

	path := filepath.Join(t.TempDir(), "mine.json")
	kernelkit.MustDo(c.Save(path))
	recorded := kernelkit.Must(lab.Recorded(path))
	violins := kernelkit.Must(recorded.Violins()()).(plotting.Violins)
	if recorded.Mean("pointwise") != mean || recorded.Results[3].Run != b.ID || !strings.Contains(violins.Title, "(smoke, from the record mine.json)") {
		t.Errorf("the record gives %v under %q", recorded.Mean("pointwise"), violins.Title)
	}
	drawAll(t, recorded.Report())

	_, err := lab.CompareVariants(t.Context(), 1, experiment.Variant{Experiment: broken})
	wantError(t, err, "Phase.Pieces")
}

func TestCompareAddsEachBaselineOnce(t *testing.T) {
	c := kernelkit.Must(lab.Compare(t.Context(), experiment.Named("smooth-1", experiment.Smoke), 3, "linear"))
	if len(c.Results) != 2 || c.Results[1].Label != "mean" || !(c.Mean("linear") > 0 && c.Mean("mean") > 0) {
		t.Errorf("the results are %+v", c.Results)
	}
	drawAll(t, c.Report())
}

func TestFaultyComparisonsTrainNothing(t *testing.T) {
	newStore(t)
	steps, good := countSteps(t), experiment.Variant{Experiment: small(40)}
	_, err := lab.CompareVariants(t.Context(), 1, good, good)
	wantError(t, err, `labelled "pointwise"`)
	_, err = lab.CompareVariants(t.Context(), 0, good)
	wantError(t, err, "0 seeds")
	_, err = lab.CompareVariants(t.Context(), 1, good, experiment.Variant{Experiment: small(40).WithModel("resnet")})
	wantError(t, err, `no model "resnet"`)
	_, err = lab.Regenerate(t.Context(), "thesis-long", true)
	wantError(t, err, "memory on diffusion, seed 0: not trained")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := lab.CompareVariants(stopped, 1, good); !errors.Is(err, context.Canceled) || *steps != 0 {
		t.Errorf("got %v after %d steps", err, *steps)
	}
}

func TestARecordOfSeveralExperiments(t *testing.T) {
	result := func(name, model string, steps int, testError float64) experiment.Result {
		return experiment.Result{Label: model, Model: model, Experiment: name, Preset: experiment.Long, Run: "0", TestError: testError, Steps: steps,
			CurveSteps: []int{0, steps}, Train: []float64{1, testError}, Validation: []float64{1, testError}}
	}
	path := filepath.Join(t.TempDir(), "thesis-long.json")
	kernelkit.MustDo(experiment.Record{Name: "thesis-long", Command: "oplab records thesis-long", Results: []experiment.Result{
		result("smooth-2", "transformer", 10, 0.25), result("smooth-2", "memory", 40, 0.125), result("smooth-2", "mean", 0, 0.75), result("diffusion", "transformer", 10, 0.5),
	}}.Save(path))
	c := kernelkit.Must(lab.Recorded(path))

	text := strings.Join(strings.Fields(kernelkit.Must(c.BesidePublished()()).(kernelkit.Table).String()), " ")
	for _, part := range []string{"(long, from the record thesis-long.json, of earlier settings)", "measured: memory", "published: transformer, Lion",
		"smooth-2 0.25 0.12 0.75 9.2e-4 7.9e-5", "diffusion data are our own", "oplab records thesis-long"} {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in: %s", part, text)
		}
	}
	curves := kernelkit.Must(c.Curves()()).(plotting.Grid).Panels[0].(plotting.Lines)
	if len(curves.Series) != 2 || curves.Series[1].X[1] != 1 || curves.HLines[0].At != 0.75 || c.On("diffusion").Mean("transformer") != 0.5 {
		t.Errorf("the curves are %+v", curves)
	}
	drawAll(t, c.Report())
}
