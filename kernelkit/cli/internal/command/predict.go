package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

func init() { commands = append(commands, newPredict) }

func newPredict(a *app) *cobra.Command {
	var request datafiles.Request
	var out, mask string
	var steps int
	predict := &cobra.Command{
		Use:   "predict RUN --inputs FILE {--out FILE | --targets FILE}",
		Short: "Apply a trained run to new inputs",
		Long: "Apply a trained run to new inputs. They have the layout of the files that it was trained on, " +
			"on any grid or points that its model allows. Predictions have the layout and the units of its targets. " +
			"A lone sample may lack the axis of samples, or be one column of a table, and its prediction has the same form.\n\n" +
			"A run on trajectories starts from the first states of the inputs, as many as its history, and gives those that follow. " +
			"With a history of 1, the inputs may lack the axis of time.",
		Example: "  oplab predict d677 --inputs new.npy --out predicted.npy\n  oplab predict d677 --inputs fine.pt:x --targets fine.pt:y\n" +
			"  oplab predict 51c0 --inputs 'flow.npy[:, :4]' --rollout 50 --out future.npy\n" +
			"  oplab predict 9e2b --inputs f.npy --points xy.npy --target-points probes.npy --out u.npy",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := arrays.CheckOutput(out); cmd.Flags().Changed("out") && err != nil {
				return err
			}
			if cmd.Flags().Changed("rollout") && steps < 1 {
				return fmt.Errorf("--rollout is %d: it must be 1 or more", steps)
			}
			if request.Missing, err = datafiles.ParseMask(mask); err != nil {
				return err
			}
			s, err := store.Default()
			if err != nil {
				return err
			}
			run, err := runs.Lab{Store: s, Reporter: runs.Silent{}}.Open(args[0])
			if err != nil {
				return err
			}
			e := run.Experiment
			request.History = e.History
			read, err := datafiles.ReadRequest(cmd.Context(), e.Problem, func() (dataset.Set, error) { return datastore.TestSample(cmd.Context(), s, e) }, request)
			if err = cmp.Or(err, a.needPlugin(cmd, err == nil)); err != nil {
				return err
			}
			p := prediction{Reading: read, steps: steps, warn: func(text string) { cmd.PrintErrln("Warning:", text) }}
			if err := p.run(cmd.Context(), run, out); err != nil {
				return err
			}
			result, text := p.report(run.ID, out)
			return a.report(cmd, result, text)
		},
	}
	flags := predict.Flags()
	flags.StringArrayVar(&request.Inputs, "inputs", nil, "input fields as FILE[:NAME], with any NumPy slice after it; repeat it to join files")
	flags.StringArrayVar(&request.Params, "params", nil, "each sample's scalars, such as α, if the run was trained with any")
	flags.StringArrayVar(&request.Targets, "targets", nil, "the true outputs, or the states that follow the first, to report the error against")
	flags.StringArrayVar(&request.Points, "points", nil, pointsHelp+" (default: those that the training samples share)")
	flags.StringArrayVar(&request.TargetPoints, "target-points", nil, targetPointsHelp+"; a grid spans [0, 1] along each axis")
	flags.StringVar(&mask, "mask", "", maskHelp+" (default: the run's)")
	flags.IntVar(&steps, "rollout", 0, "for a run on trajectories: the `number` of states to predict (default: as many as the targets, or 1)")
	flags.StringVar(&out, "out", "", "the .npy or .csv file to write")
	predict.MarkFlagsOneRequired("inputs", "params")
	predict.MarkFlagsOneRequired("out", "targets")
	return predict
}

func (p prediction) report(id, out string) (result map[string]any, text string) {
	grid := p.shape[len(p.shape)-1-len(p.grid) : len(p.shape)-1]
	result = map[string]any{"run": id, "samples": p.Len(), "grid": grid, "warnings": append([]string{}, p.warnings...)}
	these := english.Plural(p.Len(), "prediction", "")
	if p.steps > 0 {
		result["steps"], these = p.steps, fmt.Sprintf("%s of %s", english.Plural(p.Len(), "rollout", ""), english.Plural(p.steps, "step", ""))
	}
	these += " " + place(grid, p.dimensions)
	if p.scored() {
		mean, channels := p.errors.Mean(), p.errors.Channels()
		result["error"], result["channel_errors"], text = mean, channels, fmt.Sprintf("The mean relative L2 error of %s is %.3e\n", these, mean)
		if len(channels) > 1 {
			text += fmt.Sprintf("Each channel's error: %s\n", strings.Trim(fmt.Sprintf("%.2e", channels), "[]"))
		}
	}
	if drift := p.drift.Drift(); len(drift.Errors) == p.steps && len(drift.Persistence) == p.steps && p.steps > 0 {
		result["rollout_errors"], result["persistence_errors"] = drift.Errors, drift.Persistence
		text += fmt.Sprintf("At the last step it is %.3e, and that of persistence %.3e\n", drift.Errors[p.steps-1], drift.Persistence[p.steps-1])
	}
	if out != "" {
		result["out"], text = out, text+fmt.Sprintf("Wrote %s to %s\n", these, out)
	}
	return result, text
}
