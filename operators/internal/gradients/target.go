package gradients

import (
	"strings"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// IsCPU reports whether a backend is XLA's CPU plugin.
func IsCPU(backend backends.Backend) bool {
	return strings.HasPrefix(backend.Description(), "xla:cpu ")
}

// OnOneCPU reports whether a graph will run on one device of XLA's CPU plugin. It is
// false on a GPU and for a graph that is split over devices, where tricks for a CPU's loops do harm.
func OnOneCPU(g *graph.Graph) bool { return g.NumDevices() == 1 && IsCPU(g.Backend()) }
