package blocks

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Rotary is the rotary position encoding (Su et al., 2021). On d channels,
// channel i and channel i + d/2 turn together by θ_i = turn·x·10000^(−2i/d). On
// a grid of several axes, each axis turns an equal share of the channels.
// The zero value turns nothing.
type Rotary struct {
	// Positions are the x of each token, [1 or batch, tokens, axes].
	Positions *graph.Node
	// Turns is the fastest channel's angle at x = 1, for each axis.
	Turns []float64
}

// Apply turns x, [batch, tokens, heads, d].
func (r Rotary) Apply(x *graph.Node) *graph.Node {
	if r.Positions == nil {
		return x
	}
	axes, d := len(r.Turns), x.Shape().Dim(-1)
	if d%(2*axes) != 0 {
		Refuse("a width of %d cannot be turned in pairs along %d axes: use a multiple of %d", d, axes, 2*axes)
	}
	halves := graph.Split(x, -1, 2*axes)
	for axis := range axes {
		angles := r.angles(axis, d/axes)
		cos, sin := graph.Cos(angles), graph.Sin(angles)
		a, b := halves[2*axis], halves[2*axis+1]
		halves[2*axis] = graph.Sub(graph.Mul(a, cos), graph.Mul(b, sin))
		halves[2*axis+1] = graph.Add(graph.Mul(b, cos), graph.Mul(a, sin))
	}
	return graph.Concatenate(halves, -1)
}

// angles is θ, [1 or batch, tokens, 1, d/2]. It reaches thousands of radians,
// so whole turns are removed in float64.
func (r Rotary) angles(axis, d int) *graph.Node {
	rates := make([]float64, d/2)
	for i := range rates {
		rates[i] = r.Turns[axis] * math.Pow(10000, -2*float64(i)/float64(d)) / (2 * math.Pi)
	}
	x := graph.ConvertDType(graph.InsertAxes(graph.SliceAxis(r.Positions, 2, graph.AxisElem(axis)), -1), dtypes.Float64)
	turns := graph.Mul(x, alongLast(graph.Const(x.Graph(), rates), x))
	return graph.ConvertDType(graph.MulScalar(graph.Sub(turns, graph.Floor(turns)), 2*math.Pi), r.Positions.DType())
}

// FourierFeatures is [sin 2πyB, cos 2πyB] for y [..., axes], with 2·count
// channels (Tancik et al., 2020). B is "frequencies", drawn once and not trained.
func FourierFeatures(s *Scope, y *graph.Node, count int, deviation float64) *graph.Node {
	frequencies := s.Frozen().Weight("frequencies", Normal(deviation), y.Shape().Dim(-1), count)
	phase := graph.MulScalar(Apply(y, frequencies), 2*math.Pi)
	return Join(graph.Sin(phase), graph.Cos(phase))
}
