package datafiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators/dataset"
)

// Layout is described in package experiment.
type Layout string

// axisOrder is that of a field's axes in a set. Among pairs, t is one more axis of the grid.
const axisOrder = "ntxyzc"

func (l Layout) index(axis byte) int { return strings.IndexByte(string(l), axis) }

func (l Layout) has(axis byte) bool { return l.index(axis) >= 0 }

// check wants a time axis of trajectories, besides their grid.
func (l Layout) check(trajectories bool) error {
	grid := len(l.order()) - strings.Count(string(l), "n") - strings.Count(string(l), "c")
	if trajectories {
		grid--
	}
	switch {
	case len(l.order()) != len(l) || !l.has('n'):
		return fmt.Errorf("the layout is %q: it must have n for the samples, and otherwise only t, x, y, z and c, each once, as in nx, nxc, ncx, nxy, nxyc, ncxy or ntxyz", l)
	case trajectories && !l.has('t'):
		return fmt.Errorf("the layout is %q: that of trajectories needs t for time, as in ntx or ntxyc", l)
	case grid < 1 || grid > 3:
		return fmt.Errorf("the layout is %q: it must have 1 to 3 axes of a grid, or x for points", l)
	}
	return nil
}

// atPoints is the layout with one axis, of points, in place of its grid.
func (l Layout) atPoints() Layout {
	if len(l.order()) == 0 {
		return l
	}
	grid := strings.IndexAny(string(l), "txyz")
	return l[:grid] + "x" + Layout(strings.NewReplacer("t", "", "x", "", "y", "", "z", "").Replace(string(l[grid:])))
}

// order lists the array's axes as a set has them.
func (l Layout) order() (axes []int) {
	for _, axis := range []byte(axisOrder) {
		if l.has(axis) {
			axes = append(axes, l.index(axis))
		}
	}
	return axes
}

// read gives a shape's grid, after any time, and its number of channels. The grid is nil when the layout does not fit.
func (l Layout) read(shape []int) (grid []int, channels int) {
	if len(l) != len(shape) {
		return nil, 0
	}
	for _, axis := range l.order()[1:] {
		grid = append(grid, shape[axis])
	}
	if !l.has('c') {
		return grid, 1
	}
	return grid[:len(grid)-1], grid[len(grid)-1]
}

// toField rearranges an array as [samples, grid…, channels], with two channels for each complex one.
func (l Layout) toField(a arrays.Array) dataset.Array {
	grid, channels := l.read(a.Shape)
	values := float32sOf(a).Values
	parts := len(values) / a.Len()
	return dataset.Array{Shape: slices.Concat([]int{a.Shape[l.index('n')]}, grid, []int{parts * channels}), Values: transposed(values, a.Shape, l.order(), parts)}
}

// shapeOf is the shape in this layout of a field.
func (l Layout) shapeOf(field []int, isComplex bool) ([]int, error) {
	ordered, last := slices.Clone(field), len(field)-1
	if isComplex {
		ordered[last] /= 2
	}
	if !l.has('c') && ordered[last] == 1 {
		ordered = ordered[:last]
	}
	if len(ordered) != len(l) || isComplex && field[last]%2 != 0 {
		return nil, fmt.Errorf("an array of shape %s does not fit the layout %s", arrays.FormatShape(field), l)
	}
	shape := make([]int, len(l))
	for i, axis := range l.order() {
		shape[axis] = ordered[i]
	}
	return shape, nil
}

// fromField is the inverse of toField.
func (l Layout) fromField(field dataset.Array, isComplex bool) (arrays.Array, error) {
	shape, err := l.shapeOf(field.Shape, isComplex)
	if err != nil {
		return arrays.Array{}, err
	}
	ordered, back := make([]int, len(l)), make([]int, len(l))
	for i, axis := range l.order() {
		ordered[i], back[axis] = shape[axis], i
	}
	values := transposed(field.Values, ordered, back, len(field.Values)/samples.Size(shape))
	if !isComplex {
		return arrays.New(values, shape...), nil
	}
	joined := make([]complex128, len(values)/2)
	for i := range joined {
		joined[i] = complex(float64(values[2*i]), float64(values[2*i+1]))
	}
	return arrays.New(joined, shape...), nil
}

// transposed is NumPy's transpose, of an array whose elements are so many values each. It copies only if it must.
func transposed(values []float32, shape, order []int, parts int) []float32 {
	order = slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return shape[axis] == 1 })
	if slices.IsSorted(order) {
		return values
	}
	out := make([]float32, 0, len(values))
	var walk func(order []int, offset int)
	walk = func(order []int, offset int) {
		stride := parts * samples.Size(shape[order[0]+1:])
		for range shape[order[0]] {
			switch {
			case len(order) > 1:
				walk(order[1:], offset)
			case parts == 1:
				out = append(out, values[offset])
			default:
				out = append(out, values[offset:offset+parts]...)
			}
			offset += stride
		}
	}
	walk(order, 0)
	return out
}
