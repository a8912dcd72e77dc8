package operators

import (
	"errors"
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// OFormer is the transformer that Li, Meidani and Farimani (2023) use for Darcy
// flow. Unlike [Transformer], it has layer normalisation and dropout, and
// standardises its input and output at each node. It works on grids and on points.
// The zero value is small; [DarcyOFormer] is the published one.
type OFormer struct {
	// Width is the number of channels of an encoder's token, and of each head. It is a multiple of twice the number of axes.
	Width int `default:"32"`
	// Layers is the depth of the encoder.
	Layers int `default:"2"`
	// Heads counts the heads of every attention layer.
	Heads int `default:"1"`
	// Latent is the decoder's width. It is such a multiple too.
	Latent int `default:"64"`
	// Dropout turns on the published rates: 0.05 after the embedding, and 0.03 in the encoder.
	Dropout bool
}

// DarcyOFormer is the published model, which stands for the 2D model of Shih's
// thesis: 2,556,417 parameters on (f, α, t, x).
func DarcyOFormer() OFormer {
	return OFormer{Width: 96, Layers: 6, Heads: 4, Latent: 256, Dropout: true}
}

// Revision changes whenever the same settings give another result.
func (OFormer) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (o OFormer) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	u := blocks.OnGrid(o.standardised(s, in, blocks.Tokens(in.Positions())), in.Grid())
	mean, spread := nodeScale(s.In("target"), in.To(), in.Outputs)
	return graph.Add(graph.Mul(u, spread), mean)
}

// ForwardAt predicts at any positions.
func (o OFormer) ForwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node {
	to := in.To()
	if to.Points != nil {
		to = to.Fixed()
	}
	mean, spread := nodeScale(s.In("target"), to, in.Outputs)
	return graph.Add(graph.Mul(o.standardised(s, in, positions), to.At(spread, positions)), to.At(mean, positions))
}

// standardised is the prediction at y, in each node's own units.
func (o OFormer) standardised(s *blocks.Scope, in blocks.Input, y *graph.Node) *graph.Node {
	o = blocks.Defaults(o)
	x := blocks.Tokens(in.Positions())
	z := o.encode(s, in, x) // [batch, n, latent]

	q := blocks.FourierFeatures(s.In("fourier"), y, o.Latent/2, 0.5)
	q = blocks.Project(s.In("query_embed", 1), blocks.GELU(blocks.Project(s.In("query_embed", 0), q, o.Latent)), o.Latent)
	turn := func(float64) float64 { return 16 }
	cross := blocks.Attention{Kind: Galerkin, Heads: o.Heads, Output: true, NearIdentity: "query key value", Present: in.From().Present}
	if sameSpace(in) {
		cross.Queries, cross.Keys = o.rotary(y, in, turn), o.rotary(x, in, turn)
	}
	q = graph.Add(q, cross.Apply(s.In("cross"), q, z)) // [batch, m, latent]
	q = graph.Add(q, blocks.GatedFeedForward(s.In("cross", "ff"), q))

	q = blocks.GELU(blocks.Project(s.In("output", 0), blocks.Join(q, y), o.Latent))
	q = blocks.GELU(blocks.Project(s.In("output", 1), q, o.Latent/2))
	return blocks.Linear(s.In("output", 2), q, in.Outputs)
}

func (o OFormer) encode(s *blocks.Scope, in blocks.Input, x *graph.Node) *graph.Node {
	drop := func(h *graph.Node, rate float64) *graph.Node {
		if !o.Dropout {
			return h
		}
		return blocks.Dropout(s, h, rate)
	}
	channels := in.Channels()
	mean, spread := nodeScale(s.In("input"), in.From(), channels.Shape().Dim(-1))
	tokens := blocks.Join(blocks.Tokens(graph.Div(graph.Sub(channels, mean), spread)), x)
	h := drop(blocks.Project(s.In("embed"), tokens, o.Width), 0.05)
	for i := range o.Layers {
		layer := s.In("encoder", i)
		rotary := o.rotary(x, in, func(n float64) float64 { return []float64{n, math.Floor(n / 4), 1}[min(i, 2)] })
		attention := blocks.Attention{Kind: Galerkin, Heads: o.Heads, Output: true, NearIdentity: "query", Queries: rotary, Keys: rotary, Present: in.From().Present}
		h = blocks.LayerNorm(layer.In("norm", 0), h, 1e-5)
		h = graph.Add(h, drop(attention.Apply(layer, h, h), 0.03))
		h = blocks.LayerNorm(layer.In("norm", 1), h, 1e-5)
		halves := graph.Split(blocks.Linear(layer.In("ff", "in"), h, 2*o.Width), -1, 2)
		gated := drop(graph.Mul(blocks.GELU(halves[0]), halves[1]), 0.03)
		h = graph.Add(h, drop(blocks.Linear(layer.In("ff", "out"), gated, o.Width), 0.03))
	}
	return blocks.Project(s.In("latent"), h, o.Latent)
}

// rotary turns by scale(n) radians a node, along an axis that had n nodes in training.
func (OFormer) rotary(positions *graph.Node, in blocks.Input, scale func(n float64) float64) blocks.Rotary {
	r := blocks.Rotary{Positions: positions}
	for _, n := range in.From().Resolution() {
		r.Turns = append(r.Turns, scale(float64(n))*float64(n))
	}
	return r
}

// nodeScale is the training set's mean and spread at each node, [1, grid…, channels].
func nodeScale(s *blocks.Scope, at blocks.Places, channels int) (mean, spread *graph.Node) {
	mean, spread = trainedField(s.Frozen(), at, "mean", 0, channels), trainedField(s.Frozen(), at, "spread", 1, channels)
	if at.Points != nil && at.Points == at.Anchors {
		return mean, spread
	}
	return at.Fixed().Onto(s, mean, at), at.Fixed().Onto(s, spread, at)
}

// Stages measures each node's scales, and descends.
func (OFormer) Stages() []Stage {
	inputs := func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		return in.From().Onto(s, in.Channels(), in.From().Fixed())
	}
	return []Stage{{Share: 1, Prepare: func(h Host) error {
		if err := setNodeScale(h, "input/", inputs); err != nil {
			return err
		}
		return setNodeScale(h, "target/", targets)
	}}}
}

// setNodeScale sets the spread to the standard deviation plus 1e-5. So a node
// that never varies, such as a boundary value, is predicted as its mean.
func setNodeScale(h Host, prefix string, m Measure) error {
	values, err := h.Evaluate(m)
	if err != nil {
		return err
	}
	samples, _ := values.Dims()
	mean, known := centreKnown(values)
	values.MulElem(values, values)
	spread := centre(values)
	for i, variance := range spread.RawVector().Data {
		spread.SetVec(i, math.Sqrt(variance*float64(samples)/max(known[i]-1, 1))+1e-5)
	}
	return errors.Join(h.SetWeight(prefix+"mean", mean), h.SetWeight(prefix+"spread", spread))
}
