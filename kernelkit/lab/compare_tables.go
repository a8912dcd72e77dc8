package lab

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
)

var errNoResults = errors.New("the comparison has no results: make one with Compare, CompareVariants or Recorded")

// distinct lists a field's values in the order of their first appearance.
func (c Comparison) distinct(field func(experiment.Result) string) (values []string) {
	for _, r := range c.Results {
		if !slices.Contains(values, field(r)) {
			values = append(values, field(r))
		}
	}
	return values
}

func (c Comparison) experiments() []string {
	return c.distinct(func(r experiment.Result) string { return r.Experiment })
}

func (c Comparison) labels() []string {
	return c.distinct(func(r experiment.Result) string { return r.Label })
}

func (c Comparison) where(keep func(experiment.Result) bool) Comparison {
	c.Results = slices.DeleteFunc(slices.Clone(c.Results), func(r experiment.Result) bool { return !keep(r) })
	return c
}

// On is the part of the comparison that concerns the named experiments.
func (c Comparison) On(experiments ...string) Comparison {
	return c.where(func(r experiment.Result) bool { return slices.Contains(experiments, r.Experiment) })
}

// finished are the results under a label that did not fail.
func (c Comparison) finished(label string) Comparison {
	return c.where(func(r experiment.Result) bool { return r.Label == label && r.Failure == "" })
}

func (c Comparison) column(field func(experiment.Result) float64) (values []float64) {
	for _, r := range c.Results {
		values = append(values, field(r))
	}
	return values
}

func testError(r experiment.Result) float64 { return r.TestError }

// Errors is the test error of each finished run under a label.
func (c Comparison) Errors(label string) []float64 { return c.finished(label).column(testError) }

// Mean is the mean test error of the finished runs under a label, and NaN when there are none.
func (c Comparison) Mean(label string) float64 {
	if each := c.Errors(label); len(each) > 0 {
		return stat.Mean(each, nil)
	}
	return math.NaN()
}

// problem is an experiment's name, with the frequency that was solved if its results agree on one.
func (c Comparison) problem(name string) string {
	if names := c.On(name).distinct(func(r experiment.Result) string { return atHertz(name, r.Hertz) }); len(names) == 1 {
		return names[0]
	}
	return name
}

// heading completes a title with the experiment, the preset and the record.
func (c Comparison) heading(subject string) string {
	if names := c.experiments(); len(names) == 1 && names[0] != "" {
		subject += " on " + c.problem(names[0])
	}
	sources := append(c.distinct(func(r experiment.Result) string { return string(r.Preset) }), c.origin)
	if sources = slices.DeleteFunc(sources, func(s string) bool { return s == "" }); len(sources) > 0 {
		subject += " (" + strings.Join(sources, ", ") + ")"
	}
	return subject
}

// smallPrint lists the failed runs, and says where a record came from.
func (c Comparison) smallPrint(notes ...string) string {
	for _, r := range c.Results {
		if r.Failure != "" {
			notes = append(notes, fmt.Sprintf("No result for %s: %s.", runName(r), r.Failure))
		}
		if r.Warning != "" {
			notes = append(notes, fmt.Sprintf("For %s: %s", runName(r), r.Warning))
		}
	}
	if c.origin != "" {
		devices := c.where(func(r experiment.Result) bool { return r.Failure == "" }).distinct(func(r experiment.Result) string { return r.Device })
		notes = append(notes, "Recorded on "+strings.Join(devices, "; ")+".")
		if c.Command != "" {
			notes = append(notes, "To regenerate: "+c.Command)
		}
	}
	return strings.Join(notes, " ")
}

// Table has a row for each variant: the mean of its test error over the seeds,
// their sample standard deviation, and what a run cost.
func (c Comparison) Table() kernelkit.View {
	return func() (any, error) {
		if len(c.Results) == 0 {
			return nil, errNoResults
		}
		table := kernelkit.Table{Title: c.heading("Relative L2 test error"), Digits: 2, Note: c.smallPrint(),
			Columns: []string{"Experiment", "Variant", "Mean", "Spread", "Seeds", "Parameters", "Steps", "Seconds"}}
		for _, name := range c.experiments() {
			for _, label := range c.On(name).labels() {
				table.Add(append([]any{c.problem(name), label}, c.On(name).finished(label).summary()...)...)
			}
		}
		if len(c.experiments()) == 1 {
			table.Columns = table.Columns[1:]
			for i, row := range table.Rows {
				table.Rows[i] = row[1:]
			}
		}
		return table, nil
	}
}

// summary is the cells from Mean to Seconds for the seeds of one variant.
func (c Comparison) summary() []any {
	if len(c.Results) == 0 {
		return []any{nil, nil, 0, nil, nil, nil}
	}
	each, spread := c.column(testError), any(nil)
	if len(each) > 1 {
		spread = stat.StdDev(each, nil)
	}
	seconds := stat.Mean(c.column(func(r experiment.Result) float64 { return r.Seconds }), nil)
	return []any{stat.Mean(each, nil), spread, len(each), c.Results[0].Parameters, c.Results[0].Steps, math.Round(10*seconds) / 10}
}

// BesidePublished has a row for each experiment: the mean test error of each
// variant, then the errors that were published for it.
func (c Comparison) BesidePublished() kernelkit.View {
	return func() (any, error) {
		if len(c.Results) == 0 {
			return nil, errNoResults
		}
		var methods, notes []string
		published := map[[2]string]any{}
		for _, name := range c.experiments() {
			for _, p := range experiment.Named(name, experiment.Paper).Published {
				published[[2]string{name, p.Method}] = p.Error
				methods, notes = appendNew(methods, p.Method), appendNew(notes, "Published: "+p.Source+".")
			}
			if preset := c.On(name).Results[0].Preset; shrunk(name, preset) {
				notes = appendNew(notes, fmt.Sprintf("The %s preset poses a smaller problem than the published one: compare the order of the errors, not their size.", preset))
			}
			if name == "diffusion" {
				notes = append(notes, "The diffusion data are our own: the thesis's cannot be recovered, so that row compares two different problems.")
			}
		}
		table := kernelkit.Table{Title: c.heading("Mean relative L2 test error"), Digits: 2, Note: c.smallPrint(notes...), Columns: []string{"Experiment"}}
		for _, label := range c.labels() {
			table.Columns = append(table.Columns, "measured: "+label)
		}
		for _, method := range methods {
			table.Columns = append(table.Columns, "published: "+method)
		}
		for _, name := range c.experiments() {
			row := []any{c.problem(name)}
			for _, label := range c.labels() {
				row = append(row, c.On(name).finished(label).summary()[0])
			}
			for _, method := range methods {
				row = append(row, published[[2]string{name, method}])
			}
			table.Add(row...)
		}
		return table, nil
	}
}

// shrunk reports whether an experiment has published errors that do not apply at a preset.
func shrunk(name string, preset experiment.Preset) bool {
	return len(experiment.Named(name, experiment.Paper).Published) > 0 && len(experiment.Named(name, preset).Published) == 0
}

func appendNew[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
