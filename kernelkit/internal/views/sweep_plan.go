package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/jobs"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
)

// SweepReport is the scripts, and then the table of costs.
func SweepReport(p jobs.Plan) kernelkit.View {
	return func() (any, error) { return planItems(p), nil }
}

// SweepText is SweepReport as text.
func SweepText(p jobs.Plan) string {
	var texts []string
	for _, item := range planItems(p) {
		texts = append(texts, strings.TrimSpace(fmt.Sprint(item)))
	}
	return strings.Join(texts, "\n\n")
}

func planItems(p jobs.Plan) (items []any) {
	if len(p.Costs) == 0 {
		return []any{"The sweep has nothing to start."}
	}
	for _, script := range p.Scripts {
		items = append(items, script.String())
	}
	table := kernelkit.Table{Title: "Estimated cost of what is missing", Columns: []string{"Stage", "Task", "Jobs", "Each does", "Seconds for one", "A job takes", "All take"}}
	totals := map[sweep.Stage]float64{}
	var unknown []string
	for _, c := range p.Costs {
		units := fmt.Sprint(c.Units, map[sweep.Stage]string{sweep.Data: " draws", sweep.Run: " steps", sweep.Landscape: " points"}[c.Stage])
		if c.Unknown != "" || c.Units == 0 {
			table.Add(string(c.Stage), c.Label, c.Jobs, nil, nil, nil, nil)
			if c.Unknown != "" && !slices.Contains(unknown, c.Unknown) {
				unknown = append(unknown, c.Unknown)
			}
			continue
		}
		totals[c.Stage] += float64(c.Jobs) * c.Seconds
		table.Add(string(c.Stage), c.Label, c.Jobs, units, c.Seconds/float64(c.Units), runs.Roughly(c.Seconds), runs.Roughly(float64(c.Jobs)*c.Seconds))
	}
	var sums []string
	for _, stage := range sweep.Stages {
		if where := map[bool]string{true: "one core", false: p.Device}[stage == sweep.Data]; totals[stage] > 0 {
			sums = append(sums, fmt.Sprintf("%s stage %s on %s", stage, runs.Roughly(totals[stage]), where))
		}
	}
	if len(sums) > 0 {
		table.Note = "One job at a time: " + strings.Join(sums, "; ") + ". "
	}
	table.Note += "Compiling, validating, testing and fits in closed form are not counted, and a half-done run counts in full."
	if len(unknown) > 0 {
		table.Note += "\nNot estimated: " + strings.Join(unknown, "; ") + "."
	}
	return append(items, table)
}
