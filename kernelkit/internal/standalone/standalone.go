// Package standalone writes what Python needs to predict with a run, where there is only JAX and NumPy.
package standalone

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/datastore"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

//go:embed predict.py
var script []byte

// description is forward.json.
type description struct {
	Run            string           `json:"run"`
	History        int              `json:"history"`
	InputLayout    datafiles.Layout `json:"input_layout"`
	ComplexOutputs bool             `json:"complex_outputs"`
	Programs       []program        `json:"programs"`
}

// program is the forward pass for one shape of sample, in Name.mlir, with its constants in Name.safetensors.
type program struct {
	Name         string           `json:"name"`
	OutputLayout datafiles.Layout `json:"output_layout"`
	fit.Exported
}

// Files are those to export beside a run. They have a program for samples like those of each given set, and then for the run's own.
func Files(ctx context.Context, run *runs.Run, like ...dataset.Set) (files store.Extras, err error) {
	network, err := run.Network()
	if err != nil {
		return files, err
	}
	usual, err := usualSamples(ctx, run, network)
	if err = cmp.Or(ctx.Err(), err); err != nil && (len(like) == 0 || ctx.Err() != nil) {
		return files, err
	}
	own, _ := run.Experiment.Problem.(datafiles.OwnProblem)
	d := description{Run: run.ID, History: network.History(), InputLayout: own.InputLayout, ComplexOutputs: own.ComplexTargets}
	files = store.Extras{Files: map[string][]byte{"predict.py": script}, Tensors: map[string]store.Tensors{}}
	for i, set := range slices.Concat(like, usual) {
		p := program{Name: "forward", OutputLayout: own.OutputLayout(set)}
		if p.Exported, err = network.Export(set); err != nil {
			return files, fmt.Errorf("cannot export run %s to Python: %w", run.ID, err)
		}
		// The script chooses by shapes, so it would never reach the second of two that are alike.
		if first := slices.IndexFunc(d.Programs, p.takesSame); first >= 0 && i < len(like) {
			return files, fmt.Errorf("sets %d and %d have inputs of the same shapes, which predict.py could not tell apart: export each to its own folder", first, i)
		} else if first >= 0 {
			continue
		}
		if len(d.Programs) > 0 {
			p.Name = fmt.Sprint("forward-", len(d.Programs)+1)
		}
		d.Programs = append(d.Programs, p)
		files.Files[p.Name+".mlir"], files.Tensors[p.Name+".safetensors"] = p.StableHLO, datastore.Tensors(p.Constants)
	}
	if shared := sharedPoints(usual); len(shared) > 0 {
		files.Tensors["points.safetensors"] = datastore.Tensors(shared)
	}
	files.Files["forward.json"], err = json.MarshalIndent(d, "", "  ")
	return files, err
}

func (p program) takesSame(other program) bool {
	shapes := func(p program) map[string][]int {
		each := map[string][]int{}
		for name, shape := range p.Data {
			if each[name] = shape; len(shape) != 2 || name != "points" && name != "target_points" {
				each[name] = append([]int{0}, shape[1:]...) // whatever the batch
			}
		}
		return each
	}
	return fmt.Sprint(shapes(p)) == fmt.Sprint(shapes(other))
}

// sharedPoints are those that `oplab predict` takes when it is given none.
func sharedPoints(usual []dataset.Set) map[string]dataset.Array {
	shared := map[string]dataset.Array{}
	for _, set := range usual {
		for name, points := range map[string]dataset.Array{"points": set.Points, "target_points": set.TargetPoints} {
			if len(points.Shape) == 2 {
				shared[name] = points
			}
		}
	}
	return shared
}

// usualSamples are one on the training grid and one of the test set, as `oplab predict` would read them from files.
func usualSamples(ctx context.Context, run *runs.Run, network *fit.Network) ([]dataset.Set, error) {
	weights, err := network.Weights()
	if err != nil {
		return nil, err
	}
	var grid []int
	for _, n := range weights["statistics/shape"].Values[1:] {
		grid = append(grid, int(n))
	}
	channels, params := weights["statistics/field/mean"].Len(), weights["statistics/param/mean"].Len()

	test, err := datastore.TestSample(ctx, run.Lab.Store, run.Experiment)
	if own, _ := run.Experiment.Problem.(datafiles.OwnProblem); err != nil && own.TargetLayout != "" && own.Form.Dimensions+own.Form.TargetDimensions == 0 {
		// A run on files has an even mesh, so it needs no data.
		if test, err = (dataset.Set{Missing: own.Form.Missing}), nil; params > 0 {
			test.Params = dataset.Zeros(1, params)
		}
		if own.Grid != nil {
			test, err = datafiles.OnGrid(test, grid, channels)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the mesh or points of run %s cannot be found, unless you name samples to export for: %w", run.ID, err)
	}
	test.Targets, test.TargetGrid = dataset.Array{}, nil
	if test.Grid() != nil && test.Points.Len() == 0 && !slices.Equal(test.Grid(), grid) {
		if trained, err := datafiles.OnGrid(test, grid, channels); err == nil { // an uneven mesh fits no other grid
			return []dataset.Set{trained, test}, nil
		}
	}
	return []dataset.Set{test}, nil
}
