package lab

import (
	"context"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/standalone"
	"github.com/oplab/oplab/operators/dataset"
)

// ExportPython is [Run.Export] with the compiled forward pass, and a predict.py that needs only JAX and NumPy,
// as `oplab runs export --python` writes them. It works for a model of your own too.
//
// The script takes any number of samples, on the grid or the number of points that the run was trained or tested
// on. Each set in like adds its own grid, mesh, number of points or grid of targets.
//
//	kernelkit.MustDo(run.ExportPython(ctx, "my-run"))
func (r *Run) ExportPython(ctx context.Context, dir string, like ...dataset.Set) error {
	if r == nil {
		return runs.ErrNoRun
	}
	files, err := standalone.Files(ctx, r.stored, like...)
	if err != nil {
		return err
	}
	return r.stored.Export(dir, files)
}
