package command

import (
	"github.com/spf13/cobra"
)

// solveCommands holds a constructor from the file of each equation.
var solveCommands []func(*app) *cobra.Command

func init() { commands = append(commands, newSolveCommand) }

func newSolveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "solve EQUATION",
		Short: "Solve an equation on your own data",
		Example: "  oplab solve fractional --alpha 0.5 --mu -1 --u0 1 --forcing f.csv --out u.csv\n" +
			"  oplab solve helmholtz --speed c.npy --spacing 20 --frequency 15 --source 610,10 --out p.npy",
		// Without Args and RunE, a misspelt equation would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	for _, newCommand := range solveCommands {
		cmd.AddCommand(newCommand(a))
	}
	return cmd
}
