package command

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/jupyter"
	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
)

func init() { commands = append(commands, newLabCommand) }

func newLabCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lab [DIR] [-- JUPYTER FLAGS]",
		Short: "Set up whatever is missing, and open the notebooks in JupyterLab",
		Long: "Sets up whatever is missing, and opens JupyterLab on DIR. In a checkout DIR defaults to\n" +
			"its notebooks. Elsewhere it defaults to oplab-notebooks, and the notebooks are first\n" +
			"copied there, overwriting nothing.",
		Example: "  oplab lab\n  oplab lab ~/course -- --no-browser --port 9000",
	}
	options := a.setupOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var flags []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, flags = args[:dash], args[dash:]
		}
		if len(args) > 1 {
			return fmt.Errorf("lab opens one folder, not %q: put Jupyter's flags after --", args)
		}
		in, err := setup.All(cmd.Context(), options())
		if err != nil {
			return err
		}
		dir, err := a.notebookFolder(in, cmp.Or(args...))
		if err != nil {
			return err
		}
		if err := jupyter.Trust(cmd.Context(), in, a.source, dir); err != nil {
			return err
		}
		if err := a.report(cmd, map[string]string{"folder": dir}, "Opening JupyterLab on "+dir+". Ctrl-C stops it.\n"); err != nil {
			return err
		}
		return jupyter.Lab(cmd.Context(), in, dir, flags, cmd.ErrOrStderr())
	}
	return cmd
}

// notebookFolder readies the folder that lab opens, and returns its absolute path.
func (a *app) notebookFolder(in *setup.Installation, named string) (string, error) {
	if in.Checkout && named == "" {
		return filepath.Join(in.Source, "notebooks"), nil
	}
	dir, err := filepath.Abs(cmp.Or(named, "oplab-notebooks"))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil || in.Checkout {
		return dir, err
	}
	return dir, jupyter.CopyNotebooks(a.source, dir)
}
