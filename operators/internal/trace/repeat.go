package trace

import (
	"maps"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// Turns names the int32 input that says how often [Program.Repeat] runs its body.
const Turns = "turns"

// Repeat runs the program that body builds several times in one launch, up to most. An output
// is the next turn's input of the same name. The inputs and outputs that are named in each
// differ: they gain a first axis of length most, with a row for each turn.
func (p *Program) Repeat(most int, each []string, body func(p *Program)) {
	// A loop's state is declared before its body, so a first tracing learns what the body uses.
	draft := must(p.devices.build(p.mesh != nil, body))
	defer draft.Free()
	final := map[string]*graph.Node{}
	for i, name := range draft.outputs {
		final[name] = draft.results[i]
	}
	used := maps.Clone(final)
	maps.Copy(used, draft.inputs)
	// The outputs keep their order, on which XLA's choice of what to fuse depends.
	var names []string
	for _, name := range slices.Concat(draft.outputs, draft.order) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}

	state := []*graph.Node{graph.ScalarZero(p.Graph, dtypes.Int32), p.Input(Turns, dtypes.Int32)}
	for _, name := range names {
		shape := used[name].Shape()
		if slices.Contains(each, name) {
			shape = shapes.Make(shape.DType, append([]int{most}, shape.Dimensions...)...)
		}
		if draft.inputs[name] != nil {
			state = append(state, p.Input(name, shape.DType, shape.Dimensions...))
		} else {
			state = append(state, graph.Zeros(p.Graph, shape))
		}
	}
	state = gradients.While(state, func(s []*graph.Node) *graph.Node { return graph.LessThan(s[0], s[1]) }, func(s []*graph.Node) []*graph.Node {
		turn := &Program{Graph: p.Graph, devices: p.devices, mesh: p.mesh, constants: p.constants, inputs: map[string]*graph.Node{}, inLoop: true}
		// Rows are stored apart, so that a CPU fuses and rounds the body as it does outside a loop.
		for i, name := range names {
			if turn.inputs[name] = s[2+i]; slices.Contains(each, name) {
				dims := used[name].Shape().Dimensions
				row := graph.DynamicSlice(s[2+i], rowAt(s[2+i], s[0]), append([]int{1}, dims...))
				turn.inputs[name] = gradients.Stored(graph.Reshape(row, dims...))
			}
		}
		body(turn)
		next := slices.Clone(s)
		for i, name := range turn.outputs {
			at := 2 + slices.Index(names, name)
			if next[at] = turn.results[i]; slices.Contains(each, name) {
				next[at] = graph.DynamicUpdateSlice(s[at], graph.InsertAxes(gradients.Stored(next[at]), 0), rowAt(s[at], s[0]))
			}
		}
		next[0] = graph.OnePlus(s[0])
		return next
	})
	for i, name := range names {
		if final[name] != nil {
			p.Output(name, state[2+i])
		}
	}
}

// rowAt is the index at which a row of x starts.
func rowAt(x, row *graph.Node) []*graph.Node {
	return append([]*graph.Node{row}, slices.Repeat([]*graph.Node{graph.ZerosLike(row)}, x.Rank()-1)...)
}
