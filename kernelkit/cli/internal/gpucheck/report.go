package gpucheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
)

// The states of a finding, and the verdicts on a whole report.
const (
	Passed     = "passed"
	Failed     = "failed"
	NotChecked = "not checked"
	Incomplete = "incomplete"
)

// Report is all that a check found.
type Report struct {
	// Verdict is Failed if any finding is, else Incomplete if any is NotChecked, else Passed.
	Verdict string `json:"verdict"`
	// GPU is false for a rehearsal on the CPU, which says nothing of any card.
	GPU     bool    `json:"gpu"`
	Started string  `json:"started"`
	Seconds float64 `json:"seconds"`
	// Machine has the device and the versions, by name.
	Machine  map[string]string `json:"machine"`
	Findings []Finding         `json:"findings"`
	Times    []bench.Result    `json:"times"`
}

// Finding is the outcome of one check.
type Finding struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Detail string `json:"detail"`
}

func verdictOn(findings []Finding) string {
	verdict := Passed
	for _, f := range findings {
		switch f.State {
		case Failed:
			return Failed
		case NotChecked:
			verdict = Incomplete
		}
	}
	return verdict
}

// Text lays the report out for a terminal.
func (r Report) Text() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, name := range slices.Sorted(maps.Keys(r.Machine)) {
		_, _ = fmt.Fprintf(table, "%s\t%s\n", name, r.Machine[name])
	}
	_, _ = fmt.Fprintln(table)
	for _, f := range r.Findings {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", f.State, f.Name, strings.ReplaceAll(f.Detail, "\n", "\n\t\t"))
	}
	_ = table.Flush()
	fmt.Fprintf(&text, "\n%sVerdict: %s, after %.0f s.", bench.Text(r.Times), r.Verdict, r.Seconds)
	if !r.GPU {
		text.WriteString(" No GPU was checked.")
	}
	return text.String() + "\n"
}
