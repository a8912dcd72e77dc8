package fit

import (
	"errors"
	"fmt"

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
	if set.Targets.Len() == 0 {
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

// arraysOf names a set's arrays as the inputs of a program.
func arraysOf(set dataset.Set) map[string]dataset.Array {
	arrays := map[string]dataset.Array{"inputs": set.Inputs}
	if set.Params.Len() > 0 {
		arrays["params"] = set.Params
	}
	if set.Targets.Len() > 0 {
		arrays["targets"] = set.Targets
	}
	for axis := range set.Grid() {
		arrays[fmt.Sprint("axis ", axis)] = coordinates(set, axis)
	}
	return arrays
}

// batch declares the arrays as inputs. Rows picks samples from them on the
// device; with nil they are the batch itself, whose rows are the input "index".
func (n *Network) batch(pass *trace.Pass, arrays map[string]dataset.Array, rows *graph.Node) (in blocks.Input, target *graph.Node) {
	take := func(name string) *graph.Node {
		a, ok := arrays[name]
		if !ok {
			return nil
		}
		x := pass.Program.Input(name, dtypes.Float32, a.Shape...)
		if rows != nil && a.Len() == arrays["inputs"].Len() {
			x = graph.Gather(x, graph.InsertAxes(rows, -1))
		}
		return graph.ConvertDType(x, pass.DType)
	}
	scale := func(name string, channels int) blocks.Scale {
		s := blocks.Root(pass).Frozen().In(statistics + name)
		return blocks.Scale{Mean: s.Weight("mean", nil, channels), Spread: s.Weight("spread", nil, channels)}
	}
	l := n.layout
	in = blocks.Input{
		Field: take("inputs"), Params: take("params"), Index: rows,
		Outputs: l.Outputs, TrainedGrid: l.Grid, TrainedSamples: l.samples,
		FieldScale: scale("field", l.Channels), TargetScale: scale("target", l.Outputs),
		AxisScale: scale("axis", len(l.Grid)), LogStepScale: scale("log_step", len(l.Grid)),
	}
	if l.Params > 0 {
		in.ParamScale = scale("param", l.Params)
	}
	if rows == nil {
		in.Index = pass.Program.Input("index", dtypes.Int32, in.Batch())
	}
	for axis := range l.Grid {
		in.Axes = append(in.Axes, take(fmt.Sprint("axis ", axis)))
	}
	return in, take("targets")
}
