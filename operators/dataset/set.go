package dataset

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Set is a list of samples on grids of one shape, in physical units.
type Set struct {
	// Inputs are the input functions, [samples, grid…, channels].
	Inputs Array
	// Params are each sample's scalars, such as α and σ: [samples, count]. They may be empty.
	Params Array
	// Axes are the rising coordinates of the nodes along each axis of the grid:
	// [n] when the samples share them, else [samples, n]. Nil means uniform on [0, 1].
	Axes []Array
	// Targets are the output functions, [samples, grid…, channels]. Prediction needs none.
	Targets Array
}

// Data is a data set in its three parts. Training sees Train; live curves and
// tuning see Validation; Test is for the final error alone.
type Data struct {
	Train, Validation, Test Set
}

// Len is the number of samples.
func (s Set) Len() int { return s.Inputs.Len() }

// Grid is the number of nodes along each axis.
func (s Set) Grid() []int {
	if len(s.Inputs.Shape) < 3 {
		return nil
	}
	return slices.Clone(s.Inputs.Shape[1 : len(s.Inputs.Shape)-1])
}

// Coordinates are the coordinates of one sample's nodes along an axis.
func (s Set) Coordinates(sample, axis int) []float64 {
	if s.Axes == nil {
		uniform := make([]float64, s.Grid()[axis])
		for j := range uniform {
			uniform[j] = float64(j) / float64(max(len(uniform)-1, 1))
		}
		return uniform
	}
	if len(s.Axes[axis].Shape) == 2 {
		return s.Axes[axis].At(sample).Floats()
	}
	return s.Axes[axis].Floats()
}

// Pick copies the given samples.
func (s Set) Pick(samples ...int) Set {
	picked := Set{Inputs: s.Inputs.Pick(samples...), Params: s.Params.Pick(samples...), Targets: s.Targets.Pick(samples...)}
	for _, axis := range s.Axes {
		if len(axis.Shape) == 2 {
			axis = axis.Pick(samples...)
		}
		picked.Axes = append(picked.Axes, axis)
	}
	return picked
}

// Head copies the first n samples, or all when there are fewer.
func (s Set) Head(n int) Set {
	samples := make([]int, max(0, min(n, s.Len())))
	for i := range samples {
		samples[i] = i
	}
	return s.Pick(samples...)
}

// Split deals the samples at random into the three parts, given the sizes of the last two.
func (s Set) Split(validation, test int, seed uint64) (Data, error) {
	if err := s.Check(); err != nil {
		return Data{}, err
	}
	if validation < 1 || test < 1 || validation >= s.Len()-test {
		return Data{}, fmt.Errorf("cannot set aside %d validation and %d test samples of %d: each of the three parts needs one or more",
			validation, test, s.Len())
	}
	order := rand.New(rand.NewPCG(seed, 0)).Perm(s.Len())
	return Data{Test: s.Pick(order[:test]...), Validation: s.Pick(order[test : test+validation]...), Train: s.Pick(order[test+validation:]...)}, nil
}

// Check reports shapes that do not fit together, values that are not finite, and coordinates that do not rise.
func (s Set) Check() error {
	grid := s.Grid()
	if grid == nil || slices.Min(s.Inputs.Shape) < 1 {
		return fmt.Errorf("inputs have shape %v: they must be [samples, grid…, channels], with no empty axis", s.Inputs.Shape)
	}
	if shape := s.Params.Shape; shape != nil && (len(shape) != 2 || shape[0] != s.Len() || shape[1] < 1) {
		return fmt.Errorf("params have shape %v: %d samples need [%[2]d, count]", shape, s.Len())
	}
	if shape, want := s.Targets.Shape, s.Inputs.Shape[:1+len(grid)]; shape != nil && (len(shape) != len(want)+1 || shape[len(want)] < 1 || !slices.Equal(shape[:len(want)], want)) {
		return fmt.Errorf("targets have shape %v: inputs of shape %v need %v followed by the number of channels", shape, s.Inputs.Shape, want)
	}
	if s.Axes != nil && len(s.Axes) != len(grid) {
		return fmt.Errorf("there are coordinates for %d axes, but the grid %v has %d", len(s.Axes), grid, len(grid))
	}
	err := errors.Join(checkValues("inputs", s.Inputs), checkValues("params", s.Params), checkValues("targets", s.Targets))
	for i, axis := range s.Axes {
		err = errors.Join(err, checkAxis(fmt.Sprint("the coordinates of axis ", i), axis, s.Len(), grid[i]))
	}
	return err
}

func checkValues(name string, a Array) error {
	if a.Shape == nil && len(a.Values) == 0 {
		return nil
	}
	if len(a.Values) != size(a.Shape) || a.Len() == 0 {
		return fmt.Errorf("%s hold %d values, which do not fill their shape %v", name, len(a.Values), a.Shape)
	}
	for at, v := range a.Values {
		if !(math.Abs(float64(v)) <= math.MaxFloat32) {
			return fmt.Errorf("%s hold %v in sample %d: every value must be finite", name, v, at/size(a.Shape[1:]))
		}
	}
	return nil
}

func checkAxis(name string, axis Array, samples, n int) error {
	if !slices.Equal(axis.Shape, []int{n}) && !slices.Equal(axis.Shape, []int{samples, n}) {
		return fmt.Errorf("%s have shape %v: it must be [%d] or [%d %[3]d]", name, axis.Shape, n, samples)
	}
	if err := checkValues(name, axis); err != nil {
		return err
	}
	for at, v := range axis.Values {
		if at%n > 0 && v <= axis.Values[at-1] {
			return fmt.Errorf("%s must rise, but node %d of sample %d is %g after %g", name, at%n, at/n, v, axis.Values[at-1])
		}
	}
	return nil
}
