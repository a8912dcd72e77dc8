package command

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/store"
)

func newExport(a *app) *cobra.Command {
	var python pythonExport
	export := &cobra.Command{
		Use:   "export ID DIR",
		Short: "Copy a finished entry, and a run's analyses, to a new folder of safetensors and JSON",
		Long: "Copy a finished entry, and a run's analyses, to a new folder of safetensors and JSON.\n\n" +
			"With --python the folder also gets the compiled forward pass, and a predict.py that needs only JAX and NumPy. " +
			"It takes any number of samples, on the grid or the number of points that the run was trained or tested on. " +
			"To add another, name files that have it, as you would for oplab predict.",
		Example: "  oplab runs export d677 my-run\n  oplab runs export d677 my-model --python && python my-model/predict.py new.npy predicted.npy\n" +
			"  oplab runs export d677 my-fine-model --python --inputs fine.npy",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := store.Default()
			if err != nil {
				return err
			}
			entry, err := s.Find(args[0])
			if err != nil {
				return err
			}
			analyses, leftOut, err := python.export(a, cmd, s, entry, args[1])
			if err != nil {
				return err
			}
			for _, l := range leftOut {
				cmd.PrintErrf("Leaving out analysis %s (%s), which is %s\n", l.ID, l.Entry.Label, describeStored(l).State)
			}
			ids, text := []string{}, fmt.Sprintf("Exported %s %s to %s\n", entry.Kind, entry.ID, args[1])
			for _, analysis := range analyses {
				ids = append(ids, analysis.ID)
				text += fmt.Sprintf("  with analysis %s: %s\n", analysis.ID, labelUnder(entry.ID, analysis.Label))
			}
			result := map[string]any{"id": entry.ID, "out": args[1], "analyses": ids}
			if script := filepath.Join(args[1], "predict.py"); python.wanted {
				result["script"], text = script, text+fmt.Sprintf("Where JAX is installed, predict with: python %s IN.npy OUT.npy\n", script)
			}
			return a.report(cmd, result, text)
		},
	}
	python.addFlags(export)
	return export
}

func newImport(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "import DIR...",
		Short:   "Add exported entries, with their analyses, to this machine's store",
		Example: "  oplab runs import my-run",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			s, err := store.Default()
			if err != nil {
				return err
			}
			var results []map[string]any
			var text strings.Builder
			for _, dir := range dirs {
				all, err := s.ImportAll(cmd.Context(), dir)
				for _, entry := range all {
					results = append(results, map[string]any{"id": entry.ID, "kind": entry.Kind, "added": entry.Added})
					fmt.Fprintln(&text, map[bool]string{true: "Imported", false: "Already had"}[entry.Added], entry.Kind, entry.ID)
				}
				if err != nil {
					cmd.PrintErr(text.String())
					return err
				}
			}
			return a.report(cmd, results, text.String())
		},
	}
}
