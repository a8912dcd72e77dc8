package operators

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
)

// Stages starts from the mean target, fits one application of the equation, and then the solved model.
func (m Scattering) Stages() []Stage {
	solved := blocks.Defaults(m).Solved
	if m.RealPart {
		return m.realStages(solved)
	}
	return []Stage{
		{Prepare: setProbes},
		{Prepare: setBackground, Share: 1 - solved, Loss: m.defectLoss},
		{Share: solved, Rate: 0.03, Loss: m.solvedLoss},
	}
}

// setProbes picks nodes of the training inputs, at even quantiles of the first channel.
func setProbes(h Host) error {
	const sampled = 1 << 16
	var channels int
	inputs, err := h.Evaluate(func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		c := blocks.Tokens(localInputs(s, in))
		nodes := c.Shape().Dim(1)
		channels = c.Shape().Dim(2)
		return graph.Einsum("brn,bnk->brk", graph.OneHot(nodeRuns(in, min((sampled-1)/in.TrainedSamples+1, nodes, 1024), nodes), nodes, c.DType()), c)
	})
	if err != nil {
		return err
	}
	rows := slices.Collect(slices.Chunk(inputs.RawMatrix().Data, channels))
	slices.SortFunc(rows, slices.Compare)
	probes := mat.NewDense(scatteringProbes, channels, nil)
	for i := range scatteringProbes {
		probes.SetRow(i, rows[(2*i+1)*len(rows)/(2*scatteringProbes)])
	}
	return h.SetWeight("probes", probes)
}

func setBackground(h Host) error {
	u, err := h.Evaluate(func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		return batchFirst(targetPlanes(s, in, target))
	})
	if err != nil {
		return err
	}
	return h.SetWeight("background", centre(u))
}

func targetPlanes(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	return asPlanes(graph.Div(blocks.Resample(s, target, in.TrainedGrid), fieldUnit(in)))
}

// defect is u₀ + G(Vu + S) − u, by which a field misses the equation.
func (e equation) defect(u *graph.Node) *graph.Node {
	return graph.Sub(graph.Add(e.background, e.field(e.scattered(graph.Add(complexProduct(e.potential, u), e.source)))), u)
}

// defectLoss is the target's defect, relative to the target. It needs no solve.
func (m Scattering) defectLoss(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	u := targetPlanes(s, in, target)
	return relativeSize(blocks.Defaults(m).equation(s, in, true).defect(u), u)
}

// solvedLoss is the relative error of Forward. The error e obeys e = defect + G(V·e),
// and a rough solve of that gives it as closely as a fine solve for the prediction would.
func (m Scattering) solvedLoss(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	m = blocks.Defaults(m)
	e, u := m.equation(s, in, false), targetPlanes(s, in, target)
	return relativeSize(e.solve(s, blocks.Solver{Tolerance: 0.1, Iterations: min(m.Iterations, 40)}, m.Damping, e.defect(u), nil), u)
}

// relativeSize is ‖a‖/‖b‖ for each sample of two planes.
func relativeSize(a, b *graph.Node) *graph.Node {
	squares := func(x *graph.Node) *graph.Node {
		return graph.MaxScalar(graph.ReduceSum(graph.ReduceSum(graph.Square(x), 0, 1), 1), 1e-30)
	}
	return graph.Sqrt(graph.Div(squares(a), squares(b)))
}
