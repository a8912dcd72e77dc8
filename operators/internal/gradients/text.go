package gradients

import (
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Portable is an XLA backend on which graphs get nothing that is meant for one plugin: no kernels, and no barriers.
type Portable struct{ backends.Backend }

// Description hides which plugin it is.
func (Portable) Description() string { return "portable StableHLO" }

// StableHLO ends a graph with these results and gives its text, which GoMLX only ever hands to the compiler.
func StableHLO(g *graph.Graph, results []*graph.Node) ([]byte, error) {
	g.CurrentFunc().Return(results, nil)
	return privateField(*private[backends.Builder](g, "builder"), "builder").Interface().(interface{ Build() ([]byte, error) }).Build()
}

// Replace has all later uses of a node take the value of another, of the same shape.
func Replace(node, by *graph.Node) {
	*private[[]backends.Value](node, "outputOps") = []backends.Value{backendValue(by)}
}
