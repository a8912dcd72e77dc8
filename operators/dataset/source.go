package dataset

// Geometry is the form of a sample, wherever its values are kept.
type Geometry struct {
	// Grid is the number of nodes along each axis.
	Grid []int
	// Channels and Outputs count those of the input and of the target, and Params the scalars.
	Channels, Params, Outputs int
}

// Source keeps samples of one geometry, and hands them out a batch at a time. A [Set] is the source in memory.
type Source interface {
	Len() int
	Geometry() Geometry
	// Batch is the given samples, in that order.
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
	return Geometry{Grid: s.Grid(), Channels: last(s.Inputs), Params: last(s.Params), Outputs: last(s.Targets)}
}

// Batch implements [Source].
func (s Set) Batch(samples ...int) (Set, error) { return s.Pick(samples...), nil }
