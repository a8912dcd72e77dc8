package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
)

func init() { commands = append(commands, newEnsemble) }

// ensembleFlags say which runs `oplab ensemble` trains.
type ensembleFlags struct {
	preset         string
	changes        adjustments
	files          fileFlags
	seeds, devices int
	names          []string
}

func newEnsemble(a *app) *cobra.Command {
	var training ensembleFlags
	var outputs ensembleOutputs
	var level float64
	ensemble := &cobra.Command{
		Use:   "ensemble {EXPERIMENT | --inputs FILE --targets FILE | --trajectories FILE | RUN RUN...}",
		Short: "Give predictions error bars, from several seeds and the validation set",
		Long: "Train or find several seeds of an experiment, or take runs on the same data by their ids. Calibrate intervals about " +
			"their mean on the validation set, and print how often those hold on the test set.\n\n" +
			"The intervals hold their share of values on average, for inputs like the validation set's: not in every sample, nor at every node. " +
			"For trajectories they are those of one step.\n\nExperiments: " + strings.Join(experiment.Names(), ", "),
		Example: "  oplab ensemble smooth-1 --seeds 3 --figure coverage.png\n  oplab ensemble --inputs f.npy --targets u.npy --validation 100 --level 0.95\n" +
			"  oplab ensemble d677 03fa 9e2b --new-inputs new.npy --out mean.npy --lower low.npy --upper high.npy",
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := store.Default()
			if err = cmp.Or(err, outputs.check()); err != nil {
				return err
			}
			l := runs.Lab{Store: s, Reporter: views.Reporter{}}
			first, gather, err := training.members(cmd, l, args, level)
			if err != nil {
				return err
			}
			if err := outputs.read(cmd, s, first); err != nil {
				return err
			}
			if err := a.needPlugin(cmd, true); err != nil {
				return err
			}
			e, err := gather(cmd.Context())
			if err != nil {
				return err
			}
			var ids []string
			for _, run := range e.Members() {
				ids = append(ids, run.ID)
			}
			for _, doubt := range e.Doubts() {
				cmd.PrintErrln("Warning:", doubt)
			}
			result := map[string]any{"runs": ids, "level": level, "channels": e.CoverageAt(level), "test_error": e.TestError}
			wrote, err := outputs.write(cmd, e, result)
			if err != nil {
				return err
			}
			result["warnings"] = append(e.Doubts(), outputs.warnings...)
			return a.report(cmd, result, fmt.Sprintf("%s\nRuns: %s\n%s", views.CoverageTable(e), strings.Join(ids, " "), wrote))
		},
	}
	training.declare(ensemble)
	outputs.declare(ensemble)
	ensemble.Flags().Float64Var(&level, "level", 0.9, "the share of values that an interval should hold")
	return ensemble
}

func (f *ensembleFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.changes.addFlags(cmd)
	f.files.declare(cmd)
	flags.StringVar(&f.preset, "preset", string(experiment.CurrentPreset()), "smoke, quick, long or paper; OPLAB_PRESET sets the default")
	flags.IntVar(&f.seeds, "seeds", 5, "the `number` of members, whose seeds count up from --seed")
	flags.IntVar(&f.devices, "devices", 0, devicesHelp)
	flags.VisitAll(func(flag *pflag.Flag) { f.names = append(f.names, flag.Name) })
}

// members gives the first member's experiment, and the long work that makes the ensemble.
func (f ensembleFlags) members(cmd *cobra.Command, l runs.Lab, args []string, level float64) (first spec.Experiment, gather func(context.Context) (study.Ensemble, error), err error) {
	isName := func(arg string) bool { return strings.Trim(arg, "0123456789abcdef") != "" }
	if len(args) == 0 || len(args) == 1 && isName(args[0]) {
		e, err := chooseExperiment(cmd, args, f.files, experiment.Preset(f.preset))
		if err == nil {
			e, err = f.changes.apply(cmd, e)
		}
		first = catalogue.Adopt(spec.Experiment(e))
		return first, func(ctx context.Context) (study.Ensemble, error) {
			if f.devices != 0 {
				ctx = runs.OnDevices(ctx, f.devices)
			}
			return study.TrainEnsemble(ctx, l, first, f.seeds, level)
		}, err
	}
	if at := slices.IndexFunc(args, isName); at >= 0 {
		return first, nil, fmt.Errorf("%q is not the id of a run: give one experiment, with --seeds for the number of members, or else the ids of runs", args[at])
	}
	if at := slices.IndexFunc(f.names, cmd.Flags().Changed); at >= 0 {
		return first, nil, fmt.Errorf("--%s says how to train members, and runs that are named by their ids are trained already: leave it out. New inputs go in --new-inputs", f.names[at])
	}
	members := make([]*runs.Run, len(args))
	for i, id := range args {
		if members[i], err = l.Open(id); err != nil {
			return first, nil, err
		}
	}
	return members[0].Experiment, func(ctx context.Context) (study.Ensemble, error) { return study.NewEnsemble(ctx, members, level) }, nil
}
