package command

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

func init() { commands = append(commands, newPredict) }

func newPredict(a *app) *cobra.Command {
	var inputs, params, targets []string
	var out string
	predict := &cobra.Command{
		Use:   "predict RUN --inputs FILE {--out FILE | --targets FILE}",
		Short: "Apply a trained run to new inputs",
		Long: "Apply a trained run to new inputs. They have the layout of the files that it was trained on, " +
			"on any grid that its model allows. Predictions have the layout and the units of its targets. " +
			"A lone sample may lack the axis of samples, or be one column of a table, and its prediction has the same form.",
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
			read, err := readFields(cmd.Context(), run, inputs, params, false)
			if err = cmp.Or(err, a.needPlugin(cmd, err == nil)); err != nil {
				return err
			}
			network, err := run.Network()
			if err != nil {
				return err
			}
			set := read.Set
			unfamiliar, err := network.Unfamiliar(set)
			if err != nil {
				return err
			}
			warnings := slices.DeleteFunc([]string{read.Doubt, unfamiliar}, func(text string) bool { return text == "" })
			for _, warning := range warnings {
				cmd.PrintErrln("Warning:", warning)
			}
			result, text := map[string]any{"run": run.ID, "samples": set.Len(), "grid": set.Grid(), "warnings": warnings}, ""
			these := fmt.Sprintf("%s on a grid of %s", english.Plural(set.Len(), "prediction", ""), arrays.FormatShape(set.Grid()))
			if len(targets) > 0 {
				mean, channels, err := meanErrors(cmd.Context(), run, network, set, targets)
				if err != nil {
					return err
				}
				result["error"], result["channel_errors"], text = mean, channels, fmt.Sprintf("The mean relative L2 error of %s is %.3e\n", these, mean)
				if len(channels) > 1 {
					text += fmt.Sprintf("Each channel's error: %s\n", strings.Trim(fmt.Sprintf("%.2e", channels), "[]"))
				}
			}
			if write {
				predictions, err := network.Predict(cmd.Context(), set)
				if err != nil {
					return err
				}
				if err := read.WritePredictions(run.Experiment.Problem, out, predictions); err != nil {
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

func readFields(ctx context.Context, run *lab.Run, files, params []string, asTargets bool) (datafiles.Reading, error) {
	return datafiles.ReadFields(ctx, run.Experiment.Problem, func() (dataset.Set, error) { return run.Experiment.TestSet(ctx) }, files, params, asTargets)
}

// meanErrors are those on a set whose targets are in files, laid out as those that the run was trained on.
func meanErrors(ctx context.Context, run *lab.Run, network *fit.Network, set dataset.Set, files []string) (mean float64, channels []float64, err error) {
	fields, err := readFields(ctx, run, files, nil, true)
	if err != nil {
		return 0, nil, fmt.Errorf("the targets in %w", err)
	}
	set.Targets = fields.Inputs
	each, err := network.Errors(ctx, set)
	if err != nil {
		return 0, nil, fmt.Errorf("comparing with %s: %w", strings.Join(files, ", "), err)
	}
	if mean = stat.Mean(each, nil); math.IsNaN(mean) || math.IsInf(mean, 0) {
		return 0, nil, fmt.Errorf("the error is %v, as the predictions are not finite: check the inputs' units", mean)
	}
	if set.Geometry().Outputs == 1 {
		return mean, []float64{mean}, nil
	}
	channels, err = runs.ChannelErrors(ctx, network, set)
	return mean, channels, err
}
