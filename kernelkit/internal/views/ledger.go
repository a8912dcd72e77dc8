package views

import (
	"fmt"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/ledger"
)

// StoredRuns has a row for each run.
func StoredRuns(found []ledger.Run) kernelkit.Table {
	table := kernelkit.Table{Columns: []string{"Run", "Experiment", "Model", "Preset", "Seed", "State", "Steps", "Test error", "Your label"}}
	for _, r := range found {
		var testError any
		if r.TestError != nil {
			testError = *r.TestError
		}
		table.Add(r.ID, r.Experiment, r.Model, string(r.Preset), fmt.Sprint(r.Seed), r.State, r.Steps, testError, r.UserLabel)
	}
	if len(found) == 0 {
		table.Note = "No stored run matches."
	}
	return table
}

// StoredRun is a table of a run's facts, and one of its settings.
func StoredRun(r ledger.Run) []kernelkit.Table {
	facts := kernelkit.Table{Title: fmt.Sprintf("Run %s: %s", r.ID, r.Label), Note: strings.Join(r.Notes, " ")}
	for _, fact := range r.Facts() {
		facts.Add(fact.Path, ledger.Text(fact.Value))
	}
	settings := kernelkit.Table{Columns: []string{"Setting", "Value"}}
	for _, leaf := range r.Settings {
		settings.Add(leaf.Path, ledger.Text(leaf.Value)+map[bool]string{true: " (default)"}[leaf.Default])
	}
	return []kernelkit.Table{facts, settings}
}

// RunDiff is a table of the settings in which two runs differ, and one of all else.
func RunDiff(d ledger.Diff) (tables []kernelkit.Table) {
	cell := func(value any) string {
		if value == nil {
			return "–"
		}
		return ledger.Text(value)
	}
	for i, differences := range [][]ledger.Difference{d.Settings, d.Others} {
		table := kernelkit.Table{Columns: []string{[]string{"Setting", "Also differs"}[i], d.A, d.B}}
		for _, row := range differences {
			table.Add(row.Name, cell(row.A), cell(row.B))
		}
		if i == 0 {
			table.Note = strings.Join(d.Notes, " ")
		}
		if i == 0 || len(differences) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}
