package blocks

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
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
	var cosines, sines []*graph.Node
	for axis := range axes {
		angles := r.angles(axis, d/axes)
		cos, sin := gradients.Stored(graph.Cos(angles)), gradients.Stored(graph.Sin(angles))
		cosines, sines = append(cosines, cos, cos), append(sines, graph.Neg(sin), sin)
	}
	cos, sin := gradients.Stored(Join(cosines...)), gradients.Stored(Join(sines...))
	// Halves (a, b) become (a, b)·cos θ + (b, a)·(−sin θ, sin θ).
	swapped := graph.ReshapeWithShape(graph.Reverse(graph.Reshape(x, -1, 2, d/(2*axes)), 1), x.Shape())
	return graph.Add(graph.Mul(x, cos), graph.Mul(swapped, sin))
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
