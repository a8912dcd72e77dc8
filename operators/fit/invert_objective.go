package fit

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

const (
	// unknownName is the one weight that an inversion's optimizer sees: the standardised unknown, before its bounds act.
	unknownName = "unknown"
	// stretchName is the unknown's unit in each channel, in standard deviations.
	stretchName = "stretch"
	// boundMargin is how far from a bound, in standard deviations, the unknown begins to slow down.
	boundMargin = 0.1
	// noBound stands for an infinite one, in standard deviations.
	noBound = 1e18
)

// search is an inversion's step for one sample. Its numbers are inputs, so that other settings share the compiled program.
type search struct {
	Inversion
	network *Network
	program *trace.Program
	solves  []trace.Solve
	// mean and spread standardise each channel of the unknown.
	mean, spread []float64
	// shared has the settings, and the optimizer's state at the start.
	shared trace.Tensors
}

func (s *search) free() {
	s.program.Free()
	s.shared.Free()
}

func (s *search) standard(value float64, channel int) float64 {
	return min(max((value-s.mean[channel])/s.spread[channel], -noBound), noBound)
}

func (n *Network) compileSearch(like dataset.Set, how Inversion) (s *search, err error) {
	start, scaleName := how.sought(like)
	s = &search{Inversion: how, network: n}
	if s.mean, s.spread, err = n.scaleOf(scaleName); err != nil {
		return nil, err
	}
	channels := len(s.mean)
	bounds := slices.Concat(how.Low, how.High)
	for i, bound := range bounds {
		bounds = append(bounds, s.standard(bound, i%channels))
	}
	s.shared = toTensors(map[string]dataset.Array{"bounds": dataset.NewArray(bounds), "penalties": dataset.NewArray(how.penalties())}, "")
	s.program, err = trace.Compile(n.backend, func(p *trace.Program) {
		pass := trace.NewPass(p)
		root := blocks.Root(pass)
		in, observed := n.batch(pass, n.layout.bundle(like), nil)
		z := p.Input(unknownName, dtypes.Float32, start.Shape[1:]...)
		bounds := graph.Split(p.Input("bounds", dtypes.Float32, 4*channels), 0, 4)
		for i, bound := range bounds {
			bounds[i] = graph.BroadcastToDims(graph.ExpandLeftToRank(bound, len(start.Shape)), start.Shape...)
		}
		stretch := graph.ExpandLeftToRank(p.Input(stretchName, dtypes.Float32, channels), z.Rank())
		x := folded(graph.InsertAxes(graph.Mul(z, stretch), 0), bounds[2], bounds[3])
		// A value that is missing from the start stays so.
		present := graph.IsFinite(p.Input(map[bool]string{true: "params", false: "inputs"}[how.Params], dtypes.Float32, start.Shape...))
		found := graph.Where(graph.LessThan(bounds[2], bounds[3]), scale(root, scaleName, channels).Decode(x), bounds[0])
		if how.Params {
			in.Params = found
		} else {
			in.Field = replaced(in.Field, present, found)
		}

		predicted, seen := n.prediction(root, in, nil), graph.IsFinite(observed)
		miss := graph.Where(seen, graph.Sub(predicted, observed), graph.ZerosLike(observed))
		residual := meanSquare(graph.Div(miss, graph.ExpandLeftToRank(in.TargetScale.Spread, miss.Rank())), seen)
		loss, slope := residual, graph.Gradient(residual, z)[0]
		gradient := slope
		if how.Smoothness > 0 {
			terms := roughness(x, present, like.Grid(), len(how.penalties())-1)
			penalty := graph.ReduceAllSum(graph.Mul(p.Input("penalties", dtypes.Float32, len(terms)), graph.Stack(terms, 0)))
			loss, gradient = graph.Add(loss, penalty), graph.Add(slope, graph.Gradient(penalty, z)[0])
		}
		pace := graph.Split(p.Input(paceName, dtypes.Float32, 3), 0, 3)
		next := how.Optimizer.Update(optim.Step{Names: []string{unknownName}, Weights: []*graph.Node{z}, Gradients: []*graph.Node{gradient}, Loss: loss,
			Rate: graph.Reshape(pace[0]), Momentum: graph.Reshape(pace[1]), Count: graph.Reshape(pace[2]), State: &graphState{program: p, values: s.shared}})
		p.Output(unknownName, next[0])
		p.Output(lossName, graph.Stack([]*graph.Node{loss, residual}, 0))
		p.Output("found", found)
		p.Output("predicted", predicted)
		p.Output("slope", slope)
		s.solves = pass.Solves
		outputResiduals(p, s.solves)
	})
	return s, err
}

// replaced is the field with other values where present. Any channels that mark its gaps stay.
func replaced(field, present, values *graph.Node) *graph.Node {
	channels := values.Shape().Dim(-1)
	values = graph.Where(present, values, channelsOf(field, 0, channels))
	if field.Shape().Dim(-1) == channels {
		return values
	}
	return blocks.Join(values, channelsOf(field, channels, channels))
}

// folded is z between the bounds. Near one it turns back along a parabola that touches it, so an
// answer on a bound is a smooth minimum in z, which any optimizer can find and can leave again.
func folded(z, low, high *graph.Node) *graph.Node {
	margin := graph.MaxScalar(graph.MinScalar(graph.DivScalar(graph.Sub(high, low), 4), boundMargin), 1e-12)
	turn := func(excess *graph.Node) *graph.Node {
		excess = graph.MaxScalar(graph.Add(excess, margin), 0)
		width := graph.MulScalar(margin, 4)
		return graph.Where(graph.LessThan(excess, width), graph.Div(graph.Square(graph.Min(excess, width)), width), graph.Sub(graph.MulScalar(excess, 2), width))
	}
	return graph.Min(graph.Max(graph.Add(z, graph.Sub(turn(graph.Sub(low, z)), turn(graph.Sub(z, high)))), low), high)
}

// meanSquare is over the counted values. The others must be zero.
func meanSquare(x, counted *graph.Node) *graph.Node {
	count := graph.StopGradient(graph.ReduceAllSum(graph.ConvertDType(counted, x.DType())))
	return graph.Div(graph.ReduceAllSum(graph.Square(x)), graph.MaxScalar(count, 1))
}

// roughness lists the means of x², |∇x|² and |∇∇x|², up to that order, for [1, grid…, channels]. They leave out the nodes that are not present.
func roughness(x, present *graph.Node, grid []int, order int) []*graph.Node {
	sums := slices.Repeat([]*graph.Node{graph.ScalarZero(x.Graph(), x.DType())}, order+1)
	sums[0] = meanSquare(graph.Where(present, x, graph.ZerosLike(x)), present)
	for i, nodes := range grid {
		steps := x.Shape().Dim(1+i) - 1
		if order == 0 || steps == 0 {
			continue
		}
		from := func(x *graph.Node, first int) *graph.Node {
			return graph.SliceAxis(x, 1+i, graph.AxisRange(first, first+steps))
		}
		slope := graph.MulScalar(graph.Sub(from(x, 1), from(x, 0)), nodes-1)
		for k, term := range roughness(slope, graph.LogicalAnd(from(present, 1), from(present, 0)), grid, order-1) {
			sums[k+1] = graph.Add(sums[k+1], term)
		}
	}
	return sums
}

// penalties are the weights of roughness's terms.
func (how Inversion) penalties() []float64 {
	if square := how.Length * how.Length; square > 0 {
		return []float64{how.Smoothness / (2 * square), how.Smoothness, how.Smoothness * square / 2}
	}
	return []float64{0, how.Smoothness}
}
