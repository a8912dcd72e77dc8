package blocks

import (
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// ExponentialFilters convolves signals f [batch, series, n], given at the
// rising times t [1 or batch, n], with exp(−λt) for each of the rates λ ≥ 0, [count].
// Both results are [batch, series, n, count], and are zero at the first node.
//
// On the step from t_{j−1} to t_j, of length h_j, level integrates the value
// f_j, and slope the ramp (f_j − f_{j−1})·(t_j − s)/h_j. So level is the exact
// convolution of a signal that holds each value over the step before its node,
// and level − slope that of a signal that is linear between nodes. The cost is linear in n.
func ExponentialFilters(f, t, rates *graph.Node) (level, slope *graph.Node) {
	f, t = graph.InsertAxes(f, -1), graph.Reshape(t, t.Shape().Dim(0), 1, -1, 1)
	rates = alongLast(rates, t)
	h := graph.Sub(t, delayed(t, nodeRange(t, 0, 1)))
	rise := graph.Sub(f, delayed(f, nodeRange(f, 0, 1)))
	flat, ramp := stepIntegrals(graph.Mul(h, rates))
	return decayingSums(graph.Mul(f, graph.Mul(h, flat)), t, rates), decayingSums(graph.Mul(rise, graph.Mul(h, ramp)), t, rates)
}

// stepIntegrals are ∫e^(−zs) ds and ∫s·e^(−zs) ds over [0, 1]. The closed form
// cancels at small z, where the series Σ (−z)^k/(k!·(k + 2)) takes over.
func stepIntegrals(z *graph.Node) (flat, ramp *graph.Node) {
	const terms = 12
	small, large := graph.MinScalar(z, 1), graph.MaxScalar(z, 1)
	series := graph.ZerosLike(z)
	for k := float64(terms - 1); k >= 0; k-- {
		series = graph.AddScalar(graph.Mul(series, graph.MulScalar(small, -1/(k+1))), 1/(k+2))
	}
	decay := graph.Exp(graph.Neg(z))
	closed := graph.Div(graph.Div(graph.OneMinus(graph.Mul(decay, graph.OnePlus(large))), large), large)
	ramp = graph.Where(graph.LessThan(z, large), series, closed)
	return graph.Add(decay, graph.Mul(z, ramp)), ramp
}

// decayingSums is y_i = Σ_{j≤i} exp(−λ(t_i − t_j))·x_j along axis 2. It merges
// neighbours in pairs, solves that problem of half the size, and fills in the
// other nodes, so rounding grows as log n.
func decayingSums(x, t, rates *graph.Node) *graph.Node {
	n := x.Shape().Dim(2)
	if n == 1 {
		return x
	}
	decay := func(from, to *graph.Node) *graph.Node { return graph.Exp(graph.Mul(graph.Sub(from, to), rates)) }
	xEven, xOdd := pairs(x)
	tEven, tOdd := pairs(t)
	odd := decayingSums(graph.Add(xOdd, graph.Mul(decay(tEven, tOdd), xEven)), tOdd, rates)
	before, tBefore := delayed(odd, graph.ZerosLike(nodeRange(odd, 0, 1))), delayed(tOdd, nodeRange(t, 0, 1))
	even := graph.Add(xEven, graph.Mul(decay(tBefore, tEven), before))
	dims := x.Shape().Dimensions
	return nodeRange(graph.Reshape(graph.Concatenate([]*graph.Node{even, odd}, 3), dims[0], dims[1], -1, dims[3]), 0, n)
}

// pairs parts the even nodes from the odd. An odd count repeats its last node.
func pairs(x *graph.Node) (even, odd *graph.Node) {
	dims := x.Shape().Dimensions
	if n := dims[2]; n%2 == 1 {
		x = graph.Concatenate([]*graph.Node{x, nodeRange(x, n-1, n)}, 2)
	}
	halves := graph.Split(graph.Reshape(x, dims[0], dims[1], -1, 2*dims[3]), 3, 2)
	return halves[0], halves[1]
}

// delayed moves x one node later, and starts it with first.
func delayed(x, first *graph.Node) *graph.Node {
	return nodeRange(graph.Concatenate([]*graph.Node{first, x}, 2), 0, x.Shape().Dim(2))
}

func nodeRange(x *graph.Node, from, to int) *graph.Node {
	return graph.SliceAxis(x, 2, graph.AxisRange(from, to))
}
