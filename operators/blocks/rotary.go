package blocks

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/kernels"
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
func (r Rotary) Apply(x *graph.Node) *graph.Node { return turn(x, r.tables(x.Shape().Dim(-1))) }

// tables is a projection that has only its tables, for d channels.
func (r Rotary) tables(d int) kernels.Projection {
	if r.Positions == nil {
		return kernels.Projection{}
	}
	axes := len(r.Turns)
	if d%(2*axes) != 0 {
		Refuse("a width of %d cannot be turned in pairs along %d axes: use a multiple of %d", d, axes, 2*axes)
	}
	var cosines, sines []*graph.Node
	for axis := range axes {
		turns := r.turns(axis, d/axes)
		cos, sin := gradients.Stored(cosine(turns)), gradients.Stored(sine(turns))
		cosines, sines = append(cosines, cos, cos), append(sines, graph.Neg(sin), sin)
	}
	return kernels.Projection{Cos: gradients.Stored(Join(cosines...)), Sin: gradients.Stored(Join(sines...)), Half: d / (2 * axes)}
}

// turn makes halves (a, b) into (a, b)·cos θ + (b, a)·(−sin θ, sin θ).
func turn(x *graph.Node, by kernels.Projection) *graph.Node {
	if by.Cos == nil {
		return x
	}
	swapped := graph.ReshapeWithShape(graph.Reverse(graph.Reshape(x, -1, 2, by.Half), 1), x.Shape())
	return graph.Add(graph.Mul(x, by.Cos), graph.Mul(swapped, by.Sin))
}

// turns is θ/2π, [1 or batch, tokens, 1, d/2]. θ reaches thousands of radians,
// so whole turns are removed in float64.
func (r Rotary) turns(axis, d int) *graph.Node {
	rates := make([]float64, d/2)
	for i := range rates {
		rates[i] = r.Turns[axis] * math.Pow(10000, -2*float64(i)/float64(d)) / (2 * math.Pi)
	}
	x := graph.ConvertDType(graph.InsertAxes(graph.SliceAxis(r.Positions, 2, graph.AxisElem(axis)), -1), dtypes.Float64)
	turns := graph.Mul(x, alongLast(graph.Const(x.Graph(), rates), x))
	return graph.ConvertDType(graph.Sub(turns, graph.Floor(turns)), r.Positions.DType())
}

// sine is sin 2πt. XLA's own is not vectorised on a CPU, so float32 takes a Taylor series, good to its last bits.
func sine(t *graph.Node) *graph.Node {
	if t.DType() == dtypes.Float64 {
		return graph.Sin(graph.MulScalar(t, 2*math.Pi))
	}
	// With k whole half turns and |x| ≤ π/2, sin(kπ + x) = (−1)ᵏ·sin x.
	whole := graph.MulScalar(graph.Floor(graph.AddScalar(graph.MulScalar(t, 2), 0.5)), 0.5)
	sign := graph.OneMinus(graph.MulScalar(graph.Sub(whole, graph.Floor(whole)), 4))
	x := graph.MulScalar(graph.Sub(t, graph.StopGradient(whole)), 2*math.Pi)
	square, series := graph.Square(x), graph.ScalarOne(t.Graph(), t.DType())
	for power := 13.0; power > 1; power -= 2 {
		series = graph.OneMinus(graph.Mul(graph.MulScalar(square, 1/(power*(power-1))), series))
	}
	return graph.Mul(graph.Mul(x, series), graph.StopGradient(sign))
}

func cosine(t *graph.Node) *graph.Node { return sine(graph.AddScalar(t, 0.25)) }

// FourierFeatures is [sin 2πyB, cos 2πyB] for y [..., axes], with 2·count
// channels (Tancik et al., 2020). B is "frequencies", drawn once and not trained.
func FourierFeatures(s *Scope, y *graph.Node, count int, deviation float64) *graph.Node {
	frequencies := s.Frozen().Weight("frequencies", Normal(deviation), y.Shape().Dim(-1), count)
	turns := multiply(y, frequencies)
	return Join(gradients.Stored(sine(turns)), gradients.Stored(cosine(turns)))
}
