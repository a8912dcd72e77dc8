package gradients

import (
	"reflect"
	"unsafe"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Custom is y, a function of x alone, with a hand-written gradient: back maps
// the gradient at y to that at x. What back builds can be differentiated in turn.
func Custom(x, y *graph.Node, back func(v *graph.Node) *graph.Node) *graph.Node {
	node := graph.IdentityWithCustomGradient(y, func(_, v *graph.Node) *graph.Node { return back(v) })
	*private[[]*graph.Node](node, "inputNodes") = []*graph.Node{x}
	return node
}

type barriers interface {
	OptimizationBarrier(...backends.Value) ([]backends.Value, error)
}

// Stored is x, written to memory once. XLA otherwise repeats cheap arithmetic
// in every loop that reads it: for each sample of a broadcast, or inside a
// transpose, where nothing is vectorised. Off one CPU it is plain x, since a barrier blocks a GPU's fusion.
func Stored(x *graph.Node) *graph.Node {
	function, ok := (*private[backends.Function](x.Graph().CurrentFunc(), "backendFunc")).(barriers)
	if !ok || !OnOneCPU(x.Graph()) {
		return x
	}
	node := graph.Identity(x)
	values := private[[]backends.Value](node, "outputOps")
	held, err := function.OptimizationBarrier((*values)[0], (*values)[0]) // GoMLX drops a barrier of one value
	if err != nil {
		panic(err)
	}
	*values = held[:1]
	return node
}

// private reaches a field of one of GoMLX's structs.
func private[T any](owner any, name string) *T {
	return privateField(owner, name).Addr().Interface().(*T)
}

// privateField is the same for a field whose type is private too.
func privateField(owner any, name string) reflect.Value {
	mustBeTested()
	field := reflect.ValueOf(owner).Elem().FieldByName(name)
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}
