package datafiles

import (
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// WritePredictions saves [samples, grid…, channels], or a rollout, in the layout of a problem's target files.
func WritePredictions(p spec.Problem, path string, predictions dataset.Array) error {
	own, _ := p.(OwnProblem)
	if err := (dataset.Set{Inputs: predictions, Missing: own.Form.OwnPoints}).Check(); err != nil {
		return fmt.Errorf("the predictions cannot be saved: %w", err)
	}
	return Reading{}.Write(p, path, predictions.Shape, func(add func(dataset.Array) error) error { return add(predictions) })
}

// Write is WritePredictions in the form of what was read, for an array of that shape whose samples fill gives, some at a time.
// It holds them all only if the layout does not have the samples first.
func (r Reading) Write(p spec.Problem, path string, shape []int, fill func(add func(dataset.Array) error) error) error {
	own, _ := p.(OwnProblem)
	layout := own.TargetLayout
	if r.Form.TargetPoints.Len() > 0 {
		layout = layout.atPoints()
	}
	if layout == "" {
		if len(shape) > len(axisOrder) {
			return fmt.Errorf("the predictions cannot be saved: their shape %v has too many axes", shape)
		}
		if layout = Layout(axisOrder[:len(shape)-1]); shape[len(shape)-1] > 1 {
			layout += "c"
		}
	}
	whole, err := layout.shapeOf(shape, own.ComplexTargets)
	if err != nil {
		return fmt.Errorf("the predictions cannot be saved: %w", err)
	}
	convert := func(field dataset.Array) (arrays.Array, error) {
		if slices.ContainsFunc(field.Values, func(v float32) bool { return math.IsInf(float64(v), 0) }) {
			return arrays.Array{}, fmt.Errorf("the predictions cannot be saved, as they are not finite: check the inputs' units")
		}
		return layout.fromField(field, own.ComplexTargets)
	}
	if layout[0] == 'n' && !r.single {
		return arrays.WriteParts(path, whole, func(add func(arrays.Array) error) error {
			return fill(func(part dataset.Array) error {
				a, err := convert(part)
				if err != nil {
					return err
				}
				return add(a)
			})
		})
	}
	return r.writeWhole(path, shape, layout, fill, convert)
}

func (r Reading) writeWhole(path string, shape []int, layout Layout, fill func(add func(dataset.Array) error) error, convert func(dataset.Array) (arrays.Array, error)) error {
	all := dataset.Array{Shape: shape}
	size := 1.0
	for _, n := range shape {
		size *= float64(n)
	}
	if err := spec.CheckRoom(size); err != nil {
		return fmt.Errorf("predictions in the layout %s are gathered in memory, but %w", layout, err)
	}
	if err := fill(func(part dataset.Array) error { all.Values = append(all.Values, part.Values...); return nil }); err != nil {
		return err
	}
	out, err := convert(all)
	if err != nil {
		return err
	}
	if at := layout.index('n'); r.single {
		out.Shape = slices.Delete(out.Shape, at, at+1)
	}
	if r.column && len(out.Shape) == 1 {
		out.Shape = []int{out.Shape[0], 1}
	}
	return arrays.Write(path, out)
}
