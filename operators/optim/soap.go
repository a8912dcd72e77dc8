package optim

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/oplab/oplab/operators/blocks"
)

// SOAP is Adam in the eigenbases of GGᵀ and GᵀG, the running means of each
// weight matrix's gradient G with itself (Vyas et al., 2024). For a slightly
// dearer step it usually ends at a much smaller error than Adam. Try rates from 3e-3 to 1e-2.
//
// A vector gets plain Adam. A weight with more than two axes, such as a spectral
// weight or a convolution kernel, is rotated along its two longest.
type SOAP struct {
	// Beta1 is the memory of the mean gradient, unless the schedule moves it.
	// Beta2 is that of its square, and of GGᵀ and GᵀG.
	Beta1   float64 `default:"0.95"`
	Beta2   float64 `default:"0.95"`
	Epsilon float64 `default:"1e-12"`
	// Decay shrinks the weights as in [AdamW].
	Decay float64 `default:"0"`
	// Every is the number of steps between refreshes of the eigenbases, which start
	// as the identity. It doubles after 20 refreshes, and again after 30 more.
	Every int `default:"10"`
	// MaxSide is the longest axis that is rotated. A refresh costs its cube.
	MaxSide int `default:"256"`
}

// Revision changes whenever the same settings give another result.
func (SOAP) Revision() int { return 1 }

// Update implements [Optimizer]. Moments and factors are kept in the rotated
// coordinates, where float32 resolves small eigenvalues beside large ones.
func (s SOAP) Update(step Step) []*graph.Node {
	s = blocks.Defaults(s)
	checkMemories(s.Beta1, s.Beta2)
	beta1, share2 := step.beta1(s.Beta1), step.scalar(1-s.Beta2)
	rate := graph.Div(step.Rate, step.warmth(graph.Log(beta1)))
	correction := graph.Rsqrt(step.warmth(step.scalar(math.Log(s.Beta2))))
	updated := make([]*graph.Node, len(step.Weights))
	for i, w := range step.Weights {
		name, g, dims := step.Names[i], step.Gradients[i], w.Shape().Dimensions
		axes := s.rotatedAxes(dims)
		bases := make([]*graph.Node, len(axes))
		for k, axis := range axes {
			bases[k] = graph.Add(step.State.Get(turnName(name, axis), dims[axis], dims[axis]), identity(w, dims[axis]))
			g = rotate(g, axis, bases[k], 0)
		}
		for _, axis := range axes {
			step.average(factorName(name, axis), gram(g, axis), share2)
		}
		m := step.average("m/"+name, g, graph.OneMinus(beta1))
		v := step.average("v/"+name, graph.Square(g), share2)
		direction := graph.Div(m, graph.AddScalar(graph.Mul(graph.Sqrt(v), correction), s.Epsilon))
		for k, axis := range axes {
			direction = rotate(direction, axis, bases[k], 1)
		}
		updated[i] = graph.Sub(step.shrink(w, s.Decay), graph.Mul(rate, direction))
	}
	return updated
}

// turnName holds an eigenbasis less the identity, since state starts at zero.
func turnName(weight string, axis int) string   { return fmt.Sprintf("turn%d/%s", axis, weight) }
func factorName(weight string, axis int) string { return fmt.Sprintf("factor%d/%s", axis, weight) }

// rotatedAxes are the two longest axes within the limit, and the later ones among equals.
func (s SOAP) rotatedAxes(dims []int) (axes []int) {
	for axis, n := range dims {
		if len(dims) > 1 && n > 1 && n <= s.MaxSide {
			axes = append(axes, axis)
		}
	}
	slices.SortStableFunc(axes, func(a, b int) int { return dims[a] - dims[b] })
	return axes[max(len(axes)-2, 0):]
}

func identity(like *graph.Node, n int) *graph.Node {
	g, square := like.Graph(), shapes.Make(like.DType(), n, n)
	return graph.ConvertDType(graph.Equal(graph.Iota(g, square, 0), graph.Iota(g, square, 1)), like.DType())
}

// around is the number of entries before and after an axis, in row-major order.
func around(dims []int, axis int) (outer, inner int) {
	return shapes.Shape{Dimensions: dims[:axis]}.Size(), shapes.Shape{Dimensions: dims[axis+1:]}.Size()
}

// rotate contracts an axis of x with one of basis: 0 goes into its coordinates, 1 comes back.
func rotate(x *graph.Node, axis int, basis *graph.Node, side int) *graph.Node {
	dims, pair := x.Shape().Dimensions, []string{"nk", "kn"}[side]
	switch outer, inner := around(dims, axis); {
	case inner == 1:
		x = graph.Einsum("an,"+pair+"->ak", graph.Reshape(x, outer, -1), basis)
	case outer == 1:
		x = graph.Einsum(pair+",nb->kb", basis, graph.Reshape(x, -1, inner))
	default:
		x = graph.Einsum("anb,"+pair+"->akb", graph.Reshape(x, outer, -1, inner), basis)
	}
	return graph.Reshape(x, dims...)
}

// gram contracts x with itself over every axis but one.
func gram(x *graph.Node, axis int) *graph.Node {
	outer, inner := around(x.Shape().Dimensions, axis)
	if inner == 1 {
		x = graph.Reshape(x, outer, -1)
		return graph.Einsum("an,ak->nk", x, x)
	}
	x = graph.Reshape(graph.Transpose(graph.Reshape(x, outer, -1, inner), 0, 1), -1, outer*inner)
	return graph.Einsum("nb,kb->nk", x, x)
}
