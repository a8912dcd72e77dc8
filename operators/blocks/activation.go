package blocks

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// GELU is x·Φ(x), with the exact normal distribution function.
func GELU(x *graph.Node) *graph.Node {
	return graph.Mul(graph.MulScalar(x, 0.5), graph.OnePlus(graph.Erf(graph.MulScalar(x, 1/math.Sqrt2))))
}

// ReLU is max(x, 0), with slope 0 at 0.
func ReLU(x *graph.Node) *graph.Node {
	return graph.Where(graph.IsNonPositive(x), graph.ZerosLike(x), x)
}
