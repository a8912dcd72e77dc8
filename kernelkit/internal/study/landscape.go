package study

import (
	"context"
	"errors"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/dataset"
)

// LossSurface is a run's error over a [Plane].
type LossSurface struct {
	// ID names the surface in the store.
	ID string
	// Label names it in figures and tables. It starts as the model's name.
	Label string
	analysis.Surface
	// Path is the training path, whose first two coordinates are a and b. It is empty for random directions.
	Path Path
	// Samples is the number that each error is the mean of.
	Samples int

	plane      Plane
	experiment spec.Experiment
}

// Plane and Experiment are those that were measured.
func (s LossSurface) Plane() Plane                { return s.plane }
func (s LossSurface) Experiment() spec.Experiment { return s.experiment }

// surfaceKey is the settings of a stored surface. Its revision changes with that of pathKey too.
type surfaceKey struct{ Plane Plane }

func (surfaceKey) Revision() int { return 2 }

func init() { setting.Name(surfaceKey{}, "lab.surfaceKey") }

// surface is what the store keeps of one, row by row.
type surface struct {
	A       []float64   `json:"a"`
	B       []float64   `json:"b"`
	Errors  [][]float64 `json:"errors"`
	Samples int         `json:"samples"`
}

func keptSurface(run *Run, plane Plane) (store.Kept[surface], error) {
	return runs.Analysis[surface](run, surfaceKey{plane}, plane.describe(), "surface")
}

// Landscape measures the run's error over a plane, or the rows of it that the store lacks.
func Landscape(ctx context.Context, run *Run, plane Plane) (s LossSurface, err error) {
	if run == nil {
		return s, runs.ErrNoRun
	}
	var path storedPath
	if err = CheckPlane(plane); err == nil && !plane.Random {
		path, err = pathOf(ctx, run)
	}
	if err == nil {
		plane, err = Resolve(plane, run.Experiment, path.path(run).Path)
	}
	if err != nil {
		return s, err
	}
	kept, err := keptSurface(run, plane)
	if err != nil {
		return s, err
	}
	found, err := kept.Get(ctx, run.Lab.Store, func(found *surface, save func() error) error {
		if len(found.Errors) > 0 {
			run.Lab.Say("Resuming landscape %s from row %d of %d.", kept.Key.ID, len(found.Errors)+1, len(plane.B))
		}
		return found.measure(ctx, run, plane, [2]analysis.Weights{path.First, path.Second}, save)
	})
	if errors.Is(err, context.Canceled) {
		return s, fmt.Errorf("landscape %s has %d of its %d rows saved; ask for it again to resume: %w", kept.Key.ID, len(found.Errors), len(plane.B), err)
	} else if err != nil {
		return s, err
	}
	return LossSurface{ID: kept.Key.ID, Label: spec.ModelName(run.Experiment.Model), Path: path.path(run), Samples: found.Samples,
		Surface: analysis.Surface{A: plane.A, B: plane.B, Errors: found.Errors}, plane: plane, experiment: run.Experiment}, nil
}

func (s *surface) measure(ctx context.Context, run *Run, plane Plane, directions [2]analysis.Weights, save func() error) error {
	set, err := samplesFor(ctx, run, plane)
	if err != nil {
		return err
	}
	network, err := run.Network()
	if err != nil {
		return err
	}
	if plane.Random {
		names, fault := network.Trained()
		weights, err := network.Weights()
		if err := errors.Join(fault, err); err != nil {
			return err
		}
		for k := range directions {
			directions[k] = analysis.FilterDirection(weights, names, 2*plane.Seed+uint64(k))
		}
	}
	bar := run.Lab.Progress(fmt.Sprintf("%s, %s", spec.ModelName(run.Experiment.Model), plane.describe()), len(plane.B))
	defer bar.Done()
	bar.Set(len(s.Errors))
	grid := analysis.Surface{A: plane.A, B: plane.B, Errors: s.Errors}
	return grid.Measure(ctx, network, set, directions, func() error {
		*s = surface{plane.A, plane.B, grid.Errors, set.Len()}
		if bar.Set(len(s.Errors)); len(s.Errors) == len(s.B) {
			return nil
		}
		return save()
	})
}

func samplesFor(ctx context.Context, run *Run, plane Plane) (set dataset.Set, err error) {
	if plane.Test {
		set, err = run.Lab.TestSet(ctx, run.Experiment)
	} else {
		var data dataset.Data
		data, err = run.Lab.Data(ctx, run.Experiment)
		set = data.Train
	}
	if err == nil && plane.Samples > 0 {
		set = set.Head(plane.Samples)
	}
	return set, err
}

// LookAtLandscape gives the entries of a landscape and of its path, and how far it has come. It computes nothing.
func LookAtLandscape(run *Run, plane Plane) (entries []*store.Entry, detail string, err error) {
	var path storedPath
	if !plane.Random {
		kept, err := keptPath(run)
		if entries = make([]*store.Entry, 1); err == nil {
			path, entries[0], err = kept.Look(run.Lab.Store)
		}
		if err != nil {
			return nil, "", err
		}
	}
	if plane, err = Resolve(plane, run.Experiment, path.path(run).Path); err != nil {
		return nil, "", err
	}
	kept, err := keptSurface(run, plane)
	if err != nil {
		return nil, "", err
	}
	entry, err := run.Lab.Store.GetFresh(kept.Key)
	if detail = fmt.Sprintf("%d×%d points", len(plane.A), len(plane.B)); err == nil && !entry.Finished() {
		detail = fmt.Sprintf("saved at row %d of %d", entry.Commits, len(plane.B))
	}
	return append(entries, entry), detail, err
}

// String is a line on the surface.
func (s LossSurface) String() string {
	return fmt.Sprintf("%s: %s, %d samples (analysis %s)", catalogue.Title(s.experiment), s.plane.describe(), s.Samples, s.ID)
}

func (p Plane) describe() string {
	directions := "principal"
	if p.Random {
		directions = "random"
	}
	return fmt.Sprintf("%s landscape %d×%d", directions, len(p.A), len(p.B))
}
