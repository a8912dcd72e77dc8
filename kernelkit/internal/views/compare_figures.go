package views

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/plotting"
)

func ComparisonReport(c Comparison) kernelkit.View {
	return func() (any, error) { return []any{ComparisonTable(c), ComparisonViolins(c), ComparisonCurves(c)}, nil }
}

func ComparisonViolins(c Comparison) kernelkit.View {
	return panels(c, "Test error over seeds", study.TestError, func(title string, variants []seedRuns, lines []plotting.Reference) plotting.Figure {
		figure := plotting.Violins{Title: title, X: plotting.Axis{Label: "relative L2 test error", Log: true}}
		var all []float64
		for _, v := range variants {
			figure.Groups = append(figure.Groups, plotting.Group{Label: v.label, Values: v.Column(study.TestError), Color: v.color})
			all = append(all, v.Column(study.TestError)...)
		}
		for _, line := range lines {
			if worst := slices.Max(all); line.At/worst > max(worst/slices.Min(all), 1.2) {
				figure.X.Label += fmt.Sprintf("\n%s, off the axis: %.2g", line.Label, line.At)
			} else {
				figure.VLines = append(figure.VLines, line)
			}
		}
		return figure
	})
}

func ComparisonCurves(c Comparison) kernelkit.View {
	return panels(c, "Validation error", validationError, func(title string, variants []seedRuns, lines []plotting.Reference) plotting.Figure {
		figure := plotting.Lines{Title: title, X: plotting.Axis{Label: "step"}, Y: plotting.Axis{Label: "relative L2 error", Log: true}, HLines: lines}
		var lengths []int
		for _, v := range variants {
			if steps := v.Results[0].Steps; steps > 0 {
				lengths = appendNew(lengths, steps)
			}
		}
		if len(lengths) > 1 {
			figure.X.Label = "share of the run's steps"
		}
		for _, v := range variants {
			figure.Series = append(figure.Series, v.band(len(lengths) > 1))
		}
		return figure
	})
}

// seedRuns are the finished runs of one variant on one experiment.
type seedRuns struct {
	Comparison
	label string
	color plotting.Color
}

func (v seedRuns) band(asShare bool) plotting.Series {
	at := map[int][]float64{}
	for _, r := range v.Results {
		for i, step := range r.CurveSteps {
			at[step] = append(at[step], r.Validation[i])
		}
	}
	s := plotting.Series{Label: v.label, Color: v.color}
	for _, step := range slices.Sorted(maps.Keys(at)) {
		x := float64(step)
		if asShare {
			x /= float64(max(v.Results[0].Steps, 1))
		}
		s.X, s.Y = append(s.X, x), append(s.Y, stat.GeometricMean(at[step], nil))
		if len(v.Results) > 1 {
			s.Low, s.High = append(s.Low, slices.Min(at[step])), append(s.High, slices.Max(at[step]))
		}
	}
	if len(s.X) == 1 {
		s.Marker = plotting.Circle
	}
	return s
}

// panels draws a panel for each experiment that has a finished run. Measure places a baseline's line.
func panels(c Comparison, subject string, measure func(catalogue.Result) float64, draw func(title string, variants []seedRuns, baselines []plotting.Reference) plotting.Figure) kernelkit.View {
	return func() (any, error) {
		done := c.Where(func(r catalogue.Result) bool { return r.Failure == "" })
		names := done.Experiments()
		switch len(names) {
		case 0:
			return nil, errNoResults
		case 1:
			variants, lines := split(done, c.Labels(), measure)
			return draw(heading(done, subject), variants, lines), nil
		}
		grid := plotting.Grid{Title: heading(done, subject)}
		for _, name := range names {
			variants, lines := split(done.On(name), c.Labels(), measure)
			grid.Panels = append(grid.Panels, draw(problem(c, name), variants, lines))
		}
		return grid, nil
	}
}

// split colours the variants by their place in labels, and sets the baselines apart unless there is nothing else.
func split(c Comparison, labels []string, measure func(catalogue.Result) float64) (variants []seedRuns, lines []plotting.Reference) {
	trained := slices.ContainsFunc(c.Results, func(r catalogue.Result) bool { return !isBaseline(r) })
	for i, label := range labels {
		switch runs := c.Finished(label); {
		case len(runs.Results) == 0:
		case trained && isBaseline(runs.Results[0]):
			lines = append(lines, plotting.Reference{At: stat.Mean(runs.Column(measure), nil), Label: label + " (baseline)"})
		default:
			variants = append(variants, seedRuns{runs, label, plotting.Palette(i)})
		}
	}
	return variants, lines
}

func isBaseline(r catalogue.Result) bool {
	return r.Steps == 0 && slices.Contains(spec.Baselines, r.Model)
}

// validationError is the last on a result's curve, or NaN.
func validationError(r catalogue.Result) float64 {
	if len(r.Validation) == 0 {
		return math.NaN()
	}
	return r.Validation[len(r.Validation)-1]
}
