package views

import (
	"fmt"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/plotting"
)

// ensembleTitle names the members' model, unless they have several.
func ensembleTitle(e study.Ensemble) string {
	first := e.Members()[0].Experiment
	title := catalogue.Title(first)
	for _, run := range e.Members() {
		if model := spec.ModelName(first.Model); spec.ModelName(run.Experiment.Model) != model {
			title = "several models" + strings.TrimPrefix(catalogue.Title(first), model)
		}
	}
	return fmt.Sprintf("%d runs of %s", len(e.Members()), title)
}

// CoverageTable has a row for each channel.
func CoverageTable(e study.Ensemble) kernelkit.Table {
	table := kernelkit.Table{Title: fmt.Sprintf("%.4g%% intervals from %s", 100*e.Level(), ensembleTitle(e)),
		Columns: []string{"Channel", "Test values within", "Mean width", "Without calibration", "Validation samples", "Test samples"}}
	percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	for c, coverage := range e.CoverageAt(e.Level()) {
		table.Add(label(e.Members()[0].Experiment.Problem.Labels().Targets, c, "output"), percent(coverage.Measured),
			fmt.Sprintf("%.2e", coverage.Width), percent(coverage.Uncalibrated), coverage.ValidationSamples, coverage.TestSamples)
	}
	var each float64
	for _, run := range e.Members() {
		each += run.TestError / float64(len(e.Members()))
	}
	table.Note = fmt.Sprintf("The members' mean has a test error of %.2e, and one member on average %.2e.", e.TestError, each)
	if e.Members()[0].Info.Drift.Persistence != nil {
		table.Note += " Errors and intervals are those of one step."
	}
	return table
}

// CoverageCurves plots measured against nominal coverage, in a panel for each channel.
func CoverageCurves(e study.Ensemble) plotting.Grid {
	axis := func(name string) plotting.Axis { return plotting.Axis{Label: name + " (%)", Max: 100} }
	grid := plotting.Grid{Title: ensembleTitle(e), ShareX: true, ShareY: true}
	chosen := e.CoverageAt(e.Level())
	var nominal []float64
	measured, plain := make([][]float64, len(chosen)), make([][]float64, len(chosen))
	for percent := 1.0; percent < 100; percent++ {
		for c, coverage := range e.CoverageAt(percent / 100) {
			measured[c], plain[c] = append(measured[c], 100*coverage.Measured), append(plain[c], 100*coverage.Uncalibrated)
		}
		nominal = append(nominal, percent)
	}
	for c, coverage := range chosen {
		x := nominal[:len(measured[c])]
		grid.Panels = append(grid.Panels, plotting.Lines{
			Title: fmt.Sprintf("%s: %.1f%% at %.4g%%", label(e.Members()[0].Experiment.Problem.Labels().Targets, c, "output"), 100*coverage.Measured, 100*e.Level()),
			X:     axis("nominal coverage"), Y: axis("coverage on the test set"),
			Series: []plotting.Series{
				{Label: "as promised", X: []float64{0, 100}, Y: []float64{0, 100}, Color: plotting.Gray, Style: plotting.Dashed},
				{Label: "calibrated", X: x, Y: measured[c], Color: plotting.Blue, Width: 2},
				{Label: "spread alone", X: x, Y: plain[c], Color: plotting.Red, Style: plotting.Dotted, Width: 2},
				{X: []float64{100 * e.Level()}, Y: []float64{100 * coverage.Measured}, Color: plotting.Blue, Style: plotting.Points},
			}})
	}
	return grid
}

// EnsembleReport is the table with any doubts, the curves, and the bands of a few test samples.
func EnsembleReport(e study.Ensemble) kernelkit.View {
	return func() (any, error) {
		if e.Members() == nil {
			return nil, study.ErrNoEnsemble
		}
		table := CoverageTable(e)
		table.Note = strings.Join(append([]string{table.Note}, e.Doubts()...), " ")
		return []any{table, CoverageCurves(e), Bands(e)}, nil
	}
}
