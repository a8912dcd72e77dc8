package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
)

func init() { commands = append(commands, newSetupCommand) }

func newSetupCommand(a *app) *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use:     "setup",
		Short:   "Install JupyterLab, the kernel and the XLA plugin in oplab's home",
		Long:    "Installs whatever is missing, as oplab lab does before it opens JupyterLab.\nAfterwards oplab needs no network.",
		Example: "  oplab setup\n  oplab setup --only plugin --plugin cuda",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&only, "only", "", "set up one `part` alone: plugin, which is all that oplab train needs")
	options := a.setupOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch only {
		case "":
			in, err := setup.All(cmd.Context(), options())
			if err != nil {
				return err
			}
			return a.report(cmd, in, "oplab is set up in "+in.Home+"\n")
		case "plugin":
			path, err := setup.Plugin(cmd.Context(), options())
			if err != nil {
				return err
			}
			return a.report(cmd, map[string]string{"plugin": path}, "The XLA plugin is "+path+"\n")
		default:
			return fmt.Errorf("--only takes plugin, not %q", only)
		}
	}
	return cmd
}

// setupOptions adds set-up's flag to cmd, and returns a function that reads it once it is parsed.
func (a *app) setupOptions(cmd *cobra.Command) func() setup.Options {
	plugin := cmd.Flags().String("plugin", "", "the XLA `plugin` from now on: auto, cpu, cuda, or a file")
	return func() setup.Options {
		return setup.Options{Source: a.source, Plugin: *plugin, Progress: cmd.ErrOrStderr()}
	}
}
