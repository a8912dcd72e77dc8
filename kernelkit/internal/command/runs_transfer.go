package command

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/store"
)

func newExport(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "export ID DIR",
		Short:   "Copy a finished entry to a new folder of safetensors and JSON",
		Example: "  oplab runs export d677 my-run",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := store.Default()
			if err != nil {
				return err
			}
			entry, err := s.Find(args[0])
			if err != nil {
				return err
			}
			if err := entry.Export(args[1]); err != nil {
				return err
			}
			return a.report(cmd, map[string]string{"id": entry.ID, "out": args[1]}, fmt.Sprintf("Exported %s %s to %s\n", entry.Kind, entry.ID, args[1]))
		},
	}
}

func newImport(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "import DIR...",
		Short:   "Add exported entries to this machine's store",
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
				entry, added, err := s.Import(cmd.Context(), dir)
				if err != nil {
					return err
				}
				results = append(results, map[string]any{"id": entry.ID, "added": added})
				fmt.Fprintln(&text, map[bool]string{true: "Imported", false: "Already had"}[added], entry.Kind, entry.ID)
			}
			return a.report(cmd, results, text.String())
		},
	}
}
