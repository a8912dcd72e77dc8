package operators

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// Transolver is the model with slice attention of Wu et al. (2024). Each layer shares its n tokens x
// out among a few slices, lets those attend to each other, and hands the result back:
//
//	w = softmax over slices of (x·A)/τ,    z_j = Σ_i w_ij·(x_i·B) / Σ_i w_ij,    y_i = Σ_j w_ij·attention(z)_j
//
// Its cost is linear in n, and it knows of a mesh only the coordinates, so it serves points as it does any grid.
// The authors predict at the input's points. Any others are further tokens here, which read the slices and add nothing to them.
// It records each layer's w as "layer/0/slices" and so on: [batch, tokens, heads, slices].
type Transolver struct {
	// Width is the number of channels of a token, which the Heads share equally.
	Width int `default:"32"`
	Heads int `default:"2"`
	// Layers is the depth.
	Layers int `default:"3"`
	// Slices is their number in each head.
	Slices int `default:"16"`
	// Waves is the typical number of periods across the domain of the positions' Fourier features.
	Waves float64 `default:"1"`
}

// Revision changes whenever the same settings give another result.
func (Transolver) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (t Transolver) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.OnGrid(t.ForwardAt(s, in, nil), in.Grid())
}

// ForwardAt predicts at any positions; nil stands for the input's nodes.
func (t Transolver) ForwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node {
	if t = blocks.Defaults(t); t.Width%t.Heads != 0 {
		blocks.Refuse("Transolver.Width is %d: it must be a multiple of Heads, which is %d", t.Width, t.Heads)
	}
	from, values := in.From(), in.Standard().Channels()
	x := t.embed(s.In("embed"), from.Positions(s), blocks.Tokens(values))
	sources := x.Shape().Dim(1)
	if positions != nil {
		x = graph.Concatenate([]*graph.Node{x, t.queries(s, in, values, positions)}, 1)
	}
	for i := range t.Layers {
		layer := s.In("layer", i)
		x = graph.Add(x, t.attend(layer, blocks.LayerNorm(layer.In("norm1"), x, 1e-5), sources, from.Present))
		x = blocks.Residual(x, blocks.MLP(layer.In("mlp"), blocks.LayerNorm(layer.In("norm2"), x, 1e-5), 2*t.Width, t.Width))
	}
	if positions != nil {
		x = graph.SliceAxis(x, 1, graph.AxisRangeToEnd(sources))
	}
	return in.TargetScale.Decode(blocks.Linear(s.In("output"), blocks.LayerNorm(s.In("norm"), x, 1e-5), in.Outputs))
}

func (t Transolver) embed(s *blocks.Scope, positions, values *graph.Node) *graph.Node {
	waves := blocks.FourierFeatures(s.In("fourier"), positions, t.Width/2+1, t.Waves)
	return blocks.MLP(s, blocks.Join(values, graph.AddScalar(graph.MulScalar(positions, 2), -1), waves), 2*t.Width, t.Width)
}

// queries start from the input's values there. In a space of their own they start from the mean of those.
func (t Transolver) queries(s *blocks.Scope, in blocks.Input, values, positions *graph.Node) *graph.Node {
	if in.Output != nil {
		s = s.In("query")
	}
	if sameSpace(in) {
		return t.embed(s.In("embed"), positions, in.From().At(values, positions))
	}
	return t.embed(s.In("embed"), positions, meanOver(blocks.Tokens(values), in.From().Present))
}

// meanOver is the mean of the tokens that are present, [batch, 1, channels].
func meanOver(x, present *graph.Node) *graph.Node {
	if present == nil {
		return graph.ReduceAndKeep(x, graph.ReduceMean, 1)
	}
	return graph.Div(graph.ReduceAndKeep(graph.Mul(x, present), graph.ReduceSum, 1), graph.ReduceAndKeep(present, graph.ReduceSum, 1))
}

// attend is slice attention, in which only the first so many tokens fill the slices.
func (t Transolver) attend(s *blocks.Scope, x *graph.Node, sources int, present *graph.Node) *graph.Node {
	batch, each, all := x.Shape().Dim(0), t.Width/t.Heads, t.Heads*t.Slices
	temperature := s.Weight("temperature", blocks.Filled(0.5), 1, t.Heads, 1)
	matrix := graph.Div(s.In("slice").Weight("weight", blocks.FanIn(t.Width/4+1), t.Width, t.Heads, t.Slices), graph.MaxScalar(temperature, 0.05))
	w := graph.Softmax(graph.Reshape(blocks.Apply(x, graph.Reshape(matrix, t.Width, all)), batch, -1, t.Heads, t.Slices), -1)
	s.Record("slices", w)
	w = graph.Reshape(w, batch, -1, all)

	first := func(x *graph.Node) *graph.Node { return graph.SliceAxis(x, 1, graph.AxisRange(0, sources)) }
	filling := first(w)
	if present != nil {
		filling = graph.Mul(filling, present)
	}
	// B is linear, so it acts on the slices' means, which are fewer than the tokens. So does the map of the output.
	means := graph.Div(graph.Einsum("bns,bnc->bsc", filling, first(x)), graph.AddScalar(graph.InsertAxes(graph.ReduceSum(filling, 1), -1), 1e-5))
	z := graph.Einsum("bhsc,hce->bhse", graph.Reshape(means, batch, t.Heads, t.Slices, t.Width), s.In("token").Weight("weight", blocks.FanIn(t.Width), t.Heads, t.Width, each))
	q, k, v := blocks.Project(s.In("query"), z, each), blocks.Project(s.In("key"), z, each), blocks.Project(s.In("value"), z, each)
	scores := graph.DivScalar(graph.Einsum("bhse,bhte->bhst", q, k), math.Sqrt(float64(each)))
	z = graph.Einsum("bhst,bhte->bhse", graph.Softmax(scores, -1), v)
	z = graph.Einsum("bhse,hec->bhsc", z, s.In("out").Weight("weight", blocks.FanIn(t.Width), t.Heads, each, t.Width))
	return graph.Einsum("bns,bsc->bnc", w, graph.Reshape(z, batch, all, t.Width))
}
