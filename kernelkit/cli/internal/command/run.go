package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/jupyter"
	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
)

func init() { commands = append(commands, newRunCommand) }

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run NOTEBOOK...",
		Short:   "Execute notebooks without a browser",
		Long:    "Executes notebooks, in place or into a folder, and fails if any cell or check fails.\nA notebook that fails is not changed in place.",
		Example: "  oplab run --preset smoke --out results notebooks/start.ipynb",
		Args:    cobra.MinimumNArgs(1),
	}
	preset := cmd.Flags().String("preset", "", "the `size` of every experiment: "+strings.Join(jupyter.Presets, ", ")+" (default OPLAB_PRESET, else quick)")
	out := cmd.Flags().String("out", "", "save the executed notebooks in this `folder`")
	options := a.setupOptions(cmd)
	cmd.RunE = func(cmd *cobra.Command, notebooks []string) error {
		if err := jupyter.CheckPreset(cmp.Or(*preset, os.Getenv("OPLAB_PRESET"))); err != nil {
			return err
		}
		jobs, err := jupyter.Plan(notebooks, *out)
		if err != nil {
			return err
		}
		in, err := setup.All(cmd.Context(), options())
		if err != nil {
			return err
		}
		var failures []error
		var text string
		for i := 0; i < len(jobs) && cmd.Context().Err() == nil; i++ {
			failures = append(failures, jobs[i].Run(cmd.Context(), in, *preset, cmd.ErrOrStderr()))
			text += fmt.Sprintf("Saved %s after %.0f s\n", jobs[i].Output, jobs[i].Seconds)
		}
		if err := cmp.Or(cmd.Context().Err(), errors.Join(failures...)); err != nil {
			return err
		}
		return a.report(cmd, jobs, text)
	}
	return cmd
}
