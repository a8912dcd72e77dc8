package command

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/jupyter"
	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
)

func init() { commands = append(commands, newExportCommand) }

func newExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --out DIR [NOTEBOOK...]",
		Short: "Write the notebooks and the docs as a site that needs no network and no kernel",
		Long: "Writes notebooks, with the outputs that they were saved with, as HTML pages in DIR, beside an index\n" +
			"and the docs. With no NOTEBOOK it writes the whole course. It replaces only pages of an earlier export.",
		Example: "  oplab export --out handouts\n  oplab export --out week-1 course/start.ipynb course/thesis/1-memory.ipynb",
	}
	out := cmd.Flags().String("out", "", "the site's `folder`")
	options := a.setupOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, notebooks []string) error {
		if *out == "" {
			return errors.New("name the site's folder with --out")
		}
		for _, notebook := range notebooks {
			if err := jupyter.CheckNotebook(notebook); err != nil {
				return err
			}
		}
		in, err := setup.All(cmd.Context(), options())
		if err != nil {
			return err
		}
		pages, err := jupyter.Export(cmd.Context(), in, notebooks, *out, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		index, err := filepath.Abs(filepath.Join(*out, "index.html"))
		if err != nil {
			return err
		}
		return a.report(cmd, map[string]any{"index": index, "pages": pages}, fmt.Sprintf("Wrote %d pages. Open %s in a browser.\n", len(pages), index))
	}
	return cmd
}
