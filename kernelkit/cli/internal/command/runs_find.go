package command

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/kernelkit/internal/ledger"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/views"
)

// filterFlags are those of `oplab runs` that choose and order its lines.
type filterFlags struct {
	ledger.Filter
	seed uint64
}

func (f *filterFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Model, "model", "", "only runs of this model, such as fno, or of your own type of that name")
	flags.StringVar(&f.Experiment, "experiment", "", "only runs of this experiment, where * stands for any text")
	flags.StringVar(&f.Label, "label", "", "only entries with this `text` in your label or in oplab's")
	flags.StringVar(&f.Preset, "preset", "", "only runs of this preset: smoke, quick, long or paper")
	flags.StringVar(&f.State, "state", "", "only entries that are finished, partial, damaged, newer or unreadable")
	flags.Uint64Var(&f.seed, "seed", 0, "only runs with this seed")
	flags.Float64Var(&f.MaxError, "max-error", 0, "only runs whose test error is at most this")
	flags.StringArrayVar(&f.Where, "where", nil, "only runs with a setting that meets a `condition`, such as 'Model.Width>=32' or optimizer=soap; repeat it for more")
	flags.StringVar(&f.Sort, "sort", "date", "date, for the oldest first, or error, for runs alone with the least test error first")
}

func (f filterFlags) filter(cmd *cobra.Command) (ledger.Filter, error) {
	if cmd.Flags().Changed("seed") {
		f.Where = append(f.Where, fmt.Sprint("Seed=", f.seed))
	}
	if cmd.Flags().Changed("max-error") && !(f.MaxError > 0) {
		return f.Filter, fmt.Errorf("--max-error is %g: it must be above 0", f.MaxError)
	}
	return f.Filter, nil
}

// inStore is a command's work in the default store, once it has as many arguments as its Use names.
func inStore(a *app, cmd *cobra.Command, work func(s store.Store, args []string) (result any, text string, err error)) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if wanted := strings.Fields(cmd.Use)[1:]; len(args) != len(wanted) {
			example, _, _ := strings.Cut(cmd.Example, "\n")
			return fmt.Errorf("runs %s takes %s, and was given %d: write it as in `%s`", cmd.Name(), strings.Join(wanted, " and "), len(args), strings.TrimSpace(example))
		}
		s, err := store.Default()
		if err != nil {
			return err
		}
		result, text, err := work(s, args)
		if err != nil {
			return err
		}
		return a.report(cmd, result, text)
	}
	return cmd
}

// tablesText has every row, however many. Titles and notes come from files, like cells.
func tablesText(tables []kernelkit.Table) string {
	var texts []string
	for _, table := range tables {
		var rows [][]string
		if table.Columns != nil {
			rows = append(rows, table.Columns)
		}
		for _, row := range table.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = display.OneLine(fmt.Sprint(cell))
			}
			rows = append(rows, cells)
		}
		texts = append(texts, strings.TrimSpace(display.OneLine(table.Title)+"\n"+alignColumns(rows)+display.OneLine(table.Note))+"\n")
	}
	return strings.Join(texts, "\n")
}

func newShow(a *app) *cobra.Command {
	return inStore(a, &cobra.Command{
		Use:     "show RUN",
		Short:   "Show a run's data, errors, warnings, provenance and every setting, finished or not",
		Example: "  oplab runs show d677",
	}, func(s store.Store, args []string) (any, string, error) {
		run, err := ledger.Show(s, args[0])
		return run, tablesText(views.StoredRun(run)), err
	})
}

func newDiff(a *app) *cobra.Command {
	return inStore(a, &cobra.Command{
		Use:     "diff A B",
		Short:   "Show whatever differs between two runs: settings, seed, data, results and provenance",
		Example: "  oplab runs diff d677 03fa",
	}, func(s store.Store, args []string) (any, string, error) {
		diff, err := ledger.Compare(s, args[0], args[1])
		return diff, tablesText(views.RunDiff(diff)), err
	})
}

func newLabel(a *app) *cobra.Command {
	return inStore(a, &cobra.Command{
		Use:     "label RUN TEXT",
		Short:   "Give a run, or any entry, a label of your own to find it by. Its id stays",
		Example: "  oplab runs label d677 'figure 3, wide'\n  oplab runs --label 'figure 3'\n  oplab runs label d677 ''    # removes it",
	}, func(s store.Store, args []string) (any, string, error) {
		before, err := s.Find(args[0])
		if err != nil {
			return nil, "", err
		}
		entry, err := s.Label(before.ID, args[1])
		if err != nil {
			return nil, "", err
		}
		text := fmt.Sprintf("Labelled %s %s %q", entry.Kind, entry.ID, entry.UserLabel)
		if entry.UserLabel == "" {
			text = fmt.Sprintf("Left %s %s with no label of yours", entry.Kind, entry.ID)
		}
		if before.UserLabel != "" && before.UserLabel != entry.UserLabel {
			text += fmt.Sprintf(", in place of %q", before.UserLabel)
		}
		return map[string]any{"id": entry.ID, "user_label": entry.UserLabel, "previous": before.UserLabel}, text + "\n", nil
	})
}
