package lab_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/plotting"
)

// waveRuns are a tiny FNO and the mean field on a wave problem with two output channels.
func waveRuns(t *testing.T) (runs []*lab.Run, test dataset.Set) {
	e := experiment.Named("helmholtz-12", experiment.Smoke)
	mean := train(t, e.WithModel("mean"))
	e.Model, e.Recipe = operators.FNO{Width: 2, Modes: 3, Blocks: 1, Padding: 2, Standardise: true}, fit.Recipe{{Steps: 2, Batch: 8}}
	return []*lab.Run{train(t, e), mean}, kernelkit.Must(e.TestSet(t.Context()))
}

func TestSideBySideDrawsEachRunOverItsError(t *testing.T) {
	runs, test := waveRuns(t)
	test = test.Head(2)
	view := lab.SideBySide(test, 1, runs...)
	grid := kernelkit.Must(view()).(plotting.Grid)
	if grid.Cols != 4 || len(grid.Panels) != 16 {
		t.Fatalf("%d panels in %d columns", len(grid.Panels), grid.Cols)
	}
	truth, want := test.Targets.At(1).Channel(1), kernelkit.Must(runs[1].Predict(t.Context(), test)).At(1).Channel(1).Rows()[5][7]
	reference, mean, miss := grid.Panels[9].(plotting.Heatmap), grid.Panels[11].(plotting.Heatmap), grid.Panels[15].(plotting.Heatmap)
	peak := 0.0
	for z := range slices.Chunk(test.Targets.At(1).Floats(), 2) {
		peak = max(peak, math.Hypot(z[0], z[1]))
	}
	logError := math.Log10(math.Abs(want-truth.Rows()[5][7]) / peak)
	if want := "Predictions on helmholtz-12 at 3 Hz (smoke)"; grid.Title != want {
		t.Errorf("the title is %q, want %q", grid.Title, want)
	}
	if reference.Z[5][7] != truth.Rows()[5][7] || mean.Title != "mean" || mean.Z[5][7] != want || math.Abs(miss.Z[5][7]-logError) > 1e-5 || mean.Color != reference.Color {
		t.Errorf("%q shows %g with the log error %g, want %g and %g", mean.Title, mean.Z[5][7], miss.Z[5][7], want, logError)
	}
	drawAll(t, func() (any, error) { return grid, nil })
	if all := kernelkit.Must(lab.SideBySide(test, lab.AllChannels, runs[1], runs[1])()).(plotting.Grid); len(all.Panels) != 32 ||
		all.Panels[2].(plotting.Heatmap).Title != "mean "+runs[1].ID[:6] {
		t.Errorf("both channels gave %d panels", len(all.Panels))
	}

	for part, view := range map[string]kernelkit.View{
		"no channel 2":   lab.SideBySide(test, 2, runs...),
		"run is missing": lab.SideBySide(test, 0),
		"no Targets":     lab.SideBySide(dataset.Set{Inputs: test.Inputs}, 0, runs...),
	} {
		_, err := view()
		wantError(t, err, part)
	}
}

func TestTheLongRecordDrawsThePapersOwnProblems(t *testing.T) {
	record := kernelkit.Must(lab.Recorded("paper-long"))
	for hertz, nodes := range map[int]int{7: 128, 12: 64, 15: 64} {
		view := record.On(fmt.Sprint("helmholtz-", hertz)).SideBySide(0, 1)
		grid := kernelkit.Must(view()).(plotting.Grid)
		if want := fmt.Sprintf("at %d Hz (long, from the record paper-long)", hertz); !strings.HasSuffix(grid.Title, want) ||
			grid.Cols != 8 || grid.RowLabels[0] != "test sample 1" || len(grid.Panels[7].(plotting.Heatmap).Z) != nodes {
			t.Errorf("%q has %d columns, and the rows %q", grid.Title, grid.Cols, grid.RowLabels)
		}
		drawAll(t, view)
	}
	for part, view := range map[string]kernelkit.View{
		"choose one with On": record.SideBySide(0), "keeps only 0 to 1": record.On("helmholtz-12").SideBySide(0, 2),
		"keeps no fields": kernelkit.Must(lab.Recorded("paper-quick")).On("helmholtz-7").SideBySide(0),
	} {
		_, err := view()
		wantError(t, err, part)
	}
}

func TestARunWhoseSolveFallsShortFinishesWithAWarning(t *testing.T) {
	e := experiment.Named("helmholtz-12", experiment.Smoke).WithSteps(10)
	e.Model = operators.Scattering{Modes: 4, Iterations: 1, Tolerance: 1e-12}
	run := kernelkit.Must(lab.Open(train(t, e).ID))
	table := kernelkit.Must(kernelkit.Must(lab.CompareVariants(t.Context(), 1, experiment.Variant{Experiment: e})).Table()()).(kernelkit.Table)
	_, err := lab.Predictions(run, 1)()
	for _, text := range []string{run.String(), table.Note, fmt.Sprint(err)} {
		if !strings.Contains(text, "a solve did not converge") {
			t.Errorf("there is no warning in %q", text)
		}
	}
}

func TestSideBySideOnALine(t *testing.T) {
	run := train(t, small(40))
	test := kernelkit.Must(run.Experiment.TestSet(t.Context())).Head(2)
	grid := kernelkit.Must(lab.SideBySide(test, 0, run)()).(plotting.Grid)
	if drawn := grid.Panels[4].(plotting.Lines).Series[1].Y; !slices.Equal(drawn, kernelkit.Must(run.Predict(t.Context(), test)).At(1).Floats()) {
		t.Errorf("the prediction is drawn as %v", drawn)
	}
	drawAll(t, func() (any, error) { return grid, nil })
}

func TestEachOutputChannelHasARowThatShowsTheWaves(t *testing.T) {
	runs, test := waveRuns(t)
	test = test.Head(1)
	test.Targets.Values[41] = 1000 // a point source
	grid := kernelkit.Must(lab.PredictionsOn(runs[1], test, lab.Coordinates)()).(plotting.Grid)
	if scale := grid.Panels[6].(plotting.Heatmap).Color; grid.Cols != 4 || len(grid.Panels) != 8 || scale.Label != "Im pressure" || !(scale.Max > 0 && scale.Max < 10) {
		t.Errorf("%d panels in %d columns, on the scale %+v", len(grid.Panels), grid.Cols, scale)
	}
}

func TestErrorSpectraAddUpToTheSquaredError(t *testing.T) {
	runs, test := waveRuns(t)
	s := kernelkit.Must(lab.MeasureSpectra(t.Context(), test, runs...))
	for i, run := range runs {
		each := kernelkit.Must(run.TestErrors())
		if got, want := floats.Sum(s.Errors[i]), floats.Dot(each, each)/float64(len(each)); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("run %d: the spectrum adds up to %g, want %g", i, got, want)
		}
	}
	n := float64(test.Grid()[0])
	if math.Abs(floats.Sum(s.Target)-1) > 1e-12 || s.Cutoffs[0] != 3*(n-1)/(n+2) || s.Cutoffs[1] != 0 {
		t.Errorf("the target adds up to %g, and the cutoffs are %v", floats.Sum(s.Target), s.Cutoffs)
	}
	drawAll(t, s.Curves())
	clear(test.Targets.At(1).Values)
	_, err := lab.MeasureSpectra(t.Context(), test, runs[1])
	wantError(t, err, "sample 1 is zero")
}

func TestTransferTestsOnEachProblem(t *testing.T) {
	runs, _ := waveRuns(t)
	home := runs[0].Experiment
	rough, p := home, home.Problem.(experiment.WaveProblem)
	p.Speeds.Nu, p.Samples.Test = 0.5, 5
	rough.Problem = p
	coarse := home
	p.Nodes = 12
	coarse.Problem = p
	variants := []experiment.Variant{{Label: "rough", Experiment: rough}, {Experiment: home}, {Label: "coarse", Experiment: coarse}}
	transfer := kernelkit.Must(lab.MeasureTransfer(t.Context(), runs[:1], variants...))
	for j, v := range variants {
		want := stat.Mean(kernelkit.Must(kernelkit.Must(runs[0].Network()).Errors(t.Context(), kernelkit.Must(v.Experiment.TestSet(t.Context())))), nil)
		if got := transfer.Errors[0][j]; math.Abs(got/want-1) > 1e-5 {
			t.Errorf("the error on problem %d is %g, want %g", j, got, want)
		}
	}
	other := kernelkit.Must(lab.MeasureTransfer(t.Context(), runs, variants[1]))
	table := kernelkit.Must(other.Table()()).(kernelkit.Table)
	if row := table.Rows[0]; row[0] != "helmholtz-12 at 3 Hz" || table.Columns[2] != "mean" || math.Abs(row[2].(float64)/runs[1].TestError-1) > 1e-5 {
		t.Errorf("the table is\n%v", table)
	}
	drawAll(t, transfer.Curves("medium"))
	_, err := lab.MeasureTransfer(t.Context(), runs, experiment.Variant{Experiment: small(1)})
	wantError(t, err, "fno on helmholtz-12 at 3 Hz (smoke): on problem 0")
}

func TestAShrunkProblemIsNotPassedOffAsThePublishedOne(t *testing.T) {
	for preset, want := range map[experiment.Preset]bool{experiment.Quick: true, experiment.Paper: false} {
		c := lab.Comparison{Record: experiment.Record{Results: []experiment.Result{{Label: "fno", Experiment: "helmholtz-12", Preset: preset, TestError: 0.5}}}}
		if note := kernelkit.Must(c.BesidePublished()()).(kernelkit.Table).Note; strings.Contains(note, "smaller problem") != want || c.Errors("fno")[0] != 0.5 {
			t.Errorf("at %s the note is %q", preset, note)
		}
	}
}
