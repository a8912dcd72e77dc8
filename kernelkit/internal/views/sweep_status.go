package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
)

// SweepTable has a row for each run and landscape, and for the shards of a data set that are in one state.
func SweepTable(s sweep.Status) kernelkit.Table { return statusTable(s, len(s.Tasks)) }

// statusTable keeps, if it must choose, the rows of most interest.
func statusTable(s sweep.Status, most int) kernelkit.Table {
	rows := statusRows(s)
	table := kernelkit.Table{Title: statusSummary(s), Columns: []string{"Stage", "Task", "State", "Detail"}}
	if len(rows) > most {
		slices.SortStableFunc(rows, func(a, b sweep.TaskStatus) int {
			return slices.Index(sweep.States, a.State) - slices.Index(sweep.States, b.State)
		})
		rows, table.Note = rows[:most], fmt.Sprintf("And %d more rows. ", len(rows)-most)
	}
	for _, row := range rows {
		table.Add(string(row.Stage), row.Label, strings.TrimSpace(string(row.State)+" "+row.Job), row.Detail)
	}
	if at := slices.IndexFunc(rows, func(row sweep.TaskStatus) bool { return row.State == sweep.Failed && row.Log != "" }); at >= 0 {
		table.Note += "The first failure's log is " + rows[at].Log
	}
	table.Note = strings.TrimSpace(table.Note)
	return table
}

func statusRows(s sweep.Status) (rows []sweep.TaskStatus) {
	var counts []int
	shards := map[string]int{}
	for _, task := range s.Tasks {
		at := -1
		if task.Stage == sweep.Data {
			shards[task.Label]++
			at = slices.IndexFunc(rows, func(row sweep.TaskStatus) bool { return row.Label == task.Label && row.State == task.State })
		}
		if at < 0 {
			at, rows, counts = len(rows), append(rows, task), append(counts, 0)
		}
		counts[at]++
	}
	for i, row := range rows {
		if row.Stage == sweep.Data && shards[row.Label] > 1 {
			rows[i].Label += fmt.Sprintf(", %d of %d shards", counts[i], shards[row.Label])
			rows[i].Job, _, _ = strings.Cut(row.Job, "_")
		}
	}
	return rows
}

func statusSummary(s sweep.Status) string {
	text := fmt.Sprintf("Sweep: %d of %d tasks done", s.Count(sweep.Done), len(s.Tasks))
	for _, state := range sweep.States[:len(sweep.States)-1] {
		if count := s.Count(state); count > 0 {
			text += fmt.Sprintf(", %d %s", count, state)
		}
	}
	return text
}
