package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators/dataset"
)

func init() { commands = append(commands, newPredict) }

func newPredict(a *app) *cobra.Command {
	var inputs, params, targets []string
	var out string
	predict := &cobra.Command{
		Use:   "predict RUN --inputs FILE {--out FILE | --targets FILE}",
		Short: "Apply a trained run to new inputs",
		Long: "Apply a trained run to new inputs. They have the layout of the files that it was trained on, " +
			"on any grid that its model allows. Predictions have the layout and the units of its targets.",
		Example: "  oplab predict d677 --inputs new.npy --out predicted.npy\n  oplab predict d677 --inputs fine.pt:x --targets fine.pt:y",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			write := cmd.Flags().Changed("out")
			if err := arrays.CheckOutput(out); write && err != nil {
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
			result, text := map[string]any{"run": run.ID, "samples": set.Len(), "grid": set.Grid()}, ""
			these := fmt.Sprintf("%d predictions on a grid of %s", set.Len(), arrays.FormatShape(set.Grid()))
			if len(targets) > 0 {
				mean, err := meanError(cmd.Context(), run, set, targets)
				if err != nil {
					return err
				}
				result["error"], text = mean, fmt.Sprintf("The mean relative L2 error of %s is %.3e\n", these, mean)
			}
			if write {
				predictions, err := run.Predict(cmd.Context(), set)
				if err != nil {
					return err
				}
				if err := run.Experiment.WritePredictions(out, predictions); err != nil {
					return err
				}
				result["out"], text = out, text+fmt.Sprintf("Wrote %s to %s\n", these, out)
			}
			return a.report(cmd, result, text)
		},
	}
	predict.Flags().StringArrayVar(&inputs, "inputs", nil, "input fields as FILE[:NAME], samples first; repeat it to join files")
	predict.Flags().StringArrayVar(&params, "params", nil, "each sample's scalars, such as α, if the run was trained with any")
	predict.Flags().StringArrayVar(&targets, "targets", nil, "the true outputs, to report the error against")
	predict.Flags().StringVar(&out, "out", "", "the .npy or .csv file to write")
	_ = predict.MarkFlagRequired("inputs") // it was just defined
	predict.MarkFlagsOneRequired("out", "targets")
	return predict
}

// meanError is the run's error on a set whose targets are in files, laid out as those that it was trained on.
func meanError(ctx context.Context, run *lab.Run, set dataset.Set, files []string) (float64, error) {
	reader := run.Experiment
	if own, ok := reader.Problem.(experiment.OwnProblem); ok {
		own.InputLayout = own.TargetLayout
		reader.Problem = own
	}
	fields, err := reader.ReadInputs(ctx, files, nil)
	if err != nil {
		return 0, fmt.Errorf("the targets in %w", err)
	}
	network, err := run.Network()
	if err != nil {
		return 0, err
	}
	set.Targets = fields.Inputs
	each, err := network.Errors(ctx, set)
	if err != nil {
		return 0, fmt.Errorf("comparing with %s: %w", strings.Join(files, ", "), err)
	}
	return stat.Mean(each, nil), nil
}
