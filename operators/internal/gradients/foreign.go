package gradients

import (
	"reflect"
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// Text is an attribute of an operation, as StableHLO spells it.
type Text string

// ToStableHLO is how go-xla asks for it.
func (t Text) ToStableHLO() string { return string(t) }

// Foreign calls a function that the plugin knows as target, and gives float32 results with no gradient.
// Choose sets its attribute, and how many of the results exist. It can be called again until the graph is compiled.
//
// go-xla cannot write a custom call, so this writes a barrier with the same results, and then rewrites it.
func Foreign(target string, arguments []*graph.Node, dims [][]int) (results []*graph.Node, choose func(attribute Text, results int)) {
	g := arguments[0].Graph()
	zero := graph.ScalarZero(g, arguments[0].DType())
	var blanks []backends.Value
	for _, d := range dims {
		node := graph.StopGradient(graph.BroadcastToDims(zero, d...))
		results, blanks = append(results, node), append(blanks, backendValue(node))
	}
	held, err := (*private[backends.Function](g.CurrentFunc(), "backendFunc")).(barriers).OptimizationBarrier(blanks...)
	if err != nil {
		panic(err)
	}
	for i, node := range results {
		*private[[]backends.Value](node, "outputOps") = held[i : i+1]
	}
	statement := privateField(privateField(held[0], "value").Interface(), "stmt").Elem()
	inputs, outputs := statement.FieldByName("Inputs"), statement.FieldByName("Outputs")
	inputs.SetZero()
	for _, node := range arguments {
		inputs.Set(reflect.Append(inputs, privateField(backendValue(node), "value")))
	}
	const customCall, typedInterface = 94, int32(4)
	statement.FieldByName("OpType").SetInt(customCall)
	return results, func(attribute Text, results int) {
		statement.FieldByName("Attributes").Set(reflect.ValueOf(map[string]any{"call_target_name": target, "api_version": typedInterface, "backend_config": attribute}))
		outputs.SetLen(results)
	}
}

func backendValue(node *graph.Node) backends.Value {
	return (*private[[]backends.Value](node, "outputOps"))[0]
}

// Of is y as a function of several inputs, with a hand-written gradient and a note for [Note] to find.
func Of(inputs []*graph.Node, y *graph.Node, note any, back func(v *graph.Node) []*graph.Node) *graph.Node {
	node := graph.Identity(y)
	*private[[]*graph.Node](node, "inputNodes") = slices.Clone(inputs)
	*private[graph.VJP](node, "customVJP") = func(_ *graph.Node, v []*graph.Node, _ shapes.Shape) []*graph.Node { return back(v[0]) }
	return WithNote(node, note)
}

// WithNote leaves a note on a node, and returns it.
func WithNote(node *graph.Node, note any) *graph.Node {
	operation := private[graph.NodeInputs](node, "inputs")
	*operation = noted{*operation, note}
	return node
}

type noted struct {
	graph.NodeInputs
	note any
}

// Note is what was left on a node, or nil.
func Note(node *graph.Node) any {
	operation, _ := (*private[graph.NodeInputs](node, "inputs")).(noted)
	return operation.note
}
