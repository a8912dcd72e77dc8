package lab

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/plotting"
)

// Report is Table, Violins and Curves.
func (c Comparison) Report() kernelkit.View {
	return func() (any, error) { return []any{c.Table(), c.Violins(), c.Curves()}, nil }
}

// Violins shows each variant's test errors over the seeds. The baselines are
// dashed lines. One so far above that it would squeeze the violins is named under the axis instead.
func (c Comparison) Violins() kernelkit.View {
	return c.panels("Test error over seeds", func(title string, variants []seedRuns, lines []plotting.Reference) plotting.Figure {
		figure := plotting.Violins{Title: title, X: plotting.Axis{Label: "relative L2 test error", Log: true}}
		var all []float64
		for _, v := range variants {
			figure.Groups = append(figure.Groups, plotting.Group{Label: v.label, Values: v.column(testError), Color: v.color})
			all = append(all, v.column(testError)...)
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

// Curves shows each variant's validation error in training: the geometric mean
// over the seeds, in a band from the least to the greatest. Variants whose step
// counts differ, as at equal cost, are drawn against the share of their steps.
func (c Comparison) Curves() kernelkit.View {
	return c.panels("Validation error", func(title string, variants []seedRuns, lines []plotting.Reference) plotting.Figure {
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

// panels draws a panel for each experiment that has a finished run.
func (c Comparison) panels(subject string, draw func(title string, variants []seedRuns, baselines []plotting.Reference) plotting.Figure) kernelkit.View {
	return func() (any, error) {
		done := c.where(func(r experiment.Result) bool { return r.Failure == "" })
		names := done.experiments()
		switch len(names) {
		case 0:
			return nil, errNoResults
		case 1:
			variants, lines := done.split(c.labels())
			return draw(done.heading(subject), variants, lines), nil
		}
		grid := plotting.Grid{Title: done.heading(subject)}
		for _, name := range names {
			variants, lines := done.On(name).split(c.labels())
			grid.Panels = append(grid.Panels, draw(c.problem(name), variants, lines))
		}
		return grid, nil
	}
}

// split colours the variants by their place in labels, and sets the baselines apart unless there is nothing else.
func (c Comparison) split(labels []string) (variants []seedRuns, lines []plotting.Reference) {
	trained := slices.ContainsFunc(c.Results, func(r experiment.Result) bool { return !slices.Contains(baselines, r.Model) })
	for i, label := range labels {
		switch runs := c.finished(label); {
		case len(runs.Results) == 0:
		case trained && slices.Contains(baselines, runs.Results[0].Model):
			lines = append(lines, plotting.Reference{At: runs.Mean(label), Label: label + " (baseline)"})
		default:
			variants = append(variants, seedRuns{runs, label, plotting.Palette(i)})
		}
	}
	return variants, lines
}
