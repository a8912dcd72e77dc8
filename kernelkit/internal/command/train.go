package command

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
)

func init() { commands = append(commands, newTrain) }

// trained is the result of `oplab train`.
type trained struct {
	Run        string            `json:"run"`
	Experiment string            `json:"experiment"`
	Model      string            `json:"model"`
	Preset     experiment.Preset `json:"preset"`
	TestError  float64           `json:"test_error"`
	Steps      int               `json:"steps"`
	Parameters int               `json:"parameters"`
	Seconds    float64           `json:"seconds"`
	Device     string            `json:"device"`
}

func newTrain(a *app) *cobra.Command {
	var model, optimizer, preset string
	var seed uint64
	var steps int
	train := &cobra.Command{
		Use:   "train EXPERIMENT",
		Short: "Train an experiment, or resume it",
		Long: "Train an experiment, or resume it. A finished run comes from the store at once.\n\n" +
			"Experiments: " + strings.Join(experiment.Names(), ", "),
		Example: "  oplab train smooth-1\n  oplab train smooth-3 --optimizer adam --preset long --seed 2 --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			e := experiment.Named(args[0], experiment.Preset(preset)).WithSeed(seed)
			if model != "" {
				e = e.WithModel(model)
			}
			if optimizer != "" {
				e = e.WithOptimizer(optimizer)
			}
			if cmd.Flags().Changed("steps") {
				e = e.WithSteps(steps)
			}
			run, err := lab.Train(cmd.Context(), e)
			if err != nil {
				return err
			}
			return a.report(cmd, trained{Run: run.ID, Experiment: e.Name, Model: experiment.ModelName(e.Model), Preset: run.Experiment.Preset,
				TestError: run.TestError, Steps: run.Steps, Parameters: run.Parameters, Seconds: run.Seconds, Device: run.Device}, run.String()+"\n")
		},
	}
	flags := train.Flags()
	flags.StringVar(&model, "model", "", "one of "+strings.Join(experiment.Models(), ", ")+" (default: the experiment's own)")
	flags.StringVar(&optimizer, "optimizer", "", "one of "+strings.Join(experiment.Optimizers(), ", ")+" (default: the experiment's own)")
	flags.StringVar(&preset, "preset", string(experiment.CurrentPreset()), "smoke, quick, long or paper; OPLAB_PRESET sets the default")
	flags.Uint64Var(&seed, "seed", 0, "the seed of the first weights, the batches and dropout")
	flags.IntVar(&steps, "steps", 0, "the number of training steps (default: the preset's)")
	return train
}
