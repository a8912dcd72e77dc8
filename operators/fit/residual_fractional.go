package fit

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// FractionalResidual is the misfit of D u = μu + gain·f with u(0) = u₀, where D is the tempered Caputo
// derivative, f the input and the grid is time. It takes the equation's integral form, which holds the start too:
//
//	r = u − u₀·e^(−σt) − I[μu + gain·f],    I h = 1/Γ(α) ∫₀ᵗ (t − s)^(α−1)·e^(−σ(t−s))·h(s) ds
//
// I is exact where e^(σs)·h is linear between the nodes, and costs their number squared. The loss is [Batch.Size] of r.
type FractionalResidual struct {
	Residual
	// Alpha is the order, and Sigma the tempering. With an Alpha of 0 they are the sample's first param, and any second.
	Alpha, Sigma float64
	Mu, U0       float64
	Gain         float64 `default:"1"`
	// Shifted tempers u − u₀ in place of u. Held takes f as constant over the step before each node, as pulses are.
	Shifted, Held bool
}

// Revision changes whenever the same settings give another result.
func (FractionalResidual) Revision() int { return 1 }

// OnBatch implements [Objective].
func (r FractionalResidual) OnBatch(b Batch) *graph.Node {
	in := b.Input
	if b.onOneGrid("FractionalResidual"); len(in.Axes) != 1 || in.Outputs != 1 || in.Grid()[0] < 2 {
		blocks.Refuse("FractionalResidual needs one output channel on a grid of times alone, not %d on %v", in.Outputs, in.Grid())
	}
	r = blocks.Defaults(r)
	alpha, sigma := r.orders(b)
	n, t := in.Grid()[0], in.Axes[0]
	part := func(x *graph.Node, from, to int) *graph.Node { return graph.SliceAxis(x, 2, graph.AxisRange(from, to)) }
	ages := graph.MaxScalar(graph.Sub(graph.InsertAxes(t, 2), graph.InsertAxes(t, 1)), 0) // t_i − t_j, [·, i, j]
	steps := graph.InsertAxes(graph.Sub(graph.SliceAxis(t, 1, graph.AxisRange(1, n)), graph.SliceAxis(t, 1, graph.AxisRange(0, n-1))), 1)

	// The response to a unit step of age a is a^α/Γ(α + 1). Its mean over each step is taken by expm1, as a difference would cancel.
	responses := graph.Div(graph.Exp(graph.Mul(alpha, graph.Log(ages))), gamma(graph.OnePlus(alpha)))
	older := part(ages, 0, n-1)
	shares := graph.MinScalar(graph.Div(steps, graph.Max(older, steps)), 1-1e-7)
	means := graph.Div(graph.Mul(part(responses, 0, n-1), graph.Neg(graph.Expm1(graph.Mul(graph.OnePlus(alpha), graph.Log1p(graph.Neg(shares)))))),
		graph.Mul(graph.OnePlus(alpha), shares))
	edges := graph.Concatenate([]*graph.Node{part(responses, 0, 1), means, graph.ZerosLike(part(responses, 0, 1))}, 2)
	fading := graph.Exp(graph.Neg(graph.Mul(sigma, ages)))
	integral := func(weights, h *graph.Node) *graph.Node {
		return graph.ReduceAndKeep(graph.Mul(graph.StopGradient(weights), graph.Transpose(h, 1, 2)), graph.ReduceSum, 2)
	}
	linear := graph.Mul(graph.Sub(part(edges, 0, n), part(edges, 1, n+1)), fading)

	own, forcing := graph.MulScalar(b.Prediction, r.Mu), graph.MulScalar(in.Field, r.Gain)
	var history *graph.Node
	if r.Held {
		held := graph.Mul(graph.Sub(part(responses, 0, n-1), part(responses, 1, n)), graph.Sqrt(graph.Mul(part(fading, 0, n-1), part(fading, 1, n))))
		history = graph.Add(integral(linear, own), integral(held, graph.SliceAxis(forcing, 1, graph.AxisRange(1, n))))
	} else {
		history = integral(linear, graph.Add(own, forcing))
	}
	start := part(fading, 0, 1)
	if r.Shifted {
		start = graph.OnesLike(start)
	}
	return b.Size(graph.Sub(graph.Sub(b.Prediction, graph.MulScalar(start, r.U0)), history))
}

// orders are α and σ, each [1 or batch, 1, 1].
func (r FractionalResidual) orders(b Batch) (alpha, sigma *graph.Node) {
	params := b.Input.Params
	if !(r.Alpha >= 0 && r.Alpha <= 1 && r.Sigma >= 0) || r.Alpha == 0 && params == nil {
		blocks.Refuse("FractionalResidual has Alpha %g and Sigma %g: it needs 0 < α ≤ 1 and σ ≥ 0, or an Alpha of 0 and samples whose params are those", r.Alpha, r.Sigma)
	}
	alpha, sigma = b.Scope.Constant([]float64{r.Alpha}, 1, 1, 1), b.Scope.Constant([]float64{r.Sigma}, 1, 1, 1)
	param := func(i int) *graph.Node { return graph.Reshape(graph.SliceAxis(params, 1, graph.AxisElem(i)), -1, 1, 1) }
	if r.Alpha == 0 {
		if alpha = param(0); params.Shape().Dim(1) > 1 {
			sigma = param(1)
		}
	}
	return alpha, sigma
}

// gamma is Γ(z) for z from 1 to 2, by Stirling's series at z + 4, to about 1e-6.
func gamma(z *graph.Node) *graph.Node {
	shifted := graph.OnesLike(z)
	for range 4 {
		shifted, z = graph.Mul(shifted, z), graph.OnePlus(z)
	}
	series := graph.Sub(graph.Reciprocal(graph.MulScalar(z, 12)), graph.Reciprocal(graph.MulScalar(graph.Mul(z, graph.Square(z)), 360)))
	logarithm := graph.Add(graph.Sub(graph.Mul(graph.AddScalar(z, -0.5), graph.Log(z)), z), series)
	return graph.Div(graph.MulScalar(graph.Exp(logarithm), math.Sqrt(2*math.Pi)), shifted)
}
