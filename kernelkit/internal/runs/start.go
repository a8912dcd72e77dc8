package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
)

// Start is what the run hands on to one that starts from it.
func (r *Run) Start() (spec.Start, error) {
	if r == nil || r.loaded == nil {
		return spec.Start{}, ErrNoRun
	}
	if changed, err := r.Changed(); err != nil || changed != "" {
		return spec.Start{}, cmp.Or(err, fmt.Errorf("the network of run %s has other weights than the stored ones, which are all that training can start from: open the run again", r.ID))
	}
	return spec.Start{Parent: spec.Parent{Run: r.ID, Weights: r.entry.Files[weightsFile].CRC32}, Model: r.model, History: r.Experiment.History}, nil
}

// inherited is the weights of an experiment's parent, and nil if it has none.
func (l Lab) inherited(e spec.Experiment) (map[string]dataset.Array, error) {
	if e.Parent == (spec.Parent{}) {
		return nil, nil
	}
	entry, err := l.Store.Find(e.Parent.Run)
	if err != nil {
		return nil, fmt.Errorf("the run to start from must be in this store, so import it: %w", err)
	}
	if !entry.Finished() || entry.Files[weightsFile].CRC32 != e.Parent.Weights {
		return nil, fmt.Errorf("run %s no longer has the weights that this experiment starts from: open it again, and give it to From", entry.ID)
	}
	return datastore.Arrays(entry, weightsFile)
}

// start makes an experiment's network and trainer, from the given weights if there are any.
func start(d *device.Device, devices int, e spec.Experiment, train dataset.Source, weights map[string]dataset.Array) (network *fit.Network, trainer *fit.Trainer, err error) {
	if e, err = e.Keyed(); err != nil {
		return nil, nil, err
	}
	if weights == nil {
		network, trainer, err = fit.Start(d.Backend, e.Model, e.Recipe, train, e.Seed)
	} else {
		if network, err = fit.Restore(d.Backend, e.Model, weights); err == nil {
			trainer, err = fit.Continue(network, e.Recipe, train, e.Seed)
		}
		if err != nil {
			err = fmt.Errorf("cannot start from run %s: %w", e.Parent.Run, err)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(trainer.Freeze(e.Frozen...), trainer.SetDevices(devices)); err != nil {
		trainer.Close()
		return nil, nil, err
	}
	return network, trainer, nil
}

// unsatisfied is the size of a built-in residual, on true targets, past which it is hardly that of their equation.
// A wave's is larger, as its stencil errs more.
func unsatisfied(residual fit.Loss) float64 {
	if _, is := residual.(fit.HelmholtzResidual); is {
		return 0.1
	}
	return 0.02
}

// checkResiduals warns of such a residual, as of a wrong frequency or a grid that is too coarse for it.
func checkResiduals(ctx context.Context, network *fit.Network, e spec.Experiment, validation dataset.Source) (warnings []string, err error) {
	if e, err = e.Keyed(); err != nil {
		return nil, err
	}
	for _, residual := range e.Recipe.Residuals() {
		if g := validation.Geometry(); setting.IsBuiltIn(residual) && g.Times > 0 {
			return nil, fmt.Errorf("%s is for pairs of an input and its solution, and these data are trajectories", setting.TypeName(residual))
		} else if !setting.IsBuiltIn(residual) || !g.OnOneGrid() {
			continue
		}
		few, err := samples.Head(validation, 16)
		if err != nil {
			return nil, err
		}
		each, err := network.Losses(ctx, few, residual, true)
		if err != nil {
			return nil, err
		}
		if mean := stat.Mean(each, nil); !(mean < unsatisfied(residual)) {
			warnings = append(warnings, fmt.Sprintf("The true targets have a %s of %.2g, relative to their size, so it pulls predictions away from them. "+
				"Check its settings and units, and that the grid resolves the solution.", setting.TypeName(residual), mean))
		}
	}
	return slices.Compact(warnings), nil
}
