package views

import (
	"errors"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/plotting"
)

var errNoTransfer = errors.New("there are no errors to show: make them with MeasureTransfer")

func TransferTable(t Transfer) kernelkit.View {
	return func() (any, error) {
		if len(t.Subject().Names) == 0 {
			return nil, errNoTransfer
		}
		table := kernelkit.Table{Title: onProblem("Test error after training", t.Subject().Experiment), Digits: 2, Columns: append([]string{"Tested on"}, t.Subject().Names...)}
		for j, problem := range t.Problems() {
			row := []any{problem}
			for _, errs := range t.Errors {
				row = append(row, errs[j])
			}
			table.Add(row...)
		}
		return table, nil
	}
}

func TransferCurves(t Transfer, xLabel string) kernelkit.View {
	return func() (any, error) {
		if len(t.Subject().Names) == 0 {
			return nil, errNoTransfer
		}
		last := float64(len(t.Problems()) - 1)
		figure := plotting.Lines{Title: onProblem("Test error after training", t.Subject().Experiment), Y: plotting.Axis{Label: "relative L2 test error", Log: true},
			X: plotting.Axis{Label: xLabel, Min: -0.25, Max: last + 0.25, TickLabels: t.Problems()}}
		for j := range t.Problems() {
			figure.X.Ticks = append(figure.X.Ticks, float64(j))
		}
		for i, name := range t.Subject().Names {
			line := runSeries(i, name, nil, t.Errors[i])
			line.Marker = plotting.Circle
			figure.Series = append(figure.Series, line)
		}
		return figure, nil
	}
}
