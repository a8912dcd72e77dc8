package command

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/datafiles"
)

// fileFlags name a user's data, in train and in sweep.
type fileFlags struct {
	experiment.Files
	layouts []string
}

const (
	pointsHelp       = "the inputs' coordinates, [points, d] or [samples, points, d], if they lie on no grid"
	targetPointsHelp = "the targets' coordinates, if they differ from the inputs'"
	maskHelp         = "nan: NaN marks a missing value, which enters no input, loss, statistic or error"
)

func (f *fileFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Inputs, "inputs", nil, "your input fields as FILE[:NAME], with any NumPy slice after it; repeat it to join files")
	flags.StringArrayVar(&f.Targets, "targets", nil, "your target fields, in the same way, on the inputs' grid or another")
	flags.StringArrayVar(&f.Params, "params", nil, "each sample's scalars, beside the inputs or in their place")
	flags.StringArrayVar(&f.Trajectories, "trajectories", nil, "in place of inputs and targets, [samples, time, grid…, channels]: learn each state from those before it")
	flags.StringArrayVar(&f.Points, "points", nil, pointsHelp)
	flags.StringArrayVar(&f.TargetPoints, "target-points", nil, targetPointsHelp)
	flags.StringVar(&f.Mask, "mask", "", maskHelp)
	flags.StringArrayVar(&f.Unlabelled, "unlabelled", nil, "more inputs that have no targets, for a --loss with a residual")
	flags.StringArrayVar(&f.UnlabelledParams, "unlabelled-params", nil, "their scalars")
	flags.StringArrayVar(&f.TestInputs, "test-inputs", nil, "a test set of its own, on any grid (default: set aside from the inputs)")
	flags.StringArrayVar(&f.TestTargets, "test-targets", nil, "its targets")
	flags.StringArrayVar(&f.TestParams, "test-params", nil, "its scalars")
	flags.StringArrayVar(&f.TestTrajectories, "test-trajectories", nil, "a test set of trajectories")
	flags.StringArrayVar(&f.TestPoints, "test-points", nil, "the test set's points (default: those that the training samples share)")
	flags.StringArrayVar(&f.TestTargetPoints, "test-target-points", nil, "its target points")
	flags.IntVar(&f.Validation, "validation", 0, "how many of your samples to set aside for validation (default: a tenth)")
	flags.IntVar(&f.Test, "test", 0, "how many to set aside for the test (default: a tenth)")
	flags.StringSliceVar(&f.layouts, "layout", nil, "the axes of inputs and of targets, such as ncxy,nxy or xytn: n samples, t time, x, y and z grid, c channels (default: found from the shapes)")
}

func (f fileFlags) given() bool { return !reflect.ValueOf(f).IsZero() }

// experiment reads the files, and says how.
func (f fileFlags) experiment(cmd *cobra.Command, preset experiment.Preset) (experiment.Experiment, error) {
	if len(f.layouts) > 2 {
		return experiment.Experiment{}, fmt.Errorf("--layout has %d parts: give one for both arrays, or two", len(f.layouts))
	} else if len(f.layouts) > 0 {
		f.InputLayout, f.TargetLayout = experiment.Layout(strings.TrimSpace(f.layouts[0])), experiment.Layout(strings.TrimSpace(f.layouts[len(f.layouts)-1]))
	}
	e, err := experiment.FromFiles(cmd.Context(), f.Files)
	if problem, ok := e.Problem.(experiment.OwnProblem); ok {
		cmd.PrintErrf("Read %s; --layout changes that).\n", describeReading(problem))
		if datafiles.TraitsOf(problem).Periodic {
			cmd.PrintErrln("The states look periodic, so a Fourier model takes them as such.")
		}
	}
	return e.WithPreset(preset), err
}

func describeReading(p experiment.OwnProblem) string {
	form, legend := p.Form, "n samples, x and y grid, c channels"
	if strings.ContainsAny(string(p.InputLayout+p.TargetLayout), "tz") {
		legend = "n samples, t time, x, y and z grid, c channels"
	}
	if form.Dimensions+form.TargetDimensions > 0 {
		legend = strings.Replace(legend, " grid", " grid or points", 1)
	}
	inputs, targets := place(p.Grid, form.Dimensions), place(form.TargetGrid, form.TargetDimensions)
	switch {
	case form.Times > 0:
		return fmt.Sprintf("the trajectories as %s: %d states %s (%s", p.InputLayout, form.Times, inputs, legend)
	case p.Grid == nil:
		return fmt.Sprintf("the targets as %s, %s (%s", p.TargetLayout, targets, legend)
	case form.TargetGrid != nil:
		return fmt.Sprintf("the inputs as %s, %s, and the targets as %s, %s (%s", p.InputLayout, inputs, p.TargetLayout, targets, legend)
	}
	return fmt.Sprintf("the inputs as %s and the targets as %s, %s (%s", p.InputLayout, p.TargetLayout, inputs, legend)
}

// place says where values lie.
func place(grid []int, dimensions int) string {
	if dimensions > 0 {
		return fmt.Sprintf("at %d points in %dD", grid[0], dimensions)
	}
	return "on a grid of " + arrays.FormatShape(grid)
}
