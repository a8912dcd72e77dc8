package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

func init() { commands = append(commands, newConvert) }

func newConvert(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "convert FILE[:NAME] OUT",
		Short: "Write one array of a data file as .npy or .csv",
		Long: `Write one array of a data file as .npy or .csv, by OUT's extension, keeping its
shape and every digit. NAME is needed if the file holds several arrays, which
"oplab inspect" lists. For a CSV file, NAME picks columns, in any letter case.

A * in NAME stacks the arrays that match along a new first axis, with 2 before 10.
A slice as in NumPy, such as [:100, ::2, 0], may follow FILE or NAME. Quote both
in a shell.`,
		Example: "  oplab convert darcy.mat:coeff coeff.npy\n  oplab convert measured.csv:t,f forcing.csv\n  oplab convert 'runs.h5:*/data[:100, -1]' last.npy",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			in, out := args[0], args[1]
			if err := arrays.CheckOutput(out); err != nil {
				return err
			}
			array, err := arrays.Read(cmd.Context(), in, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if err := arrays.Write(out, array); err != nil {
				return err
			}
			return a.report(cmd, map[string]any{"out": out, "shape": append([]int{}, array.Shape...), "dtype": array.DType()},
				fmt.Sprintf("Wrote %s: %s, %s\n", out, arrays.FormatShape(array.Shape), array.DType()))
		},
	}
}
