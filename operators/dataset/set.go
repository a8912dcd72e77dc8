package dataset

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Set is a list of samples of one shape, in physical units. Most sets are pairs of fields on
// one grid, and need only the first four fields.
type Set struct {
	// Inputs are the input functions, [samples, grid…, channels]. They are empty where Params alone decide the targets.
	Inputs Array
	// Params are each sample's scalars, such as α and σ: [samples, count]. They may be empty.
	Params Array
	// Axes are the rising coordinates of the nodes along each axis of the grid:
	// [n] when the samples share them, else [samples, n]. Nil means uniform on [0, 1].
	Axes []Array
	// Targets are the output functions, [samples, grid…, channels]. Prediction needs none.
	Targets Array

	// Points are the coordinates of inputs that lie on no grid, and are then [samples, points, channels]:
	// [points, d] when the samples share them, else [samples, points, d]. A sample with
	// fewer points than others fills its place with NaN, in coordinates and in values.
	Points Array
	// TargetPoints, in the same form, or TargetGrid say where the targets lie, if not at the inputs' nodes.
	// Beside points, a grid spans the unit cube, or else their bounding box if they reach beyond that.
	TargetPoints Array
	TargetGrid   []int

	// States are trajectories, [samples, time, grid…, channels], in place of Inputs and Targets. A model
	// learns the next state from the last History, where zero means 1. [Windows] cuts them into such pairs.
	States  Array
	History int

	// Missing allows NaN in inputs, targets and states, for a value that is not known.
	Missing bool
}

// Data is a data set in its three parts. Training sees Train; live curves and
// tuning see Validation; Test is for the final error alone.
type Data struct {
	Train, Validation, Test Set
}

// Len is the number of samples.
func (s Set) Len() int { return cmp.Or(s.Inputs.Len(), s.States.Len(), s.Params.Len()) }

// Grid is the number of nodes along each axis of the inputs or states, or else the number of their points.
func (s Set) Grid() []int {
	if s.States.Len() > 0 {
		return gridOf(s.States.Shape[1:])
	}
	return gridOf(s.Inputs.Shape)
}

// gridOf is a shape between its first axis and its channels.
func gridOf(shape []int) []int {
	if len(shape) < 3 {
		return nil
	}
	return slices.Clone(shape[1 : len(shape)-1])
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
	return s.cut(func(a Array) Array { return a.Pick(samples...) })
}

// cut applies f to every array that has a row for each sample.
func (s Set) cut(f func(Array) Array) Set {
	s.Axes = slices.Clone(s.Axes)
	own := []*Array{&s.Inputs, &s.Params, &s.Targets, &s.States}
	for i, axis := range s.Axes {
		if len(axis.Shape) == 2 {
			own = append(own, &s.Axes[i])
		}
	}
	for _, points := range []*Array{&s.Points, &s.TargetPoints} {
		if len(points.Shape) == 3 {
			own = append(own, points)
		}
	}
	for _, a := range own {
		if a.Len() > 0 {
			*a = f(*a)
		}
	}
	return s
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
