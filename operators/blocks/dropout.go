package blocks

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// Random is uniform on [0, 1), new at each call and each training step. It
// hashes the run's seed, the step and each entry's place, so a resumed run
// draws the same numbers, on any device.
func (s *Scope) Random(dims ...int) *graph.Node {
	if !s.Training() {
		Refuse("random numbers exist only in a training step: ask Scope.Training first")
	}
	s.pass.Draws++
	key := scramble(graph.AddScalar(s.pass.Key, uint32(s.pass.Draws)*0x9e3779b9))
	place := graph.IotaFull(key.Graph(), shapes.Make(dtypes.Uint32, dims...))
	bits := scramble(graph.BitwiseXor(graph.MulScalar(graph.Add(place, key), uint32(0x9e3779b1)), graph.BroadcastToDims(scramble(key), dims...)))
	mantissa := graph.ConvertDType(graph.BitwiseShiftRightLogicalScalar(bits, 8), dtypes.Int32)
	return graph.MulScalar(graph.ConvertDType(mantissa, s.pass.DType), 1.0/(1<<24))
}

// scramble is the finalising mix of Appleby's MurmurHash3.
func scramble(x *graph.Node) *graph.Node {
	fold := func(x *graph.Node, bits int) *graph.Node {
		return graph.BitwiseXor(x, graph.BitwiseShiftRightLogicalScalar(x, bits))
	}
	x = graph.MulScalar(fold(x, 16), uint32(0x85ebca6b))
	x = graph.MulScalar(fold(x, 13), uint32(0xc2b2ae35))
	return fold(x, 16)
}

// Dropout zeroes each entry with probability rate, and scales the rest by
// 1/(1 − rate). Outside training it returns x.
func Dropout(s *Scope, x *graph.Node, rate float64) *graph.Node {
	return drop(s, x, rate, x.Shape().Dimensions)
}

// DropPath is Dropout of whole samples: stochastic depth (Huang et al., 2016), when x is a residual branch.
func DropPath(s *Scope, x *graph.Node, rate float64) *graph.Node {
	dims := slices.Repeat([]int{1}, x.Rank())
	dims[0] = x.Shape().Dim(0)
	return drop(s, x, rate, dims)
}

func drop(s *Scope, x *graph.Node, rate float64, dims []int) *graph.Node {
	if !(rate >= 0 && rate < 1) {
		Refuse("a drop rate is %g: it must be at least 0 and below 1", rate)
	}
	if rate == 0 || !s.Training() {
		return x
	}
	kept := graph.GreaterOrEqual(s.Random(dims...), graph.Scalar(x.Graph(), x.DType(), rate))
	return graph.Mul(x, graph.MulScalar(graph.ConvertDType(kept, x.DType()), 1/(1-rate)))
}
