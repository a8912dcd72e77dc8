package operators

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/oplab/oplab/operators/blocks"
)

// Memory is oplab's own model of a linear system with memory. It is causal and
// affine in the forcing f, works on any mesh in time, and learns from data alone:
//
//	u(t) = Σ_k a_k·level_k(t) + b_k·slope_k(t) + c_k·exp(−λ_k t)
//
// Level and slope are the [blocks.ExponentialFilters] of f at fixed rates λ_k,
// which span the training meshes' time scales. A small network maps the params,
// such as α and σ, to a, b and c. The first node's value does not depend on f.
//
// On a grid [t, x] it acts on each sine mode in x, and the network also sees
// the mode. The targets must then vanish at both ends of x.
type Memory struct {
	// Filters is the number of rates.
	Filters int `default:"32"`
	// Width and Layers size the network's hidden layers.
	Width  int `default:"32"`
	Layers int `default:"2"`
	// Modes is the number of sine modes on a 2D grid, at most the training grid's inner nodes in x.
	Modes int `default:"8"`
	// Harmonics also gives the network sin(kp/2) and cos(kp/2) of each standardised param p,
	// for k up to this. They sharpen the fit where the training set has many values of p.
	Harmonics int `default:"0"`
}

// Revision changes whenever the same settings give another result.
func (Memory) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (m Memory) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	m = blocks.Defaults(m)
	responses := m.responses(s, in) // each [batch, modes, n, filters]
	weights := graph.Split(m.weights(s, in, len(responses)*m.Filters), -1, len(responses))
	u := graph.ScalarZero(in.Field.Graph(), in.Field.DType())
	for i, response := range responses {
		u = graph.Add(u, graph.Einsum("bmnk,bmok->bmno", response, weights[i]))
	}
	if len(in.Axes) == 1 {
		return in.TargetScale.Decode(graph.Squeeze(u, 1))
	}
	sines, _ := m.sines(in)
	return graph.Mul(graph.Einsum("bmno,bxm->bnxo", u, sines), graph.ExpandLeftToRank(in.TargetScale.Spread, 4))
}

// responses lists the free responses, then the level and slope of each channel of the forcing.
func (m Memory) responses(s *blocks.Scope, in blocks.Input) []*graph.Node {
	if len(in.Axes) > 2 || in.Grid()[0] < 2 {
		blocks.Refuse("Memory needs a grid [t] or [t, x] with 2 or more times, not %v: try operators.DeepONet", in.Grid())
	}
	if m.Filters < 4 {
		blocks.Refuse("Memory.Filters is %d: it must be 4 or more", m.Filters)
	}
	rates := s.Frozen().Weight("rates", blocks.Given(decayRates(m.Filters, 1, 1e-2)), m.Filters)
	// With λ + λ_1 as its gain, every filter answers a unit step by about 1.
	gain := graph.ExpandLeftToRank(graph.Add(rates, graph.Slice(rates, graph.AxisElem(1))), 4)
	t := graph.Sub(in.Axes[0], graph.SliceAxis(in.Axes[0], 1, graph.AxisElem(0)))
	free := graph.Exp(graph.Neg(graph.Mul(graph.Reshape(t, -1, 1, in.Grid()[0], 1), graph.ExpandLeftToRank(rates, 4))))
	responses := []*graph.Node{graph.BroadcastToDims(free, in.Batch(), m.modes(in), in.Grid()[0], m.Filters)}

	f := graph.InsertAxes(in.FieldScale.Encode(in.Field), 1)
	if len(in.Axes) == 2 {
		sines, quadrature := m.sines(in)
		f = graph.Einsum("bnxc,bxm->bmnc", in.Field, graph.Mul(sines, quadrature))
		f = graph.Div(f, graph.ExpandLeftToRank(in.FieldScale.Spread, 4))
	}
	for _, channel := range graph.Split(f, -1, f.Shape().Dim(-1)) {
		level, slope := blocks.ExponentialFilters(graph.Squeeze(channel, -1), in.Axes[0], rates)
		responses = append(responses, graph.Mul(level, gain), graph.Mul(slope, gain))
	}
	return responses
}

// weights is (c, a, b) for each sample, [batch, modes, outputs, count].
func (m Memory) weights(s *blocks.Scope, in blocks.Input, count int) *graph.Node {
	modes := m.modes(in)
	labels := make([]float64, modes*(modes+1)) // a mode's log wavenumber, then its indicator
	for k := range modes {
		labels[k*(modes+1)], labels[k*(modes+1)+1+k] = math.Log(float64(k+1)), 1
	}
	h := graph.BroadcastToDims(s.Constant(labels, 1, modes, modes+1), in.Batch(), modes, modes+1)
	if in.Params != nil {
		p := graph.InsertAxes(in.Standard().Params, 1)
		h = blocks.Join(h, p)
		for k := range m.Harmonics {
			angle := graph.MulScalar(p, float64(k+1)/2)
			h = blocks.Join(h, graph.Sin(angle), graph.Cos(angle))
		}
	}
	for i := range m.Layers {
		h = blocks.GELU(blocks.Linear(s.In("network", i), h, m.Width))
	}
	// The output starts near zero, since the whitening magnifies it.
	h = blocks.Join(h, graph.OnesLike(graph.SliceAxis(h, 2, graph.AxisElem(0))))
	h = blocks.Apply(h, s.In("network", m.Layers).Weight("weight", blocks.Uniform(-1e-3, 1e-3), m.Width+1, in.Outputs*count))
	whitening := s.Frozen().Weight("whitening", blocks.Identity(), count, count)
	return blocks.Apply(graph.Reshape(h, in.Batch(), modes, in.Outputs, count), whitening)
}

func (m Memory) modes(in blocks.Input) int {
	if len(in.Axes) == 1 {
		return 1
	}
	modes := min(m.Modes, in.TrainedGrid[1]-2)
	if n := in.Grid()[1]; modes < 1 || n < modes+2 {
		blocks.Refuse("Memory has %d sine modes, which need %d or more nodes in x, not %d: refine the grid or lower Modes", max(modes, 1), max(modes, 1)+2, n)
	}
	return modes
}

// sines is √2·sin(kπx), [batch, nodes, modes], with x scaled to [0, 1], and the
// trapezoid rule's weights, [batch, nodes, 1]. On a uniform grid they are orthonormal.
func (m Memory) sines(in blocks.Input) (sines, quadrature *graph.Node) {
	n := in.Grid()[1]
	part := func(x *graph.Node, from, to int) *graph.Node { return graph.SliceAxis(x, 1, graph.AxisRange(from, to)) }
	x := graph.InsertAxes(graph.Sub(in.Axes[1], part(in.Axes[1], 0, 1)), -1)
	x = graph.Div(x, part(x, n-1, n))
	k := graph.OnePlus(graph.Iota(x.Graph(), shapes.Make(x.DType(), 1, 1, m.modes(in)), 2))
	sines = graph.MulScalar(graph.Sin(graph.MulScalar(graph.Mul(x, k), math.Pi)), math.Sqrt2)
	padded := graph.Concatenate([]*graph.Node{part(x, 0, 1), x, part(x, n-1, n)}, 1)
	quadrature = graph.MulScalar(graph.Sub(part(padded, 2, n+2), part(padded, 0, n)), 0.5)
	return graph.BroadcastToDims(sines, in.Batch(), n, m.modes(in)), quadrature
}

// decayRates starts at 0, and rises as (e^(kδ) − 1)/duration to 2/shortest. The
// last rate is so fast that its filter passes the forcing on at once.
func decayRates(count int, duration, shortest float64) []float64 {
	rates := make([]float64, count)
	for k := range rates {
		rates[k] = math.Expm1(math.Log1p(2*duration/shortest)*float64(k)/float64(count-2)) / duration
	}
	rates[count-1] = 30 / shortest
	return rates
}
