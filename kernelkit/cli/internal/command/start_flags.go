package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/lab"
)

var lossHelp = "a sum of " + strings.Join(spec.Losses(), ", ") + ", with weights and settings, as in l2+0.1*residual or 'l2+helmholtz{Frequency=3}'"

const (
	labelledHelp = "hide the targets of all but this `number` of training samples; a residual still uses the rest"
	patienceHelp = "stop after this `number` of the curve's 40 points without a lower validation error, and keep the best weights"
)

// startFlags say which weights a run begins and ends with, in train and in sweep.
type startFlags struct {
	from     string
	frozen   []string
	keepBest bool
}

func (f *startFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "start from this `run`'s model, weights and scaling; with no experiment or files, on its data and recipe too")
	flags.StringSliceVar(&f.frozen, "freeze", nil, "with --from, keep these `layers` as they are, such as lift,'block/[01]'")
	flags.BoolVar(&f.keepBest, "keep-best", false, "end with the weights of the lowest validation error")
}

// parentsOwn is the experiment of the run that --from names, with a preset only if one was given.
func (f startFlags) parentsOwn(cmd *cobra.Command, preset experiment.Preset) (experiment.Experiment, error) {
	run, err := lab.Open(f.from)
	if err != nil {
		return experiment.Experiment{}, err
	}
	e := run.Experiment.With("Frozen", []string(nil))
	if cmd.Flags().Changed("preset") {
		e = e.WithPreset(preset)
	}
	return e, e.Check()
}

func (f startFlags) apply(cmd *cobra.Command, e experiment.Experiment) (experiment.Experiment, error) {
	given := cmd.Flags().Changed
	switch {
	case f.keepBest:
		e = e.With("KeepBest", true)
	case given("keep-best"):
		e = e.With("KeepBest", false).With("Patience", 0)
	}
	switch {
	case !given("from") && given("freeze"):
		return e, errors.New("--freeze needs --from, or the layers would keep their random start")
	case !given("from"):
		return e, nil
	}
	run, err := lab.Open(f.from)
	if err != nil {
		return e, err
	}
	if e = e.From(run).With("Frozen", f.frozen); e.Check() != nil {
		return e, e.Check()
	}
	// Flags that repeat the parent's model do no harm.
	for flag, path := range map[string]string{"model": "", "width": "Model.Width", "modes": "Model.Modes", "half-open": "Model.HalfOpen", "history": "History"} {
		if !given(flag) {
			continue
		}
		value := cmd.Flags().Lookup(flag).Value.String()
		if path == "" && value != experiment.ModelName(e.Model) || path != "" && !sameRun(e, e.With(path, value)) {
			return e, fmt.Errorf("--from brings its run's model, which --%s would change: leave that out", flag)
		}
	}
	return e, nil
}

func sameRun(a, b experiment.Experiment) bool {
	first, fault := setting.Canonical(spec.Experiment(a))
	second, err := setting.Canonical(spec.Experiment(b))
	return cmp.Or(fault, err, b.Check()) == nil && bytes.Equal(first, second)
}
