package gradients

import (
	"fmt"
	"reflect"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// While replaces state by step(state) as long as goOn(state) holds. It has no gradient.
// Neither function may use a node from outside, so what they need belongs in the state.
func While(state []*graph.Node, goOn func(state []*graph.Node) *graph.Node, step func(state []*graph.Node) []*graph.Node) []*graph.Node {
	g := state[0].Graph()
	closure := func(body func([]*graph.Node) []*graph.Node) *graph.Function {
		defer withoutCaches(g, "scalars", "tensorConstants")()
		defer withoutCaches(*private[backends.Builder](g, "builder"), "cacheReductions", "cacheArgMinMax", "cacheSelections")()
		return graph.NewClosure(g, func(g *graph.Graph) []*graph.Node {
			defer asMain(g)()
			inner := make([]*graph.Node, len(state))
			for i, outer := range state {
				inner[i] = graph.Parameter(g, fmt.Sprintf("state%d_%d", len(g.Nodes()), i), outer.Shape())
			}
			return body(inner)
		})
	}
	return graph.While(closure(func(s []*graph.Node) []*graph.Node { return []*graph.Node{goOn(s)} }), closure(step), state...)
}

// asMain lets the function that is being built have loops, branches and sorts of its own: GoMLX gives every closure to the main function.
func asMain(g *graph.Graph) (restore func()) {
	main := privateField(*private[backends.Builder](g, "builder"), "mainFn")
	outer := reflect.ValueOf(main.Interface())
	main.Set(reflect.ValueOf(*private[backends.Function](g.CurrentFunc(), "backendFunc")))
	return func() { main.Set(outer) }
}

// withoutCaches empties maps in which GoMLX keeps constants and reductions, since they would cross a loop's border.
func withoutCaches(owner any, names ...string) (restore func()) {
	var caches, outer []reflect.Value
	for _, name := range names {
		cache := privateField(owner, name)
		caches, outer = append(caches, cache), append(outer, reflect.ValueOf(cache.Interface()))
		cache.Set(reflect.MakeMap(cache.Type()))
	}
	return func() {
		for i, cache := range caches {
			cache.Set(outer[i])
		}
	}
}
