package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Check reports shapes that do not fit together, values that are not finite, and coordinates that do not rise.
func (s Set) Check() error {
	if err := cmp.Or(s.checkInputs(), s.checkPlaces()); err != nil {
		return err
	}
	if err := s.checkTargets(); err != nil {
		return err
	}
	if err := errors.Join(checkPoints("points", s.Points), checkPoints("target points", s.TargetPoints)); err != nil {
		return err
	}
	targetPoints := s.TargetPoints
	if targetPoints.Len() == 0 && s.TargetGrid == nil {
		targetPoints = s.Points
	}
	err := errors.Join(s.checkField("inputs", s.Inputs, s.Points), checkValues("params", s.Params),
		s.checkField("targets", s.Targets, targetPoints), s.checkField("states", s.States, s.Points))
	for i, axis := range s.Axes {
		err = errors.Join(err, checkAxis(fmt.Sprint("the coordinates of axis ", i), axis, s.Len(), s.Grid()[i]))
	}
	return err
}

func (s Set) checkInputs() error {
	switch shape := s.States.Shape; {
	case shape == nil && s.Inputs.Shape == nil && s.Params.Len() > 0:
	case shape == nil && (s.Grid() == nil || slices.Min(s.Inputs.Shape) < 1):
		return fmt.Errorf("inputs have shape %v: they must be [samples, grid…, channels], with no empty axis", s.Inputs.Shape)
	case shape == nil:
	case len(shape) < 4 || slices.Min(shape) < 1:
		return fmt.Errorf("states have shape %v: they must be [samples, time, grid…, channels], with no empty axis", shape)
	case s.Inputs.Shape != nil || s.Targets.Shape != nil || s.TargetPoints.Shape != nil || s.TargetGrid != nil:
		return errors.New("a set of States takes its inputs and targets from them: leave out Inputs, Targets, TargetPoints and TargetGrid")
	}
	if s.History < 0 {
		return fmt.Errorf("the history is %d states: it must be 1 or more", s.History)
	}
	if shape := s.Params.Shape; shape != nil && (len(shape) != 2 || shape[0] != s.Len() || shape[1] < 1) {
		return fmt.Errorf("params have shape %v: %d samples need [%[2]d, count]", shape, s.Len())
	}
	return nil
}

func (s Set) checkPlaces() error {
	grid := s.Grid()
	for i, a := range []Array{s.Points, s.TargetPoints} {
		if rank := len(a.Shape); a.Shape != nil && (rank < 2 || rank > 3 || slices.Min(a.Shape) < 1 || rank == 3 && a.Len() != s.Len()) {
			return fmt.Errorf("%s have shape %v: it must be [points, d] or [%d, points, d]", []string{"points", "target points"}[i], a.Shape, s.Len())
		}
	}
	switch points := s.Points.Shape; {
	case points != nil && !slices.Equal(grid, points[len(points)-2:len(points)-1]):
		return fmt.Errorf("there are %d points, so values must be [samples, %[1]d, channels], and these lie on %v nodes", points[len(points)-2], grid)
	case s.Axes != nil && (points != nil || s.TargetPoints.Shape != nil):
		return errors.New("the set has both Axes and points: list the grid's nodes as Points too, and leave out Axes")
	case s.Axes != nil && len(s.Axes) != len(grid):
		return fmt.Errorf("there are coordinates for %d axes, but the grid %v has %d", len(s.Axes), grid, len(grid))
	case s.TargetGrid != nil && (s.TargetPoints.Shape != nil || len(s.TargetGrid) == 0 || slices.Min(s.TargetGrid) < 1):
		return fmt.Errorf("the TargetGrid is %v: give it 1 or more nodes along each axis, or leave it nil, as it must be beside TargetPoints", s.TargetGrid)
	}
	return nil
}

func (s Set) checkTargets() error {
	g, shape := s.Geometry(), s.Targets.Shape
	want := append([]int{s.Len()}, g.OutputGrid()...)
	switch {
	case shape == nil || len(shape) == len(want)+1 && len(want) > 1 && slices.Min(shape) > 0 && slices.Equal(shape[:len(want)], want):
		return nil
	case g.TargetGrid == nil && g.Grid != nil:
		return fmt.Errorf("targets have shape %v: inputs of shape %v need %v followed by the number of channels, unless TargetGrid or TargetPoints is set", shape, s.Inputs.Shape, want)
	}
	return fmt.Errorf("targets have shape %v: they must be [samples, grid…, channels], for %d samples on %v nodes", shape, s.Len(), g.TargetGrid)
}

func checkFilled(name string, a Array) error {
	if (a.Shape != nil || len(a.Values) > 0) && (len(a.Values) != size(a.Shape) || a.Len() == 0) {
		return fmt.Errorf("%s hold %d values, which do not fill their shape %v", name, len(a.Values), a.Shape)
	}
	return nil
}

func finite(v float32) bool { return v >= -math.MaxFloat32 && v <= math.MaxFloat32 }

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

func checkValues(name string, a Array) error { return Set{}.checkField(name, a, Array{}) }

// checkField wants NaN where a point is absent, and allows it elsewhere only in a set with missing values.
func (s Set) checkField(name string, a, points Array) error {
	if err := checkFilled(name, a); err != nil || a.Len() == 0 {
		return err
	}
	each, channels := size(a.Shape[1:]), a.Shape[len(a.Shape)-1]
	for at, v := range a.Values {
		absent := false
		if len(points.Shape) == 3 {
			count := points.Shape[1]
			absent = isNaN(points.Values[(at/each*count+at/channels%count)*points.Shape[2]])
		}
		switch {
		case absent && !isNaN(v):
			return fmt.Errorf("%s hold %v in sample %d, at a point whose coordinates are NaN: make the values of absent points NaN too", name, v, at/each)
		case !absent && isNaN(v) && !s.Missing && len(a.Shape) > 2:
			return fmt.Errorf("%s hold NaN in sample %d: every value must be finite, unless the set's Missing is true", name, at/each)
		case !absent && !finite(v) && (!s.Missing || !isNaN(v)):
			return fmt.Errorf("%s hold %v in sample %d: every value must be finite", name, v, at/each)
		}
	}
	return nil
}

// checkPoints allows a sample's own points to be absent, with NaN for every coordinate.
func checkPoints(name string, points Array) error {
	if len(points.Shape) != 3 {
		return checkValues(name, points)
	}
	if err := checkFilled(name, points); err != nil {
		return err
	}
	for sample := range points.Len() {
		present := 0
		for point := range slices.Chunk(points.At(sample).Values, points.Shape[2]) {
			switch {
			case !slices.ContainsFunc(point, func(x float32) bool { return !finite(x) }):
				present++
			case slices.ContainsFunc(point, func(x float32) bool { return !isNaN(x) }):
				return fmt.Errorf("%s hold %v in sample %d: coordinates must be finite, or all NaN for a point that is absent", name, point, sample)
			}
		}
		if present == 0 {
			return fmt.Errorf("the %s of sample %d are all NaN: leave that sample out", name, sample)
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
