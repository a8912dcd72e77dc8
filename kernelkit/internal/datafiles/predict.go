package datafiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Reading is a file of fields for a trained model, and the form in which it was given.
type Reading struct {
	dataset.Set
	// Doubt is a reading of the file's shape that the user may have meant instead.
	Doubt string

	single bool // one sample, with no axis of samples
	column bool // and as a table of one column
}

// ReadFields reads files in the layout of a problem's inputs, or of its targets. Where no layout
// is known they are [samples, grid…] with optional channels, on the mesh of the problem's test set.
func ReadFields(ctx context.Context, p spec.Problem, testSet func() (dataset.Set, error), files, params []string, asTargets bool) (r Reading, err error) {
	in, err := arrays.ReadJoined(ctx, files, os.Stderr)
	if err != nil {
		return r, err
	}
	var like dataset.Set
	own, _ := p.(OwnProblem)
	layout, trained := own.InputLayout, own.Grid
	if asTargets {
		layout = own.TargetLayout
	}
	if layout == "" {
		if like, err = testSet(); err != nil {
			return r, err
		}
		trained = like.Grid()
		if layout = Layout("nxy"[:min(1+len(trained), 3)]); len(in.Shape) > len(layout) {
			layout += "c"
		}
	}
	if r.Params, err = readParams(ctx, params); err != nil {
		return r, err
	}
	if r.Inputs, err = layout.toField(r.addSamples(in, layout, trained)); err == nil {
		err = r.fit(trained, like)
	}
	if err != nil {
		return r, cmp.Or(checkEachFinite(ctx, files, params), fmt.Errorf("%s: %w", strings.Join(files, ", "), err))
	}
	return r, nil
}

// addSamples gives a lone sample its axis of samples.
func (r *Reading) addSamples(in arrays.Array, layout Layout, trained []int) arrays.Array {
	r.column = layout == "nx" && len(in.Shape) == 2 && in.Shape[1] == 1 && trained[0] > 1
	if r.column {
		in.Shape = in.Shape[:1]
	}
	if r.single = len(in.Shape) == len(layout)-1; r.single {
		in.Shape = append([]int{1}, in.Shape...)
		if r.Params.Len() > 1 && r.Params.Shape[1] == 1 {
			r.Params.Shape = []int{1, r.Params.Len()}
		}
	}
	if layout == "nx" && len(in.Shape) == 2 && in.Shape[0] == trained[0] && in.Shape[1] < trained[0] {
		r.Doubt = fmt.Sprintf("Each of the %d rows was taken as a sample of %d nodes, though the run was trained on %[1]d nodes. "+
			"If the samples are the columns, transpose the file.", in.Shape[0], in.Shape[1])
	}
	return in
}

func (r *Reading) fit(trained []int, like dataset.Set) (err error) {
	for axis, n := range r.Grid() {
		if n == 1 && trained[axis] > 1 {
			return fmt.Errorf("read as %d samples on a grid of %s, it has one node along an axis that had %d in training",
				r.Len(), arrays.FormatShape(r.Grid()), trained[axis])
		}
	}
	if r.Axes, err = meshLike(like, r.Grid()); err != nil {
		return err
	}
	return r.Check()
}

// meshLike gives a grid the coordinates of a problem's own samples, stretching those that are evenly spaced.
func meshLike(like dataset.Set, grid []int) (axes []dataset.Array, err error) {
	for i, axis := range like.Axes {
		own := like.Coordinates(0, i)
		even := func(n int) []float64 { return floats.Span(make([]float64, n), own[0], own[len(own)-1]) }
		switch {
		case len(axis.Shape) > 1:
			return nil, errors.New("each sample of this experiment has a mesh of its own: build a dataset.Set, and use Run.Predict")
		case grid[i] == len(own):
		case min(grid[i], len(own)) > 1 && floats.EqualApprox(own, even(len(own)), 1e-5):
			axis = dataset.NewArray(even(grid[i]))
		default:
			return nil, fmt.Errorf("axis %d has %d nodes, but the experiment's uneven mesh has %d", i, grid[i], len(own))
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

// WritePredictions saves [samples, grid…, channels] in the layout of a problem's target files, and the form of what was read.
func (r Reading) WritePredictions(p spec.Problem, path string, predictions dataset.Array) error {
	if err := (dataset.Set{Inputs: predictions}).Check(); err != nil {
		return fmt.Errorf("the predictions cannot be saved: %w", err)
	}
	out := arrays.New(predictions.Values, predictions.Shape...)
	if own, _ := p.(OwnProblem); own.TargetLayout != "" {
		out = own.TargetLayout.fromField(predictions, own.ComplexTargets)
	} else if last := len(out.Shape) - 1; out.Shape[last] == 1 {
		out.Shape = out.Shape[:last]
	}
	if r.single {
		out.Shape = out.Shape[1:]
	}
	if r.column && len(out.Shape) == 1 {
		out.Shape = []int{out.Shape[0], 1}
	}
	return arrays.Write(path, out)
}
