package command

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/lab"
)

func init() { commands = append(commands, newTrain) }

// trained is the result of `oplab train`.
type trained struct {
	Run           string            `json:"run"`
	Experiment    string            `json:"experiment"`
	Model         string            `json:"model"`
	Preset        experiment.Preset `json:"preset"`
	TestError     float64           `json:"test_error"`
	Steps         int               `json:"steps"`
	Parameters    int               `json:"parameters"`
	Seconds       float64           `json:"seconds"`
	Device        string            `json:"device"`
	ChannelErrors []float64         `json:"channel_errors"`
	Warnings      []string          `json:"warnings"`
}

const devicesHelp = "split each batch over this `number` of GPUs, or of virtual devices on a CPU (default: OPLAB_DEVICES, or 1)"

func newTrain(a *app) *cobra.Command {
	var preset string
	var changes adjustments
	var files experiment.Files
	var layouts []string
	var devices int
	train := &cobra.Command{
		Use:   "train {EXPERIMENT | --inputs FILE --targets FILE}",
		Short: "Train on an experiment or on your own arrays, or resume",
		Long: "Train an experiment, or resume it. A finished run comes from the store at once.\n\n" +
			"Experiments: " + strings.Join(experiment.Names(), ", "),
		Example: "  oplab train smooth-1\n  oplab train smooth-3 --optimizer adam --preset long --seed 2 --json\n" +
			"  oplab train --inputs darcy.mat:coeff --targets darcy.mat:sol --model fno --width 32 --modes 8 --epochs 50",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := chooseExperiment(cmd, args, files, layouts, experiment.Preset(preset))
			if err != nil {
				return err
			}
			if e, err = changes.apply(cmd, e); err != nil {
				return err
			}
			if err := a.needPlugin(cmd, true); err != nil {
				return err
			}
			ctx := cmd.Context()
			if devices != 0 {
				ctx = lab.OnDevices(ctx, devices)
			}
			run, err := lab.Train(ctx, e)
			if err != nil {
				return err
			}
			if run.ChannelErrors == nil { // a run of the first release
				run.ChannelErrors = channelErrorsOf(cmd.Context(), run)
			}
			result := trained{Run: run.ID, Experiment: e.Name, Model: experiment.ModelName(e.Model), Preset: run.Experiment.Preset,
				TestError: run.TestError, Steps: run.Steps, Parameters: run.Parameters, Seconds: run.Seconds, Device: run.Device,
				ChannelErrors: run.ChannelErrors, Warnings: append([]string{}, run.Warnings...)}
			run.Warnings = nil // they are on stderr already
			return a.report(cmd, result, run.String()+"\n")
		},
	}
	changes.addFlags(train)
	flags := train.Flags()
	flags.StringVar(&preset, "preset", string(experiment.CurrentPreset()), "smoke, quick, long or paper; OPLAB_PRESET sets the default")
	flags.IntVar(&devices, "devices", 0, devicesHelp)
	flags.StringArrayVar(&files.Inputs, "inputs", nil, "your input fields as FILE[:NAME], samples first; repeat it to join files")
	flags.StringArrayVar(&files.Targets, "targets", nil, "your target fields, in the same way")
	flags.StringArrayVar(&files.Params, "params", nil, "each sample's scalars, if any")
	flags.StringArrayVar(&files.TestInputs, "test-inputs", nil, "a test set of its own, on any grid (default: set aside from the inputs)")
	flags.StringArrayVar(&files.TestTargets, "test-targets", nil, "its targets")
	flags.StringArrayVar(&files.TestParams, "test-params", nil, "its scalars")
	flags.IntVar(&files.Validation, "validation", 0, "how many of your samples to set aside for validation (default: a tenth)")
	flags.IntVar(&files.Test, "test", 0, "how many to set aside for the test (default: a tenth)")
	flags.StringSliceVar(&layouts, "layout", nil, "the axes of inputs and of targets, such as ncxy,nxy (default: found from the shapes)")
	return train
}

func chooseExperiment(cmd *cobra.Command, args []string, files experiment.Files, layouts []string, preset experiment.Preset) (experiment.Experiment, error) {
	own := len(layouts) > 0 || !reflect.ValueOf(files).IsZero()
	switch {
	case own == (len(args) == 1):
		return experiment.Experiment{}, fmt.Errorf("name either an experiment (%s) or your files, with --inputs and --targets", strings.Join(experiment.Names(), ", "))
	case !own:
		return experiment.Named(args[0], preset), nil
	case len(layouts) > 2:
		return experiment.Experiment{}, fmt.Errorf("--layout has %d parts: give one for both arrays, or two", len(layouts))
	case len(layouts) > 0:
		files.InputLayout, files.TargetLayout = experiment.Layout(layouts[0]), experiment.Layout(layouts[len(layouts)-1])
	}
	e, err := experiment.FromFiles(cmd.Context(), files)
	if problem, ok := e.Problem.(experiment.OwnProblem); ok {
		cmd.PrintErrf("Read the inputs as %s and the targets as %s, on a grid of %s (n samples, x and y grid, c channels; --layout changes that).\n",
			problem.InputLayout, problem.TargetLayout, arrays.FormatShape(problem.Grid))
	}
	return e.WithPreset(preset), err
}

// channelErrorsOf measures them anew, and is empty if that cannot be done.
func channelErrorsOf(ctx context.Context, run *lab.Run) []float64 {
	test, err := run.Experiment.TestSet(ctx)
	if err == nil && test.Geometry().Outputs == 1 {
		return []float64{run.TestError}
	}
	network, fault := run.Network()
	if err != nil || fault != nil {
		return []float64{}
	}
	each, _ := runs.ChannelErrors(ctx, network, test)
	return append([]float64{}, each...)
}
