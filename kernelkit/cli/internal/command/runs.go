package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/store"
)

func init() { commands = append(commands, newRuns) }

func newRuns(a *app) *cobra.Command {
	var verify bool
	runs := &cobra.Command{
		Use:     "runs",
		Short:   "List, remove, export and import stored runs, data sets and analyses",
		Example: "  oplab runs\n  oplab runs --verify\n  oplab runs rm d677",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.listStore(cmd, verify) },
	}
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
}

// runProgress is the part of a run's info that is listed.
type runProgress struct {
	Preset    any `json:"preset,omitempty"`
	Steps     any `json:"steps,omitempty"`
	TestError any `json:"test_error,omitempty"`
}

func (a *app) listStore(cmd *cobra.Command, verify bool) error {
	s, err := store.Default()
	if err != nil {
		return err
	}
	list, err := s.List()
	if err != nil {
		return err
	}
	entries, rows := []storedEntry{}, [][]string{{"ID", "KIND", "LABEL", "STATE", "SIZE", "DATE", "PRESET", "STEPS", "TEST ERROR"}}
	var total int64
	var faults []error
	list, runOf := underTheirRuns(list)
	for i, listed := range list {
		if verify && listed.Err == nil {
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			cmd.PrintErrf("Checking %s (%d of %d)\n", listed.ID, i+1, len(list))
			if err := listed.Entry.Verify(); !errors.Is(err, store.ErrChanged) {
				listed.Err = err
			}
		}
		e := describeStored(listed)
		e.Run = runOf[e.ID]
		entries, rows, total, faults = append(entries, e), append(rows, e.row()), total+e.Size, append(faults, listed.Err)
	}
	text := "Nothing is stored in " + s.Dir + "\n"
	if len(list) > 0 {
		text = fmt.Sprintf("%s%s in %s\n", alignColumns(rows), humanize.Bytes(uint64(total)), s.Dir)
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
	e := storedEntry{ID: listed.ID, Kind: listed.Kind, Size: listed.Size}
	if entry := listed.Entry; entry != nil {
		e.Label, e.State, e.Date = entry.Label, string(entry.State), entry.Updated
		if e.Kind == store.Run {
			_ = entry.DecodeInfo(&e.runProgress) // info of another form has nothing to list
		}
	}
	switch {
	case listed.Err == nil:
	case errors.Is(listed.Err, store.ErrDamaged):
		e.State, e.Error = "damaged", listed.Err.Error()
	case errors.Is(listed.Err, store.ErrNewer):
		e.State, e.Error = "newer", listed.Err.Error()
	default:
		e.State, e.Error = "unreadable", listed.Err.Error()
	}
	return e
}

func (e storedEntry) row() []string {
	date := ""
	if !e.Date.IsZero() {
		date = e.Date.Local().Format("2006-01-02 15:04")
	}
	if e.Run != "" {
		e.Label = "└ " + labelUnder(e.Run, e.Label)
	}
	return []string{e.ID, string(e.Kind), e.Label, e.State, humanize.Bytes(uint64(e.Size)), date,
		optionalCell("%v", e.Preset), optionalCell("%.0f", e.Steps), optionalCell("%.2e", e.TestError)}
}
