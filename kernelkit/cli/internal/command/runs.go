package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/kernelkit/internal/ledger"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

func init() { commands = append(commands, newRuns) }

func newRuns(a *app) *cobra.Command {
	var verify bool
	var filter filterFlags
	runs := &cobra.Command{
		Use:   "runs",
		Short: "List, find, compare, label, remove, export and import stored runs, data sets and analyses",
		Example: "  oplab runs\n  oplab runs --model fno --where 'width>=32' --sort error\n  oplab runs --verify\n" +
			"  oplab runs show d677\n  oplab runs rm d677",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen, err := filter.filter(cmd)
			if err != nil {
				return err
			}
			return a.listStore(cmd, verify, chosen)
		},
	}
	filter.declare(runs)
	runs.Flags().BoolVar(&verify, "verify", false, "read every file to check its checksum, and fail if an entry is damaged")
	runs.AddCommand(&cobra.Command{
		Use:     "rm ID...",
		Short:   "Remove entries, each named by its id or the start of it",
		Example: "  oplab runs rm d677 03fa",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, prefixes []string) error {
			s, err := store.Default()
			if err != nil {
				return err
			}
			ids, err := s.Remove(prefixes...)
			if err != nil {
				return err
			}
			text, left := "Removed "+strings.Join(ids, ", ")+"\n", []string{}
			list, _ := s.List() // the removal stands, whatever this says
			for _, l := range list {
				if slices.ContainsFunc(ids, l.Entry.Analyses) {
					left = append(left, l.ID)
				}
			}
			if len(left) > 0 {
				text += "Its analyses stay, and serve again if it is retrained to the same weights. To remove them: oplab runs rm " + strings.Join(left, " ") + "\n"
			}
			return a.report(cmd, map[string]any{"removed": ids, "analyses_left": left}, text)
		},
	})
	runs.AddCommand(newExport(a), newImport(a))
	runs.AddCommand(newShow(a), newDiff(a), newLabel(a))
	return runs
}

// storedEntry is one line of `oplab runs`.
type storedEntry struct {
	ID    string     `json:"id"`
	Kind  store.Kind `json:"kind"`
	Label string     `json:"label"`
	State string     `json:"state"`
	Size  int64      `json:"size"`
	Date  time.Time  `json:"date,omitzero"`
	// Run is the stored run that an analysis is of.
	Run string `json:"run,omitempty"`
	runProgress
	Error string `json:"error,omitempty"`
	// UserLabel is from `oplab runs label`.
	UserLabel string `json:"user_label,omitempty"`
}

// runProgress is the part of a run's info that is listed.
type runProgress struct {
	Preset    any `json:"preset,omitempty"`
	Steps     any `json:"steps,omitempty"`
	TestError any `json:"test_error,omitempty"`
}

func (a *app) listStore(cmd *cobra.Command, verify bool, filter ledger.Filter) error {
	s, err := store.Default()
	if err != nil {
		return err
	}
	list, err := s.List()
	if err != nil {
		return err
	}
	// A state is known only after the check, so that goes before the filter.
	var faults []error
	for i := range list {
		if listed := &list[i]; verify && listed.Err == nil {
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			cmd.PrintErrf("Checking %s (%d of %d)\n", listed.ID, i+1, len(list))
			if err := listed.Entry.Verify(); !errors.Is(err, store.ErrChanged) {
				listed.Err = err
			}
		}
		faults = append(faults, list[i].Err)
	}
	stored := len(list)
	_, runOf := underTheirRuns(list)
	if list, err = filter.Apply(list); err != nil {
		return err
	}
	list, under := underTheirRuns(list)
	entries, rows := []storedEntry{}, [][]string{{"ID", "KIND", "LABEL", "STATE", "SIZE", "DATE", "PRESET", "STEPS", "TEST ERROR"}}
	if slices.ContainsFunc(list, func(l store.Listed) bool { return l.Entry != nil && l.Entry.UserLabel != "" }) {
		rows[0] = append(rows[0], "YOUR LABEL")
	}
	var total int64
	for _, listed := range list {
		e := describeStored(listed)
		e.Run = runOf[e.ID]
		entries, rows, total = append(entries, e), append(rows, e.row(under[e.ID])), total+e.Size
	}
	text := "Nothing is stored in " + s.Dir + "\n"
	if len(list) > 0 {
		text = fmt.Sprintf("%s%s in %s\n", alignColumns(rows), humanize.Bytes(uint64(total)), s.Dir)
	} else if stored > 0 {
		text = fmt.Sprintf("Nothing matches, of the %d stored in %s\n", stored, s.Dir)
	}
	if err := a.report(cmd, entries, text); err != nil {
		return err
	}
	fault := errors.Join(faults...)
	if fault != nil && !verify {
		cmd.PrintErrln(fault)
		return nil
	}
	return fault
}

// underTheirRuns moves each analysis to below its run, and gives that run's id for each.
func underTheirRuns(list []store.Listed) (ordered []store.Listed, runOf map[string]string) {
	runOf, below := map[string]string{}, map[string][]store.Listed{}
	for _, l := range list {
		if at := slices.IndexFunc(list, func(run store.Listed) bool { return run.Kind == store.Run && l.Entry.Analyses(run.ID) }); at >= 0 {
			run := list[at].ID
			runOf[l.ID], below[run] = run, append(below[run], l)
		}
	}
	for _, l := range list {
		if runOf[l.ID] == "" {
			ordered = append(append(ordered, l), below[l.ID]...)
		}
	}
	return ordered, runOf
}

// labelUnder shortens an analysis's label where its run has just been named.
func labelUnder(run, label string) string { return strings.TrimSuffix(label, " of run "+run) }

func describeStored(listed store.Listed) storedEntry {
	e := storedEntry{ID: listed.ID, Kind: listed.Kind, Size: listed.Size, State: listed.State()}
	if entry := listed.Entry; entry != nil {
		e.Label, e.UserLabel, e.Date = entry.Label, entry.UserLabel, entry.Updated
		if e.Kind == store.Run {
			_ = entry.DecodeInfo(&e.runProgress) // info of another form has nothing to list
		}
	}
	if listed.Err != nil {
		e.Error = listed.Err.Error()
	}
	return e
}

// row is the entry's line, which for an analysis may stand under that of a run.
func (e storedEntry) row(under string) []string {
	date := ""
	if !e.Date.IsZero() {
		date = e.Date.Local().Format("2006-01-02 15:04")
	}
	if under != "" {
		e.Label = "└ " + labelUnder(under, e.Label)
	}
	return []string{e.ID, string(e.Kind), e.Label, e.State, humanize.Bytes(uint64(e.Size)), date,
		optionalCell("%v", e.Preset), optionalCell("%.0f", e.Steps), optionalCell("%.2e", e.TestError), display.OneLine(e.UserLabel)}
}
