package views

import (
	"math"
	"slices"
	"strings"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// mostInputs bounds the input channels that are drawn beside outputs of another form.
const mostInputs = 2

// maps are the rows of panels for one sample, unless all of it lies on one line. With predictions, each channel
// of the output has a row, and the inputs stand in the first. In 3D there are such rows for each of three planes.
func (p samplePanels) maps(i int) (rows [][]plotting.Figure) {
	from, to, inputs := p.inputSite(i), p.outputSite(i), channels(p.set.Inputs)
	if g := p.set.Geometry(); p.noInputs {
		inputs = 0
	} else if !g.OnOneGrid() || len(g.Grid) == 3 {
		inputs = min(inputs, mostInputs)
	}
	compared := p.prediction.Len() > 0 && p.set.Targets.Len() > 0
	for plane := range to.planes() {
		row := make([]plotting.Figure, inputs)
		for c := 0; c < inputs && plane < from.planes(); c++ {
			row[c] = from.panel("input", p.set.Inputs.At(i).Channel(c), plotting.ColorScale{Label: label(p.labels.Inputs, c, "input")}, plane)
		}
		for c := range max(channels(p.prediction), channels(p.set.Targets)) {
			if c > 0 && compared {
				rows, row = append(rows, row), make([]plotting.Figure, inputs)
			}
			row = append(row, p.outputs(to, i, c, plane)...)
		}
		rows = append(rows, row)
	}
	return rows
}

// outputs are the panels of one channel: prediction, truth and error, or on a line one with both curves.
func (p samplePanels) outputs(at site, i, c, plane int) (panels []plotting.Figure) {
	var prediction, truth dataset.Array
	if p.prediction.Len() > 0 {
		prediction = p.prediction.At(i).Channel(c)
	}
	if p.set.Targets.Len() > 0 {
		truth = p.set.Targets.At(i).Channel(c)
	}
	scale := p.targetScale(c)
	if len(at.axes) == 1 {
		curves := at.curves(truth, prediction)
		curves.Title, curves.Y.Label = "output", scale.Label
		return []plotting.Figure{curves}
	}
	if prediction.Len() > 0 {
		panels = append(panels, at.panel("prediction", prediction, scale, plane))
	}
	if truth.Len() > 0 {
		panels = append(panels, at.panel("truth", truth, scale, plane))
	}
	if len(panels) == 2 {
		for node, u := range truth.Values {
			prediction.Values[node] = max(prediction.Values[node]-u, u-prediction.Values[node])
		}
		panels = append(panels, at.panel("error", prediction, plotting.ColorScale{Label: p.errorLabel(c), Map: plotting.Magma}, plane))
	}
	return panels
}

// curves draws a truth and a prediction on a line. Either may be empty.
func (s site) curves(truth, prediction dataset.Array) plotting.Lines {
	panel := plotting.Lines{X: s.axes[0]}
	if truth.Len() > 0 {
		panel.Series = append(panel.Series, s.series(truth, plotting.Series{Label: "truth", Color: plotting.Green, Width: 2.4}))
	}
	if prediction.Len() > 0 {
		panel.Series = append(panel.Series, s.series(prediction, plotting.Series{Label: "predicted", Color: plotting.Red, Style: plotting.Dashed}))
	}
	return panel
}

// targetScale colours one channel of the output. A field that swings about zero gets
// a symmetric scale. If a hundredth of its nodes reach far beyond the rest, as at a
// point source, the scale ends below them.
func (p samplePanels) targetScale(c int) plotting.ColorScale {
	scale, fields := plotting.ColorScale{Label: label(p.labels.Targets, c, "output")}, p.set.Targets
	if fields.Len() == 0 {
		fields = p.prediction
	}
	values := known(fields.Channel(c).Floats())
	if len(values) == 0 {
		return scale
	}
	slices.Sort(values)
	outliers := len(values) / 200
	low, high := values[outliers], values[len(values)-1-outliers]
	limit, peak := max(-low, high), max(math.Abs(values[0]), math.Abs(values[len(values)-1]))
	scale.Symmetric = limit > 0 && min(-low, high) > limit/5
	switch {
	case low == high || peak < 1.5*limit:
	case scale.Symmetric:
		scale.Max = limit
	default:
		scale.Min, scale.Max = low, high
	}
	return scale
}

// errorLabel keeps the errors of two channels on scales of their own, unless they are the parts of a complex field.
func (p samplePanels) errorLabel(c int) string {
	if channels(p.set.Targets) == 1 || p.isComplex() {
		return "absolute error"
	}
	return "error in " + label(p.labels.Targets, c, "output")
}

func (p samplePanels) isComplex() bool {
	names := p.labels.Targets
	return len(names) == 2 && channels(p.set.Targets) == 2 && strings.HasPrefix(names[0], "Re ") && strings.HasPrefix(names[1], "Im ")
}
