package lab_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/plotting"
)

func TestPredictionsDrawWhatTheRunPredicts(t *testing.T) {
	run := train(t, small(40))
	test := kernelkit.Must(run.Experiment.TestSet(t.Context())).Head(3)
	want := kernelkit.Must(run.Predict(t.Context(), test))
	for against, middle := range map[lab.Abscissa]float64{lab.Coordinates: 0.25, lab.NodeIndex: 0.5} {
		grid := kernelkit.Must(lab.PredictionsOn(run, test, against)()).(plotting.Grid)
		drawn := grid.Panels[2].(plotting.Lines).Series[2]
		if half := len(drawn.X) / 2; len(grid.Panels) != 3 || math.Abs(drawn.X[half]-middle) > 1e-6 || drawn.Y[half] != want.At(2).Floats()[half] {
			t.Errorf("%d panels; the middle node is drawn at (%g, %g)", len(grid.Panels), drawn.X[half], drawn.Y[half])
		}
	}
	for _, view := range []kernelkit.View{lab.Predictions(run, 2), lab.Curves(run, run), lab.Samples(run.Experiment, test, lab.Coordinates)} {
		if err := view.Save(filepath.Join(t.TempDir(), "figure.png")); err != nil {
			t.Error(err)
		}
	}
	if _, err := lab.Predictions(run, 50)(); err == nil || !strings.Contains(err.Error(), "too many") {
		t.Errorf("50 panels gave %v", err)
	}
}

func TestPublishedErrorsAreLabelled(t *testing.T) {
	table := kernelkit.Must(lab.BesidePublished(train(t, small(40)))()).(kernelkit.Table)
	if table.Rows[0][0] != "measured (smoke)" || !strings.HasPrefix(table.Rows[1][0].(string), "published") || table.Rows[1][4] != 4.7e-4 {
		t.Errorf("the table is\n%v", table)
	}
}

func TestEachExperimentStandsBesideItsOwnPublishedErrors(t *testing.T) {
	run := func(name string) *lab.Run { return &lab.Run{Experiment: experiment.Named(name, experiment.Smoke)} }
	tables := kernelkit.Must(lab.BesidePublished(run("smooth-1"), run("lif-2"), run("smooth-1"))()).([]kernelkit.Table)
	if len(tables) != 2 || tables[0].Rows[2][4] != 4.7e-4 || tables[1].Rows[1][4] != 1.3e-2 {
		t.Errorf("the tables are\n%v", tables)
	}
}

func TestCurvesMarkAChangeOfOptimizer(t *testing.T) {
	e := small(40).WithOptimizer("adam-lbfgs")
	marks := kernelkit.Must(lab.Curves(&lab.Run{Experiment: e, Steps: 40})()).(plotting.Lines).VLines
	if len(marks) != 1 || marks[0].At != 38 || marks[0].Label != "L-BFGS starts" {
		t.Errorf("the marks are %v", marks)
	}
}
