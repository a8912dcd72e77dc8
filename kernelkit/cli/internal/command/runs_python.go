package command

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/standalone"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
)

// pythonExport is the flags with which `oplab runs export` adds a predict.py.
type pythonExport struct {
	wanted bool
	like   datafiles.Request
}

func (p *pythonExport) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&p.wanted, "python", false, "add the compiled forward pass, and a predict.py that needs only JAX and NumPy")
	flags.StringArrayVar(&p.like.Inputs, "inputs", nil, "inputs as FILE[:NAME], whose grid predict.py should take too")
	flags.StringArrayVar(&p.like.Params, "params", nil, "their params, if the run was trained with any")
	flags.StringArrayVar(&p.like.Points, "points", nil, pointsHelp)
	flags.StringArrayVar(&p.like.TargetPoints, "target-points", nil, targetPointsHelp)
	flags.StringArrayVar(&p.like.Targets, "targets", nil, "targets on the grid to predict on, if the run's targets have a grid of their own")
}

func (p *pythonExport) hasFiles() bool {
	return len(slices.Concat(p.like.Inputs, p.like.Params, p.like.Points, p.like.TargetPoints, p.like.Targets)) > 0
}

// export copies any entry. A run that this program can open gets its settings spelt out, and what the flags ask for.
func (p *pythonExport) export(a *app, cmd *cobra.Command, s store.Store, entry *store.Entry, dir string) ([]*store.Entry, []store.Listed, error) {
	run, err := runs.Lab{Store: s, Reporter: runs.Silent{}}.Open(entry.ID)
	var files store.Extras
	switch {
	case !p.wanted && p.hasFiles():
		return nil, nil, errors.New("files are named only to give predict.py their shapes: add --python")
	case !p.wanted && err != nil:
		return s.ExportAll(entry, dir)
	case err != nil && entry.Kind == store.Run && entry.Finished() && !errors.Is(err, store.ErrDamaged):
		err = fmt.Errorf("%w; a run with parts of your own is exported where they are declared, by run.ExportPython(ctx, %q)", err, dir)
	case p.wanted && err == nil:
		if err = a.needPlugin(cmd, true); err == nil {
			files, err = p.files(cmd, run)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return run.ExportWith(dir, files)
}

func (p *pythonExport) files(cmd *cobra.Command, run *runs.Run) (store.Extras, error) {
	ctx, e := cmd.Context(), run.Experiment
	if !p.hasFiles() {
		return standalone.Files(ctx, run)
	}
	p.like.History = e.History
	read, err := datafiles.ReadRequest(ctx, e.Problem, func() (dataset.Set, error) { return datastore.TestSample(ctx, run.Lab.Store, e) }, p.like)
	if err != nil {
		return store.Extras{}, err
	}
	like, err := read.Batch(0)
	if err != nil {
		return store.Extras{}, err
	}
	return standalone.Files(ctx, run, like)
}
