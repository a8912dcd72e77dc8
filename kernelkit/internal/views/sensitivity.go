package views

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/plotting"
)

var errNoSensitivity = errors.New("there is no sensitivity to show: make one with MeasureSensitivity")

func SensitivitySlider(s Sensitivity) kernelkit.View {
	return func() (any, error) {
		if len(s.Model) == 0 {
			return nil, errNoSensitivity
		}
		return sampleSliders(s.Set(), s.Experiment().Problem.Labels(), func(i int) any { return kernelFrame(s, i) }), nil
	}
}

func kernelFrame(s Sensitivity, i int) any {
	model, exact := s.Model[i], s.Exact[i]
	t, modelValues, exactValues := model.Directions.Times, model.Values(), exact.Values()
	row, _ := slices.BinarySearch(t, (t[0]+3*t[len(t)-1])/4)
	scale := plotting.ColorScale{Label: "∂u(t)/∂f(s)", Symmetric: true, Max: floats.Norm(exactValues.RawMatrix().Data, math.Inf(1))}
	past := plotting.Axis{Label: "time s of f"}
	heatmap := func(name string, k analysis.Kernel, values *mat.Dense) plotting.Heatmap {
		return plotting.Heatmap{Title: fmt.Sprintf("%s: leak %.2g\nexponent %.2f", name, k.Leak(), k.Exponent()), X: past, Y: plotting.Axis{Label: "time t of u"},
			Xs: t, Ys: t, Z: banded(values, scale.Max/bands), Color: scale, Equal: true}
	}
	cut := plotting.Lines{Title: fmt.Sprintf("cut at t = %.2g", t[row]), X: past, Y: plotting.Axis{Label: "kernel"}, VLines: []plotting.Reference{{At: t[row], Color: plotting.Gray}},
		Series: []plotting.Series{
			{Label: "equation", X: t, Y: exactValues.RawRowView(row), Color: plotting.Green, Width: 2.4},
			{Label: "model", X: t, Y: modelValues.RawRowView(row), Color: plotting.Red, Style: plotting.Dashed}}}
	_, count := model.Directions.Basis.Dims()
	return plotting.Grid{ShareColor: true, Size: frameSize, Panels: []plotting.Figure{heatmap("model", model, modelValues), heatmap("equation", exact, exactValues), cut},
		Title: fmt.Sprintf("%s, %s: distance %.2g along %d directions", catalogue.Title(s.Experiment()), paramsText(s.Set(), i, s.Experiment().Problem.Labels()), model.Distance(exact), count)}
}

// bands is how many shades of each sign a kernel's map has. A smooth ramp makes a stored frame far larger.
const bands = 12

func banded(m *mat.Dense, step float64) [][]float64 {
	var rounded mat.Dense
	rounded.Apply(func(_, _ int, v float64) float64 { return step * math.Round(v/step) }, m)
	return plotting.Rows(rounded.RawMatrix().Data, rounded.RawMatrix().Cols)
}

func SensitivityTable(s Sensitivity) kernelkit.View {
	return func() (any, error) {
		if len(s.Model) == 0 {
			return nil, errNoSensitivity
		}
		table := kernelkit.Table{Title: "Sensitivity: " + catalogue.Title(s.Experiment()),
			Columns: []string{"Sample", "Distance", "Leak", "Equation's leak", "Exponent", "Equation's exponent", "α − 1"},
			Note:    "Both kernels are projected on the directions in which the training forcings varied. The equation's exponent is α − 1 only when μ = σ = 0."}
		for i, model := range s.Model {
			table.Add(paramsText(s.Set(), i, s.Experiment().Problem.Labels()), model.Distance(s.Exact[i]), model.Leak(), s.Exact[i].Leak(),
				model.Exponent(), s.Exact[i].Exponent(), float64(s.Set().Params.At(i).Values[0])-1)
		}
		return table, nil
	}
}

func SensitivityCurves(all ...Sensitivity) kernelkit.View {
	return func() (any, error) {
		if len(all) == 0 || slices.ContainsFunc(all, func(s Sensitivity) bool { return len(s.Model) == 0 }) {
			return nil, errNoSensitivity
		}
		first, x := all[0], plotting.Axis{Label: "α"}
		distance := plotting.Lines{X: x, Y: plotting.Axis{Label: "distance", Log: true}}
		leak := plotting.Lines{X: x, Y: plotting.Axis{Label: "leak from the future", Log: true}}
		exponent := plotting.Lines{X: x, Y: plotting.Axis{Label: "decay exponent"}}
		add := func(panel *plotting.Lines, series plotting.Series, color plotting.Color) {
			series.Color = color
			panel.Series = append(panel.Series, series)
		}
		var names []string
		for k, s := range all {
			name := spec.ModelName(s.Experiment().Model)
			if slices.Contains(names, name) {
				name = fmt.Sprintf("%s (%d)", name, k+1)
			}
			names = append(names, name)
			add(&distance, againstOrder(name, s.Set(), func(i int) float64 { return s.Model[i].Distance(s.Exact[i]) }), plotting.Palette(k))
			add(&leak, againstOrder(name, s.Set(), func(i int) float64 { return s.Model[i].Leak() }), plotting.Palette(k))
			add(&exponent, againstOrder(name, s.Set(), func(i int) float64 { return s.Model[i].Exponent() }), plotting.Palette(k))
		}
		reference := func(panel *plotting.Lines, name string, style plotting.Style, measure func(i int) float64) {
			series := againstOrder(name, first.Set(), measure)
			series.Style, series.Marker = style, plotting.Cross
			add(panel, series, plotting.Black)
		}
		reference(&leak, "equation", plotting.Dashed, func(i int) float64 { return first.Exact[i].Leak() })
		reference(&exponent, "equation", plotting.Dashed, func(i int) float64 { return first.Exact[i].Exponent() })
		law := plotting.Curve("α − 1", paramValues(first.Set(), 0), func(alpha float64) float64 { return alpha - 1 })
		law.Style = plotting.Dotted
		add(&exponent, law, plotting.Gray)
		return plotting.Grid{Title: fmt.Sprintf("Sensitivity on %s (%s)", first.Experiment().Name, first.Experiment().Preset), Panels: []plotting.Figure{distance, leak, exponent}}, nil
	}
}
