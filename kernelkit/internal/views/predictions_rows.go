package views

import (
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// needsRows reports whether one axis would flatten some of the curves: for several outputs, or an input of quite another size.
func (p samplePanels) needsRows() bool {
	const apart = 30
	outputs := p.set.Targets
	if outputs.Len() == 0 {
		outputs = p.prediction
	}
	if channels(outputs) != 1 {
		return channels(outputs) > 1
	}
	peak := func(a dataset.Array) float64 { return largest(a.Floats()) }
	return peak(p.set.Inputs) > apart*peak(outputs) || peak(outputs) > apart*peak(p.set.Inputs)
}

// channelRows gives each sample a column of panels: its inputs, and then each output on an axis of its own.
func (p samplePanels) channelRows() (panels []plotting.Figure, columns int) {
	samples := make([]int, p.set.Len())
	for i := range samples {
		samples[i] = i
	}
	columns = min(len(samples), 4)
	for group := range slices.Chunk(samples, columns) {
		for c := -1; c < max(channels(p.set.Targets), channels(p.prediction)); c++ {
			row := make([]plotting.Figure, columns)
			for at, i := range group {
				row[at] = p.channelPanel(i, c)
			}
			panels = append(panels, row...)
		}
	}
	return panels, columns
}

// channelPanel draws one output channel of a sample, or for −1 its inputs.
func (p samplePanels) channelPanel(i, c int) plotting.Lines {
	panel := p.curves(i)
	if c < 0 {
		panel.Y.Label, panel.Series = "input", panel.Series[:channels(p.set.Inputs)]
		return panel
	}
	x := panel.Series[0].X
	panel.Title, panel.Y.Label, panel.Series = "", label(p.labels.Targets, c, "output"), nil
	if p.set.Targets.Len() > 0 {
		panel.Series = append(panel.Series, plotting.Series{Label: "truth", X: x, Y: p.set.Targets.At(i).Channel(c).Floats(), Color: plotting.Green, Width: 2.4})
	}
	if p.prediction.Len() > 0 {
		panel.Series = append(panel.Series, plotting.Series{Label: "predicted", X: x, Y: p.prediction.At(i).Channel(c).Floats(), Color: plotting.Red, Style: plotting.Dashed})
	}
	if s := panel.Series; len(s) == 2 && largest(s[0].Y) > 0 {
		panel.Title = fmt.Sprintf("error %.1e", runs.RelativeError(dataset.NewArray(s[1].Y, len(x), 1), dataset.NewArray(s[0].Y, len(x), 1)))
	}
	return panel
}
