package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/lab"
)

func init() { commands = append(commands, newPredict) }

func newPredict(a *app) *cobra.Command {
	var inputs, params []string
	var out string
	predict := &cobra.Command{
		Use:   "predict RUN --inputs FILE --out FILE",
		Short: "Apply a trained run to new inputs",
		Long: "Apply a trained run to new inputs. They have the layout of the files that it was trained on, " +
			"on any grid that its model allows. Predictions have the layout and the units of its targets.",
		Example: "  oplab predict d677 --inputs new.npy --out predicted.npy",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := arrays.CheckOutput(out); err != nil {
				return err
			}
			run, err := lab.Open(args[0])
			if err != nil {
				return err
			}
			set, err := run.Experiment.ReadInputs(cmd.Context(), inputs, params)
			if err != nil {
				return err
			}
			predictions, err := run.Predict(cmd.Context(), set)
			if err != nil {
				return err
			}
			if err := run.Experiment.WritePredictions(out, predictions); err != nil {
				return err
			}
			return a.report(cmd, map[string]any{"run": run.ID, "out": out, "samples": set.Len(), "grid": set.Grid()},
				fmt.Sprintf("Wrote %d predictions on a grid of %s to %s\n", set.Len(), arrays.FormatShape(set.Grid()), out))
		},
	}
	predict.Flags().StringArrayVar(&inputs, "inputs", nil, "input fields as FILE[:NAME], samples first; repeat it to join files")
	predict.Flags().StringArrayVar(&params, "params", nil, "each sample's scalars, such as α, if the run was trained with any")
	predict.Flags().StringVar(&out, "out", "", "the .npy or .csv file to write")
	for _, name := range []string{"inputs", "out"} {
		_ = predict.MarkFlagRequired(name) // both were just defined
	}
	return predict
}
