package dataset

import "slices"

// Geometry is the form of a sample, wherever its values are kept.
type Geometry struct {
	// Grid is the number of nodes along each axis, or of points. It is nil for params alone.
	Grid []int
	// Channels and Outputs count those of the input and of the target, and Params the scalars.
	// For trajectories the first two count a state's.
	Channels, Params, Outputs int
	// TargetGrid is that of targets that do not lie at the inputs' nodes, or the number of their points.
	TargetGrid []int
	// Dimensions and TargetDimensions count the coordinates of [Set.Points] and [Set.TargetPoints].
	Dimensions, TargetDimensions int
	// Times is the number of states in a trajectory, and History that of which an input is made.
	Times, History int
	Missing        bool
}

// OutputGrid is the grid of a prediction: TargetGrid if there is one, else Grid.
func (g Geometry) OutputGrid() []int {
	if g.TargetGrid != nil {
		return g.TargetGrid
	}
	return g.Grid
}

// OnOneGrid reports pairs of whole fields on one grid, which every analysis takes.
func (g Geometry) OnOneGrid() bool {
	return g.Grid != nil && g.TargetGrid == nil && g.Dimensions == 0 && g.Times == 0 && !g.Missing
}

// Values is about the number that one sample holds.
func (g Geometry) Values() int {
	if g.Times > 0 {
		return size(g.Grid)*(g.Times*g.Channels+g.Dimensions) + g.Params
	}
	return size(g.Grid)*(g.Channels+g.Dimensions) + size(g.OutputGrid())*(g.Outputs+g.TargetDimensions) + g.Params
}

// Source keeps samples of one geometry, and hands them out a batch at a time. A [Set] is the source in memory.
type Source interface {
	Len() int
	Geometry() Geometry
	// Batch is the given samples, in that order. Several goroutines may call it at once.
	Batch(samples ...int) (Set, error)
}

// Geometry implements [Source].
func (s Set) Geometry() Geometry {
	last := func(a Array) int {
		if a.Len() == 0 {
			return 0
		}
		return a.Shape[len(a.Shape)-1]
	}
	g := Geometry{Grid: s.Grid(), Channels: last(s.Inputs), Params: last(s.Params), Outputs: last(s.Targets), TargetGrid: slices.Clone(s.TargetGrid),
		Dimensions: last(s.Points), TargetDimensions: last(s.TargetPoints), History: s.History, Missing: s.Missing}
	switch points := s.TargetPoints.Shape; {
	case len(s.States.Shape) > 1:
		g.Times, g.History, g.Channels, g.Outputs = s.States.Shape[1], max(s.History, 1), last(s.States), last(s.States)
	case len(points) > 1:
		g.TargetGrid = []int{points[len(points)-2]}
	case g.Grid == nil && g.TargetGrid == nil:
		g.TargetGrid = gridOf(s.Targets.Shape)
	}
	return g
}

// Batch implements [Source].
func (s Set) Batch(samples ...int) (Set, error) { return s.Pick(samples...), nil }

// chunkValues is about how many values Walk holds at once.
const chunkValues = 1 << 22

// Walk visits a source's samples in order, some at a time, with the number of the first. A chunk may share the source's memory.
func Walk(source Source, visit func(first int, chunk Set) error) error {
	step := max(chunkValues/max(source.Geometry().Values(), 1), 1)
	for first := 0; first < source.Len(); first += step {
		chunk, err := stretch(source, first, min(step, source.Len()-first))
		if err == nil {
			err = visit(first, chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func stretch(source Source, first, count int) (Set, error) {
	if set, held := source.(Set); held {
		return set.cut(func(a Array) Array { return a.stretch(first, count) }), nil
	}
	samples := make([]int, count)
	for i := range samples {
		samples[i] = first + i
	}
	return source.Batch(samples...)
}

// stretch is some entries of the first axis, which share a's values.
func (a Array) stretch(first, count int) Array {
	n := size(a.Shape[1:])
	return Array{Shape: append([]int{count}, a.Shape[1:]...), Values: a.Values[first*n : (first+count)*n : (first+count)*n]}
}
