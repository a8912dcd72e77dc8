package command

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
)

func init() { commands = append(commands, newInstallCommand) }

func newInstallCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Register the kernel in a Jupyter that you already have (JupyterHub, VS Code)",
		Example: "  oplab install\n  oplab install --prefix \"$CONDA_PREFIX\"",
		Args:    cobra.NoArgs,
	}
	prefix := cmd.Flags().String("prefix", "", "register it in this Python environment's `folder`, not for the user")
	options := a.setupOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		chosen := options()
		chosen.OwnJupyter = true
		in, err := setup.All(cmd.Context(), chosen)
		if err != nil {
			return err
		}
		var dataDir string
		if *prefix != "" {
			dataDir = filepath.Join(*prefix, "share", "jupyter")
		}
		file, err := in.Register(dataDir)
		if err != nil {
			return err
		}
		return a.report(cmd, map[string]string{"kernel": setup.KernelName, "file": file},
			fmt.Sprintf("Registered the kernel %q in %s\n", setup.KernelTitle, file))
	}
	return cmd
}
