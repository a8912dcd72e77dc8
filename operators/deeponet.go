package operators

import (
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// DeepONet is u(y) = Σ_k branch_k(f, params)·trunk_k(y) (Lu et al., 2021). The
// branch reads the input at fixed sensors; the trunk is a learned basis of
// functions of the position y. On a grid both go by node index, not by physical coordinates.
type DeepONet struct {
	// Basis is the number of terms in the sum.
	Basis int `default:"64"`
	// Width and Layers size the hidden layers of both networks.
	Width  int `default:"128"`
	Layers int `default:"3"`
	// Sensors bounds the evenly spaced points that the branch reads. The longest
	// axes of the training grid are thinned until it has no more nodes than this.
	// Among points the sensors are the first [blocks.Places.Anchors]: all the points, if they are few and shared.
	Sensors int `default:"1024"`
	// Wavelength is the typical period, in training nodes, of the trunk's random Fourier features.
	Wavelength float64 `default:"32"`
	// Plain gives the trunk the position alone, without Fourier features, as published.
	Plain bool
}

// Revision changes whenever the same settings give another result.
func (DeepONet) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (d DeepONet) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.OnGrid(d.ForwardAt(s, in, blocks.Tokens(in.Positions())), in.Grid())
}

// ForwardAt predicts at any positions.
func (d DeepONet) ForwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node {
	u := expand(d.branch(s, in), d.trunk(s, in, positions))
	return in.TargetScale.Decode(graph.Add(u, s.Weight("bias", blocks.Filled(0), 1, 1, in.Outputs)))
}

// branch is the coefficients, [batch, outputs, basis].
func (d DeepONet) branch(s *blocks.Scope, in blocks.Input) *graph.Node {
	d, in = blocks.Defaults(d), in.Standard()
	sensors := in.From().Fixed()
	for sensors.Grid = slices.Clone(sensors.Grid); nodeCount(sensors.Grid) > d.Sensors; {
		sensors.Grid[slices.Index(sensors.Grid, slices.Max(sensors.Grid))]--
	}
	if sensors.Points != nil {
		sensors.Points = graph.SliceAxis(sensors.Points, 1, graph.AxisRange(0, sensors.Grid[0]))
	}
	x := flat(in.From().Onto(s, in.Field, sensors))
	if in.Params != nil {
		x = blocks.Join(x, in.Params)
	}
	b := graph.Reshape(d.network(s.In("branch"), x, in.Outputs*d.Basis), in.Batch(), in.Outputs, d.Basis)
	s.Record("coefficients", b)
	return b
}

// trunk is the basis at positions y, [1 or batch, m, basis].
func (d DeepONet) trunk(s *blocks.Scope, in blocks.Input, y *graph.Node) *graph.Node {
	d = blocks.Defaults(d)
	x := graph.MulScalar(graph.AddScalar(y, -0.5), math.Sqrt(12))
	if !d.Plain {
		periods := make([]float64, in.To().Axes())
		for axis, n := range in.To().Resolution() {
			periods[axis] = float64(n-1) / d.Wavelength
		}
		x = blocks.Join(x, blocks.FourierFeatures(s.In("fourier"), graph.Mul(y, s.Constant(periods, 1, 1, len(periods))), (d.Width+1)/2, 1))
	}
	t := d.network(s.In("trunk"), x, d.Basis)
	s.Record("basis", t)
	return t
}

func (d DeepONet) network(s *blocks.Scope, x *graph.Node, outputs int) *graph.Node {
	return blocks.MLP(s, x, append(slices.Repeat([]int{d.Width}, d.Layers), outputs)...)
}

// expand sums coefficients [batch, outputs, basis] against a basis [1 or batch, m, basis].
func expand(coefficients, basis *graph.Node) *graph.Node {
	if basis.Shape().Dim(0) == 1 {
		return graph.Einsum("bok,mk->bmo", coefficients, graph.Squeeze(basis, 0))
	}
	return graph.Einsum("bok,bmk->bmo", coefficients, basis)
}
