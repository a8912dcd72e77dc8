package views

import (
	"math"
	"slices"
	"strings"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// maps are the rows of panels for one sample on a 2D grid. With predictions, each
// channel of the output has a row, and the inputs stand in the first.
func (p samplePanels) maps(i int) (rows [][]plotting.Figure) {
	var row []plotting.Figure
	add := func(title string, z dataset.Array, scale plotting.ColorScale) {
		row = append(row, p.heatmap(i, title, z, scale))
	}
	for c := range channels(p.set.Inputs) {
		add("input", p.set.Inputs.At(i).Channel(c), plotting.ColorScale{Label: label(p.labels.Inputs, c, "input")})
	}
	predicted, known := p.prediction.Len() > 0, p.set.Targets.Len() > 0
	for c := range max(channels(p.prediction), channels(p.set.Targets)) {
		if c > 0 && predicted && known {
			rows, row = append(rows, row), make([]plotting.Figure, channels(p.set.Inputs))
		}
		scale := p.targetScale(c)
		if predicted {
			add("prediction", p.prediction.At(i).Channel(c), scale)
		}
		if known {
			add("truth", p.set.Targets.At(i).Channel(c), scale)
		}
		if predicted && known {
			difference := p.prediction.At(i).Channel(c)
			for at, truth := range p.set.Targets.At(i).Channel(c).Values {
				difference.Values[at] = max(difference.Values[at]-truth, truth-difference.Values[at])
			}
			add("error", difference, plotting.ColorScale{Label: p.errorLabel(c), Map: plotting.Magma})
		}
	}
	return append(rows, row)
}

// heatmap draws a field on the grid of sample i. Under a depth axis, both axes are lengths, and are drawn alike.
func (p samplePanels) heatmap(i int, title string, z dataset.Array, scale plotting.ColorScale) plotting.Heatmap {
	vertical, ys := p.axis(i, 0)
	horizontal, xs := p.axis(i, 1)
	return plotting.Heatmap{Title: title, X: horizontal, Y: vertical, Xs: xs, Ys: ys, Z: z.Rows(), Color: scale, Equal: p.labels.Downwards}
}

// targetScale colours one channel of the output. A field that swings about zero gets
// a symmetric scale. If a hundredth of its nodes reach far beyond the rest, as at a
// point source, the scale ends below them.
func (p samplePanels) targetScale(c int) plotting.ColorScale {
	scale, fields := plotting.ColorScale{Label: label(p.labels.Targets, c, "output")}, p.set.Targets
	if fields.Len() == 0 {
		fields = p.prediction
	}
	values := fields.Channel(c).Floats()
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
