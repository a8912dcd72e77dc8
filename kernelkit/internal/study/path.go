package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/analysis"
)

// Path is a training path in its own principal components.
type Path struct {
	// Label names the path in figures and tables.
	Label string
	// Steps are those of the snapshots.
	Steps []int
	analysis.Path
}

// pathKey is the settings of a stored path.
type pathKey struct{}

func (pathKey) Revision() int { return 2 }

func init() { setting.Name(pathKey{}, "lab.pathKey") }

// storedPath is what the store keeps of one, with its first two directions.
type storedPath struct {
	Steps       []int            `json:"steps"`
	Shares      []float64        `json:"shares"`
	Coordinates [][]float64      `json:"coordinates"`
	First       analysis.Weights `json:"direction-1"`
	Second      analysis.Weights `json:"direction-2"`
}

func (p storedPath) path(run *Run) Path {
	if p.Steps == nil {
		return Path{}
	}
	return Path{spec.ModelName(run.Experiment.Model), p.Steps, analysis.Path{Coordinates: p.Coordinates, Shares: p.Shares}}
}

func keptPath(run *Run) (store.Kept[storedPath], error) {
	return runs.Analysis[storedPath](run, pathKey{}, "training path", "path")
}

// TrainingPath is the run's snapshots in their principal components.
func TrainingPath(ctx context.Context, run *Run) (Path, error) {
	p, err := pathOf(ctx, run)
	return p.path(run), err
}

func pathOf(ctx context.Context, run *Run) (p storedPath, err error) {
	kept, err := keptPath(run)
	if err != nil {
		return p, err
	}
	if changed, err := run.Changed(); err != nil || changed != "" {
		return p, cmp.Or(err, fmt.Errorf("the weights of run %s were changed, so its training path does not end at them: open the run again, or use Plane{Random: true}", run.ID))
	}
	steps := slices.DeleteFunc(run.SnapshotSteps(), func(step int) bool { return step == 0 })
	if len(steps) < 3 {
		return p, fmt.Errorf("run %s has %d snapshots after step 0, and a path needs 3 or more: train its experiment's WithPath(), or use Plane{Random: true}", run.ID, len(steps))
	}
	return kept.Get(ctx, run.Lab.Store, func(p *storedPath, _ func() error) error { return p.compute(ctx, run, steps) })
}

func (p *storedPath) compute(ctx context.Context, run *Run, steps []int) error {
	network, err := run.Network()
	if err != nil {
		return err
	}
	names, err := network.Trained()
	snapshots := make([]analysis.Weights, len(steps))
	for i := 0; i < len(steps) && err == nil; i++ {
		snapshots[i], err = run.Snapshot(steps[i])
		err = cmp.Or(err, ctx.Err())
	}
	if err != nil {
		return err
	}
	path, directions, err := analysis.PrincipalPath(ctx, snapshots, names)
	if err != nil {
		return fmt.Errorf("the path of run %s: %w", run.ID, err)
	}
	*p = storedPath{steps, path.Shares, path.Coordinates, directions[0], directions[1]}
	return nil
}
