package command

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/kernelkit/internal/views"
	"github.com/oplab/oplab/operators/blocks"
)

// adjustments are the flags of `oplab train` that change an experiment's model and recipe.
type adjustments struct {
	startFlags
	loss                               string
	labelled, patience                 int
	model, optimizer                   string
	seed                               uint64
	steps, epochs, batch, width, modes int
	history, horizon                   int
	rate                               float64
	halfOpen                           bool
}

func (a *adjustments) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.model, "model", "", "one of "+strings.Join(experiment.Models(), ", ")+" (default: the experiment's own)")
	flags.IntVar(&a.width, "width", 0, "the width of a model that has one; sweep's also sets every stage of sfno-eps2 (default: the preset's)")
	flags.IntVar(&a.modes, "modes", 0, "the frequencies 0 … modes−1 that a Fourier model keeps along each axis (default: the preset's)")
	flags.BoolVar(&a.halfOpen, "half-open", false, "tell a Fourier model that n nodes lie at j/n, not j/(n−1); this matters on other grids")
	flags.StringVar(&a.optimizer, "optimizer", "", "one of "+strings.Join(experiment.Optimizers(), ", ")+" (default: the experiment's own)")
	flags.Float64Var(&a.rate, "rate", 0, "the peak learning rate of the recipe's first phase; sweep's sets every phase (default: the optimizer's)")
	flags.IntVar(&a.batch, "batch", 0, "the samples in a step of the recipe's first phase (default: the preset's)")
	flags.IntVar(&a.steps, "steps", 0, "the number of training steps (default: the preset's)")
	flags.IntVar(&a.epochs, "epochs", 0, "the steps as passes over the training samples, in such batches")
	flags.IntVar(&a.history, "history", 1, "for trajectories: the number of states from which the next is predicted")
	flags.IntVar(&a.horizon, "horizon", 1, "for trajectories: the number of steps that the loss is unrolled through")
	flags.StringVar(&a.loss, "loss", "", lossHelp+" (default: the experiment's own)")
	flags.IntVar(&a.labelled, "labelled", 0, labelledHelp)
	flags.IntVar(&a.patience, "patience", 0, patienceHelp)
	a.declare(cmd)
	flags.Uint64Var(&a.seed, "seed", 0, "the seed of the first weights, the batches and dropout")
	cmd.MarkFlagsMutuallyExclusive("steps", "epochs")
}

// apply makes the changes whose flags were given.
func (a adjustments) apply(cmd *cobra.Command, e experiment.Experiment) (_ experiment.Experiment, err error) {
	given := cmd.Flags().Changed
	for flag, value := range map[string]float64{"width": float64(a.width), "modes": float64(a.modes), "rate": a.rate, "batch": float64(a.batch), "epochs": float64(a.epochs),
		"history": float64(a.history), "horizon": float64(a.horizon), "labelled": float64(a.labelled), "patience": float64(a.patience)} {
		if given(flag) && !(value > 0 && value <= math.MaxInt32) {
			return e, fmt.Errorf("--%s is %g: it must be above 0, and at most %d", flag, value, math.MaxInt32)
		}
	}
	if e, err = a.startFlags.apply(cmd, e.WithSeed(a.seed)); err != nil {
		return e, err
	}
	if a.model != "" && a.from == "" {
		e = e.WithModel(a.model)
	}
	if a.optimizer != "" {
		e = e.WithOptimizer(a.optimizer)
	}
	if given("steps") {
		e = e.WithSteps(a.steps)
	}
	if given("history") || given("horizon") {
		if own, _ := e.Problem.(experiment.OwnProblem); own.Form.Times == 0 && e.Check() == nil {
			return e, errors.New("--history and --horizon are for --trajectories, and these data are pairs")
		} else if own.Form.Times > 0 && a.history > own.Form.Times-a.horizon {
			return e, fmt.Errorf("a trajectory has %d states, too few for a --history of %d and a --horizon of %d: their sum can be at most %[1]d", own.Form.Times, a.history, a.horizon)
		}
	}
	for _, flag := range []string{"history", "horizon", "loss", "labelled", "patience"} {
		if given(flag) {
			e = e.With(flag, cmd.Flags().Lookup(flag).Value.String())
		}
	}
	if err := e.Check(); err != nil {
		return e, err
	}
	if len(e.Recipe) == 0 && (given("rate") || given("batch") || given("epochs")) {
		return e, fmt.Errorf("the model %s takes no steps: leave out --rate, --batch and --epochs", experiment.ModelName(e.Model))
	}
	for _, setting := range []struct {
		flag, path string
		value      any
	}{
		{"width", "Model.Width", a.width}, {"modes", "Model.Modes", a.modes}, {"half-open", "Model.HalfOpen", a.halfOpen},
		{"rate", "Recipe.0.Rate", a.rate}, {"batch", "Recipe.0.Batch", a.batch},
	} {
		if !given(setting.flag) {
			continue
		}
		if e = e.With(setting.path, setting.value); e.Check() != nil {
			return e, fmt.Errorf("--%s: the model %s has no single setting %s: choose another --model, or use `oplab sweep --set`",
				setting.flag, experiment.ModelName(e.Model), strings.TrimPrefix(setting.path, "Model."))
		}
	}
	if given("epochs") {
		s, err := store.Default()
		if err != nil {
			return e, err
		}
		data, err := runs.Lab{Store: s, Reporter: views.Reporter{}}.Sources(cmd.Context(), spec.Experiment(e))
		if err != nil {
			return e, err
		}
		pairs := runs.Pairs(data.Train, e.Recipe[0])
		batch := min(blocks.Defaults(e.Recipe[0]).Batch, pairs)
		e = e.WithSteps((a.epochs*pairs + batch - 1) / batch)
	}
	return e, nil
}
