package views

import (
	"fmt"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/blocks"
)

func BesidePublished(runs ...*Run) kernelkit.View {
	return func() (any, error) {
		if len(runs) == 0 {
			return nil, fmt.Errorf("BesidePublished needs one or more runs")
		}
		var names []string
		groups := map[string][]*Run{}
		for _, run := range runs {
			name := fmt.Sprint(run.Experiment.Name, run.Experiment.Published)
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
	table := kernelkit.Table{Title: "Mean relative L2 error on " + catalogue.ProblemName(e), Digits: 2,
		Columns: []string{"Source", "Method", "Steps", "Batch", "Test error"}}
	for _, run := range runs {
		method, batch := spec.ModelName(run.Experiment.Model), any(nil)
		if recipe := run.Experiment.Recipe; run.Info.Steps > 0 {
			method, batch = method+", "+recipeName(recipe), blocks.Defaults(recipe[0]).Batch
		}
		table.Add(fmt.Sprintf("measured (%s)", run.Experiment.Preset), method, run.Info.Steps, batch, run.TestError)
	}
	for _, p := range e.Published {
		table.Add("published: "+p.Source, p.Method, p.Steps, p.Batch, p.Error)
	}
	if solved, ok := e.Problem.(spec.Solved); ok {
		own, err := solved.SolverError(kernelkit.Context())
		if err != nil {
			return table, err
		}
		table.Note = fmt.Sprintf("The solver that made the targets has an error of %.1e.", own)
	}
	return table, nil
}
