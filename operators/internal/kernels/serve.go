// Package kernels fuses layers for a CPU. XLA makes a pass over memory for each operation
// between two products. A kernel takes a tile of rows through a whole layer while it is in
// cache. For the gradient it keeps the hidden values that are dear, and computes the others again.
//
// Each kernel is a small program, written here and run by operators/device/internal/tiles. It stands
// in for a reference graph, which serves other devices and number types, and second derivatives.
package kernels

import (
	"sync/atomic"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// Target is the name under which a plugin must know the function that runs programs.
const Target = "oplab_tiles_1"

type server struct {
	backend backends.Backend
	threads int
	wide    bool
}

var served atomic.Pointer[server]

// Serve has later graphs of this backend, and of no other, use kernels on so many threads. Nil turns them off.
// Wide says that they run with AVX-512.
func Serve(backend backends.Backend, threads int, wide bool) {
	served.Store(&server{backend, threads, wide})
}

const (
	// With fewer rows a product is limited by reading its weights, and XLA does as well.
	fewestRows = 32
	// A larger matrix does not stay in cache beside a tile.
	mostWeights = 1 << 17
)

// ServesBackend reports whether a backend has kernels.
func ServesBackend(backend backends.Backend) bool {
	s := served.Load()
	return s != nil && s.backend == backend
}

// Serves reports whether layers on x [..., channels] run as kernels.
func Serves(x *graph.Node) bool {
	return ServesBackend(x.Graph().Backend()) && gradients.OnOneCPU(x.Graph()) &&
		x.DType() == dtypes.Float32 && x.Rank() > 1 && x.Shape().Size() > 0 && rowsOf(x) >= fewestRows
}

func rowsOf(x *graph.Node) int { return x.Shape().Size() / widthOf(x) }

func widthOf(x *graph.Node) int { return x.Shape().Dim(-1) }
