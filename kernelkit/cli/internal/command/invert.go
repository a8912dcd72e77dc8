package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/optim"
)

func init() { commands = append(commands, newInvert) }

var inverseOptimizers = map[string]optim.Optimizer{"lbfgs": optim.LBFGS{}, "adam": optim.Adam{}, "adamw": optim.AdamW{}, "lion": optim.Lion{}, "soap": optim.SOAP{}}

// inversion is the flags of invert.
type inversion struct {
	datafiles.Request
	how                   study.Inversion
	start, out, optimizer string
}

func newInvert(a *app) *cobra.Command {
	var v inversion
	invert := &cobra.Command{
		Use:   "invert RUN --observed FILE --start FILE --out FILE",
		Short: "Find the inputs or params that explain observations",
		Long: "Find the inputs, or the params, that explain observations, by gradients through a trained run. " +
			"Files have the layouts that predict takes, and NaN marks what was not observed. Each sample is solved on its own.\n\n" +
			"With --inputs given as known, the params are sought. With --params given as known, or for a run with none, the inputs are. " +
			"The answer has the layout and the units of --start, and is kept in the store.",
		Example: "  oplab invert d677 --observed field.npy --start uniform.npy --out speed.npy\n" +
			"  oplab invert 9e2b --observed trace.npy --inputs current.npy --start guess.npy --low 0.1,0 --high 1,2 --out params.csv",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := v.check(cmd); err != nil {
				return err
			}
			s, err := store.Default()
			if err != nil {
				return err
			}
			run, err := runs.Lab{Store: s, Reporter: warner{cmd: cmd}}.Open(args[0])
			if err != nil {
				return err
			}
			if err := v.placeStart(run); err != nil {
				return err
			}
			ctx, e := cmd.Context(), run.Experiment
			read, err := datafiles.ReadObservations(ctx, e.Problem, func() (dataset.Set, error) { return datastore.TestSample(ctx, s, e) }, v.Request, v.how.Params)
			if err != nil {
				return fmt.Errorf("reading --start as the %s, and --observed as the targets: %w", v.sought(), err)
			}
			if err := a.needPlugin(cmd, true); err != nil {
				return err
			}
			found, err := views.Invert(ctx, run, read.Set, v.how)
			if err == nil {
				err = read.Write(v.out, found.Found)
			}
			if err != nil {
				return err
			}
			if read.Doubt != "" {
				found.Warnings = append(found.Warnings, read.Doubt)
				cmd.PrintErrln("Warning:", read.Doubt)
			}
			result, text := v.report(run.ID, found)
			return a.report(cmd, result, text)
		},
	}
	flags := invert.Flags()
	flags.StringArrayVar(&v.Targets, "observed", nil, "the observed outputs as FILE[:NAME], with NaN for what was not observed; repeat it to join files")
	flags.StringVar(&v.start, "start", "", "the first guess of what is sought, for every sample")
	flags.StringVar(&v.out, "out", "", "the .npy or .csv file to write")
	flags.StringArrayVar(&v.Inputs, "inputs", nil, "the known inputs, to seek the params")
	flags.StringArrayVar(&v.Params, "params", nil, "the known params, to seek the inputs")
	flags.StringArrayVar(&v.Points, "points", nil, pointsHelp+" (default: those that the training samples share)")
	flags.StringArrayVar(&v.TargetPoints, "target-points", nil, "where the observations lie, if not at the run's own nodes; a grid spans [0, 1] along each axis")
	flags.Float64SliceVar(&v.how.Low, "low", nil, "the lower bound: one `number`, or one for each channel or param; -inf for none (default: the least in training)")
	flags.Float64SliceVar(&v.how.High, "high", nil, "the upper bound, in the same `form`; inf for none (default: the most in training)")
	flags.Float64Var(&v.how.Smoothness, "smoothness", 0, fmt.Sprintf("the `weight` of the penalty on the slopes of inputs on a grid; 0 for none (default %g)", study.DefaultSmoothness))
	flags.Float64Var(&v.how.Length, "length", 0, "the size of the inputs' features, as a `share` of the side: the penalty then weighs curvature too, and the distance from the training mean")
	flags.StringVar(&v.optimizer, "optimizer", "lbfgs", english.OxfordWordSeries(slices.Sorted(maps.Keys(inverseOptimizers)), "or"))
	flags.Float64Var(&v.how.Rate, "rate", 0, "the first step `size` of an optimizer other than lbfgs, in standard deviations (default 0.1)")
	flags.IntVar(&v.how.Steps, "steps", 200, "the most steps for each sample")
	for _, name := range []string{"observed", "start", "out"} {
		_ = invert.MarkFlagRequired(name)
	}
	return invert
}

func (v *inversion) check(cmd *cobra.Command) error {
	v.how.Optimizer, v.how.Rough = inverseOptimizers[v.optimizer], cmd.Flags().Changed("smoothness") && v.how.Smoothness == 0
	switch {
	case v.how.Optimizer == nil:
		return setting.Unknown("optimizer", v.optimizer, slices.Sorted(maps.Keys(inverseOptimizers)))
	case v.how.Steps < 1:
		return fmt.Errorf("--steps is %d: it must be 1 or more", v.how.Steps)
	case cmd.Flags().Changed("rate") && !(v.how.Rate > 0):
		return fmt.Errorf("--rate is %g: it must be above 0", v.how.Rate)
	case len(v.Inputs) > 0 && len(v.Params) > 0:
		return errors.New("with both --inputs and --params nothing is left to find: leave out the one that --start is a guess of")
	}
	return arrays.CheckOutput(v.out)
}

// placeStart makes the first guess the inputs or the params, whichever are not known.
func (v *inversion) placeStart(run *runs.Run) error {
	weights, err := run.Weights()
	if err != nil {
		return err
	}
	own, isOwn := run.Experiment.Problem.(datafiles.OwnProblem)
	_, hasParams := weights["statistics/param/mean"]
	switch bare := isOwn && own.Grid == nil; {
	case cmp.Or(run.Experiment.History, own.Form.Times) > 0:
		return errors.New("a run on trajectories cannot be inverted: train on pairs, with the first state as the input and what is observed as the target")
	case bare && len(v.Inputs)+len(v.Params) > 0:
		return errors.New("the run takes params alone, and --start is their first guess: leave out --inputs and --params")
	case !hasParams && len(v.Inputs)+len(v.Params) > 0:
		return errors.New("the run takes no params, so --start is the first guess of its inputs: leave out --inputs and --params")
	case bare || len(v.Inputs) > 0:
		v.how.Params, v.Params = true, []string{v.start}
	case hasParams && len(v.Params) == 0:
		return errors.New("the run takes inputs and params: give the --inputs to seek the params, or the --params to seek the inputs")
	default:
		v.Inputs = []string{v.start}
	}
	return nil
}

func (v *inversion) sought() string {
	return map[bool]string{true: "params", false: "inputs"}[v.how.Params]
}

func (v *inversion) report(run string, found study.Inverse) (result map[string]any, text string) {
	result = map[string]any{"run": run, "analysis": found.ID, "sought": v.sought(), "samples": found.Found.Len(),
		"misfits": found.Misfits, "warnings": append([]string{}, found.Warnings...), "out": v.out}
	if v.how.Params {
		if result["params"] = found.Found.Rows(); found.Found.Len() == 1 {
			text = fmt.Sprintf("The params are %.5g\n", found.Found.Values)
		}
	}
	return result, text + fmt.Sprintf("The relative L2 misfit on what was observed is %.3e in the mean, and at most %.3e\nWrote the %s of %s to %s\n",
		stat.Mean(found.Misfits, nil), slices.Max(found.Misfits), v.sought(), english.Plural(found.Found.Len(), "sample", ""), v.out)
}

// warner says things on a command's own standard error.
type warner struct {
	views.Reporter
	cmd *cobra.Command
}

func (w warner) Say(format string, arguments ...any) { w.cmd.PrintErrf(format+"\n", arguments...) }
