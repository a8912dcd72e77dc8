package fit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
)

func checkWithTargets(set dataset.Set) error {
	if err := set.Check(); err != nil {
		return err
	}
	if set.Targets.Len() == 0 && set.States.Len() == 0 {
		return errors.New("it has no targets")
	}
	return nil
}

// coordinates are those of one axis, [1 or samples, n].
func coordinates(set dataset.Set, axis int) dataset.Array {
	if set.Axes != nil && len(set.Axes[axis].Shape) == 2 {
		return set.Axes[axis]
	}
	return dataset.NewArray(set.Coordinates(0, axis), 1, set.Grid()[axis])
}

// pointSides names the two kinds of points, as arrays and among the statistics.
var pointSides = [2]string{"points", "target_points"}

// bundle is a set as the inputs of a program. Each array has a row for every sample, or one that they share.
type bundle struct {
	arrays     map[string]dataset.Array
	targetGrid []int
	// missing allows for NaN in the targets, and ragged for absent points on either side.
	missing bool
	ragged  [2]bool
}

func (l layout) bundle(set dataset.Set) bundle {
	set = withField(set, l.Grid)
	b := bundle{arrays: map[string]dataset.Array{}, targetGrid: set.TargetGrid, missing: set.Missing}
	switch {
	case set.TargetGrid != nil || set.TargetPoints.Len() > 0:
	case l.TargetDimensions > 0:
		set.TargetPoints = set.Points
	default:
		b.targetGrid = l.TargetGrid
	}
	add := func(name string, a dataset.Array) {
		if a.Len() > 0 {
			b.arrays[name] = a
		}
	}
	add("inputs", set.Inputs)
	add("params", set.Params)
	add("targets", set.Targets)
	for i, points := range []dataset.Array{set.Points, set.TargetPoints} {
		if b.ragged[i] = len(points.Shape) == 3; len(points.Shape) == 2 {
			points.Shape = append([]int{1}, points.Shape...)
		}
		add(pointSides[i], points)
		b.missing = b.missing || b.ragged[i]
	}
	for axis := 0; set.Points.Len() == 0 && axis < len(set.Grid()); axis++ {
		add(fmt.Sprint("axis ", axis), coordinates(set, axis))
	}
	return b
}

// String is all that a compiled program depends on.
func (b bundle) String() string { return fmt.Sprint(b.arrays, b.targetGrid, b.missing, b.ragged) }

func (b bundle) tensors() trace.Tensors { return toTensors(b.arrays, "") }

// batch declares the arrays as inputs. Rows picks samples from them on the
// device; with nil they are the batch itself, whose rows are the input "index".
func (n *Network) batch(pass *trace.Pass, b bundle, rows *graph.Node) (in blocks.Input, target *graph.Node) {
	take := func(name string) *graph.Node {
		a, ok := b.arrays[name]
		if !ok {
			return nil
		}
		x := pass.Program.Input(name, dtypes.Float32, a.Shape...)
		if rows != nil && a.Len() == b.arrays["inputs"].Len() {
			x = graph.Gather(x, graph.InsertAxes(rows, -1))
		}
		return graph.ConvertDType(x, pass.DType)
	}
	s, l := blocks.Root(pass), n.layout
	in = blocks.Input{
		Field: take("inputs"), Params: take("params"), Index: rows, Missing: b.missing,
		Outputs: l.Outputs, TrainedGrid: l.Grid, TrainedSamples: l.samples,
		FieldScale: scale(s, "field", l.Channels), TargetScale: scale(s, "target", l.Outputs),
		AxisScale: scale(s, "axis", l.axes()), LogStepScale: scale(s, "log_step", l.axes()),
	}
	if l.Params > 0 {
		in.ParamScale = scale(s, "param", l.Params)
	}
	if rows == nil {
		in.Index = pass.Program.Input("index", dtypes.Int32, in.Batch())
	}
	if l.Dimensions > 0 {
		in.Points, in.Box = l.places(s, 0, take(pointSides[0]), b.ragged[0]), scale(s, pointSides[0], l.Dimensions)
	}
	for axis := 0; l.Dimensions == 0 && axis < len(l.Grid); axis++ {
		in.Axes = append(in.Axes, take(fmt.Sprint("axis ", axis)))
	}
	if points := take(pointSides[1]); points != nil {
		in.Output = l.places(s, 1, points, b.ragged[1])
	} else if b.targetGrid != nil {
		in.Output = &blocks.Places{Grid: b.targetGrid, Trained: l.TargetGrid}
	}
	if l.gaps || b.ragged[0] {
		in = filled(s, in, l.gaps)
	}
	return in, take("targets")
}

func scale(root *blocks.Scope, name string, channels int) blocks.Scale {
	s := root.Frozen().In(statistics + name)
	return blocks.Scale{Mean: s.Weight("mean", nil, channels), Spread: s.Weight("spread", nil, channels)}
}

// places turns one side's coordinates into positions. Target points that training did not have take the
// inputs' box, or else are positions already. They have no Anchors.
func (l layout) places(s *blocks.Scope, side int, points *graph.Node, ragged bool) *blocks.Places {
	p, axes := &blocks.Places{Grid: []int{points.Shape().Dim(1)}, Points: points}, points.Shape().Dim(2)
	if name := pointSides[side]; l.anchors[side] > 0 {
		p.Points, p.Trained = scale(s, name, axes).Encode(points), []int{l.anchors[side]}
		p.Anchors = graph.InsertAxes(s.Frozen().In(statistics+name).Weight("anchors", nil, l.anchors[side], axes), 0)
	} else if l.Dimensions > 0 {
		p.Points = scale(s, pointSides[0], axes).Encode(points)
	}
	if ragged {
		there := graph.IsFinite(points)
		p.Points = graph.Where(there, p.Points, graph.ZerosLike(points))
		p.Present = graph.SliceAxis(graph.ConvertDType(there, points.DType()), 2, graph.AxisElem(0))
	}
	return p
}

// filled puts each channel's mean where the field is NaN. With marks it adds the channels that say where.
func filled(s *blocks.Scope, in blocks.Input, marks bool) blocks.Input {
	known, channels := graph.IsFinite(in.Field), in.Field.Shape().Dim(-1)
	in.Field = graph.Where(known, in.Field, graph.BroadcastToShape(graph.ExpandLeftToRank(in.FieldScale.Mean, in.Field.Rank()), in.Field.Shape()))
	if marks {
		ones := s.Constant(slices.Repeat([]float64{1}, channels), channels)
		in.Field = blocks.Join(in.Field, graph.ConvertDType(known, in.Field.DType()))
		in.FieldScale = blocks.Scale{Mean: blocks.Join(in.FieldScale.Mean, ones), Spread: blocks.Join(in.FieldScale.Spread, ones)}
	}
	return in
}
