package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/ledger"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/store"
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
	// RolloutErrors are those of trajectories, after each step.
	RolloutErrors []float64 `json:"rollout_errors,omitempty"`
	Parent        string    `json:"parent,omitempty"`
	KeptStep      int       `json:"kept_step"`
}

const devicesHelp = "split each batch over this `number` of GPUs, or of virtual devices on a CPU (default: OPLAB_DEVICES, or 1)"

func newTrain(a *app) *cobra.Command {
	var preset string
	var changes adjustments
	var files fileFlags
	var devices int
	train := &cobra.Command{
		Use:   "train {EXPERIMENT | --inputs FILE --targets FILE | --trajectories FILE}",
		Short: "Train on an experiment or on your own arrays, or resume",
		Long: "Train an experiment, or resume it. A finished run comes from the store at once.\n\n" +
			"Experiments: " + strings.Join(experiment.Names(), ", "),
		Example: "  oplab train smooth-1\n  oplab train smooth-3 --optimizer adam --preset long --seed 2 --json\n" +
			"  oplab train --inputs darcy.mat:coeff --targets darcy.mat:sol --model fno --width 32 --modes 8 --epochs 50\n" +
			"  oplab train --trajectories 'flow.h5:*/data[:, ::2]' --history 4 --horizon 2\n" +
			"  oplab train --inputs mesh.npz:f --targets mesh.npz:u --points mesh.npz:xy\n" +
			"  oplab train helmholtz-15 --from d677 --freeze lift --steps 300 --keep-best\n  oplab train smooth-2 --labelled 8 --loss l2+residual",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := chooseExperiment(cmd, args, files, experiment.Preset(preset))
			if len(args) == 0 && !files.given() && changes.from != "" {
				e, err = changes.parentsOwn(cmd, experiment.Preset(preset))
			}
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
			if s, err := store.Default(); err == nil && files.given() { // it keeps the names of the files that it was first trained on
				stored, _ := ledger.Show(s, run.ID)
				e.Name = cmp.Or(stored.Experiment, e.Name)
			}
			result := trained{Run: run.ID, Experiment: e.Name, Model: experiment.ModelName(e.Model), Preset: run.Experiment.Preset,
				TestError: run.TestError, Steps: run.Steps, Parameters: run.Parameters, Seconds: run.Seconds, Device: run.Device,
				ChannelErrors: run.ChannelErrors, Warnings: append([]string{}, run.Warnings...), RolloutErrors: run.RolloutErrors,
				Parent: e.Parent.Run, KeptStep: run.KeptStep}
			run.Warnings = nil // they are on stderr already
			return a.report(cmd, result, run.String()+"\n")
		},
	}
	changes.addFlags(train)
	flags := train.Flags()
	flags.StringVar(&preset, "preset", string(experiment.CurrentPreset()), "smoke, quick, long or paper; OPLAB_PRESET sets the default")
	flags.IntVar(&devices, "devices", 0, devicesHelp)
	files.declare(train)
	return train
}

func chooseExperiment(cmd *cobra.Command, args []string, files fileFlags, preset experiment.Preset) (experiment.Experiment, error) {
	switch {
	case files.given() == (len(args) == 1):
		return experiment.Experiment{}, fmt.Errorf("name either an experiment (%s) or your files, with --inputs and --targets or with --trajectories", strings.Join(experiment.Names(), ", "))
	case len(args) == 1:
		return experiment.Named(args[0], preset), nil
	}
	return files.experiment(cmd, preset)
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
