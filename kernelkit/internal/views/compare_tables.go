package views

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
)

var errNoResults = errors.New("the comparison has no results: make one with Compare, CompareVariants or Recorded")

// problem is an experiment's name, with the frequency that was solved if its results agree on one.
func problem(c Comparison, name string) string {
	if names := c.On(name).Distinct(func(r catalogue.Result) string { return catalogue.AtHertz(name, r.Hertz) }); len(names) == 1 {
		return names[0]
	}
	return name
}

// heading completes a title with the experiment, the preset and the record.
func heading(c Comparison, subject string) string {
	if names := c.Experiments(); len(names) == 1 && names[0] != "" {
		subject += " on " + problem(c, names[0])
	}
	sources := append(c.Distinct(func(r catalogue.Result) string { return string(r.Preset) }), c.Origin)
	if sources = slices.DeleteFunc(sources, func(s string) bool { return s == "" }); len(sources) > 0 {
		subject += " (" + strings.Join(sources, ", ") + ")"
	}
	return subject
}

// smallPrint lists the failed runs, and says where a record came from.
func smallPrint(c Comparison, notes ...string) string {
	for _, r := range c.Results {
		if r.Failure != "" {
			notes = append(notes, fmt.Sprintf("No result for %s: %s.", study.RunName(r), r.Failure))
		}
		for _, warning := range r.Warnings {
			notes = append(notes, fmt.Sprintf("For %s: %s", study.RunName(r), warning))
		}
	}
	if c.Origin != "" {
		devices := c.Where(func(r catalogue.Result) bool { return r.Failure == "" }).Distinct(func(r catalogue.Result) string { return r.Device })
		notes = append(notes, "Recorded on "+strings.Join(devices, "; ")+".")
		if c.Command != "" {
			notes = append(notes, "To regenerate: "+c.Command)
		}
	}
	return strings.Join(notes, " ")
}

func ComparisonTable(c Comparison) kernelkit.View {
	return func() (any, error) {
		if len(c.Results) == 0 {
			return nil, errNoResults
		}
		table := kernelkit.Table{Title: heading(c, "Relative L2 test error"), Digits: 2, Note: smallPrint(c),
			Columns: []string{"Experiment", "Variant", "Mean", "Spread", "Seeds", "Parameters", "Steps", "Seconds"},
			Best:    kernelkit.Best{Of: []string{"Mean"}, Within: "Experiment"}}
		for _, name := range c.Experiments() {
			for _, label := range c.On(name).Labels() {
				table.Add(append([]any{problem(c, name), label}, summary(c.On(name).Finished(label))...)...)
			}
		}
		if len(c.Experiments()) == 1 {
			table.Columns, table.Best.Within = table.Columns[1:], ""
			for i, row := range table.Rows {
				table.Rows[i] = row[1:]
			}
		}
		return table, nil
	}
}

// summary is the cells from Mean to Seconds for the seeds of one variant.
func summary(c Comparison) []any {
	if len(c.Results) == 0 {
		return []any{nil, nil, 0, nil, nil, nil}
	}
	each, spread := c.Column(study.TestError), any(nil)
	if len(each) > 1 {
		spread = stat.StdDev(each, nil)
	}
	seconds := stat.Mean(c.Column(func(r catalogue.Result) float64 { return r.Seconds }), nil)
	return []any{stat.Mean(each, nil), spread, len(each), c.Results[0].Parameters, c.Results[0].Steps, math.Round(10*seconds) / 10}
}

func ComparisonBesidePublished(c Comparison) kernelkit.View {
	return func() (any, error) {
		if len(c.Results) == 0 {
			return nil, errNoResults
		}
		var methods, notes []string
		published := map[[2]string]any{}
		for _, name := range c.Experiments() {
			posed := c.On(name).Distinct(func(r catalogue.Result) string { return cmp.Or(r.Poses, r.Experiment) })
			if len(posed) > 1 || posed[0] == "none" {
				notes = append(notes, fmt.Sprintf("The problem of %s is not one that errors were published for.", cmp.Or(name, "this experiment")))
				continue
			}
			for _, p := range catalogue.Named(posed[0], spec.Paper).Published {
				published[[2]string{name, p.Method}] = p.Error
				methods, notes = appendNew(methods, p.Method), appendNew(notes, "Published: "+p.Source+".")
			}
			if preset := c.On(name).Results[0].Preset; shrunk(posed[0], preset) {
				notes = appendNew(notes, fmt.Sprintf("The %s preset poses a smaller problem than the published one: compare the order of the errors, not their size.", preset))
			}
			if posed[0] == "diffusion" {
				notes = append(notes, "The diffusion data are our own: the thesis's cannot be recovered, so that row compares two different problems.")
			}
		}
		table := kernelkit.Table{Title: heading(c, "Mean relative L2 test error"), Digits: 2, Note: smallPrint(c, notes...), Columns: []string{"Experiment"}}
		for _, label := range c.Labels() {
			table.Columns = append(table.Columns, "measured: "+label)
		}
		if len(c.Labels()) > 1 {
			table.Best = kernelkit.Best{Of: slices.Clone(table.Columns[1:]), InRows: true}
			table.Note = strings.TrimSpace("The lowest measured error is in bold. " + table.Note)
		}
		for _, method := range methods {
			table.Columns = append(table.Columns, "published: "+method)
		}
		for _, name := range c.Experiments() {
			row := []any{problem(c, name)}
			for _, label := range c.Labels() {
				row = append(row, summary(c.On(name).Finished(label))[0])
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
func shrunk(name string, preset spec.Preset) bool {
	return len(catalogue.Named(name, spec.Paper).Published) > 0 && len(catalogue.Named(name, preset).Published) == 0
}

func appendNew[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
