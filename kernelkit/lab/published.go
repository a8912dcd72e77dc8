package lab

import (
	"fmt"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators/blocks"
)

// BesidePublished tabulates the runs' test errors beside the published ones for
// their experiment, and its solver's own error. Each experiment gets a table.
func BesidePublished(runs ...*Run) kernelkit.View {
	return func() (any, error) {
		if len(runs) == 0 {
			return nil, fmt.Errorf("BesidePublished needs one or more runs")
		}
		var names []string
		groups := map[string][]*Run{}
		for _, run := range runs {
			name := run.Experiment.Name
			if groups[name] == nil {
				names = append(names, name)
			}
			groups[name] = append(groups[name], run)
		}
		if len(names) == 1 {
			return publishedTable(runs)
		}
		tables := make([]kernelkit.Table, len(names))
		for i, name := range names {
			var err error
			if tables[i], err = publishedTable(groups[name]); err != nil {
				return nil, err
			}
		}
		return tables, nil
	}
}

// publishedTable is the table for runs of one experiment.
func publishedTable(runs []*Run) (kernelkit.Table, error) {
	e := runs[0].Experiment
	table := kernelkit.Table{Title: "Mean relative L2 error on " + problemName(e), Digits: 2,
		Columns: []string{"Source", "Method", "Steps", "Batch", "Test error"}}
	for _, run := range runs {
		method, batch := experiment.ModelName(run.Experiment.Model), any(nil)
		if recipe := run.Experiment.Recipe; run.Steps > 0 {
			method, batch = method+", "+recipeName(recipe), blocks.Defaults(recipe[0]).Batch
		}
		table.Add(fmt.Sprintf("measured (%s)", run.Experiment.Preset), method, run.Steps, batch, run.TestError)
	}
	for _, p := range e.Published {
		table.Add("published: "+p.Source, p.Method, p.Steps, p.Batch, p.Error)
	}
	if solved, ok := e.Problem.(experiment.Solved); ok {
		own, err := solved.SolverError(kernelkit.Context())
		if err != nil {
			return table, err
		}
		table.Note = fmt.Sprintf("The solver that made the targets has an error of %.1e.", own)
	}
	return table, nil
}
