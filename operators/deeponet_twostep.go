package operators

import (
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
)

// TwoStepDeepONet is a [DeepONet], with the same settings, whose two networks
// are trained in turn (Lee and Shin, 2024). With U the training targets:
//
//  1. The trunk T descends on min_A ‖TA − U‖², for 30% of the recipe's steps.
//  2. T = QR on the training grid, by a singular value decomposition.
//  3. The branch B descends on ‖B − RA‖², where RA = QᵀU, for the other 70%.
//
// It predicts T(y)·R⁻¹·B. Each batch's A is solved for, not trained. The stages
// have their own losses, so a phase's Loss is refused, its Queries play no part, and the
// validation error stays high until the third.
type TwoStepDeepONet DeepONet

// basisFloor is the share of the trunk's largest singular value below which a
// direction is dropped: R⁻¹ would magnify float32 rounding more than that direction helps.
const basisFloor = 1e-4

// Revision changes whenever the same settings give another result.
func (TwoStepDeepONet) Revision() int { return 1 }

// Forward predicts at the input's own nodes.
func (d TwoStepDeepONet) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.OnGrid(d.ForwardAt(s, in, blocks.Tokens(in.Positions())), in.Grid())
}

// ForwardAt predicts at any positions.
func (d TwoStepDeepONet) ForwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node {
	return in.TargetScale.Decode(expand(DeepONet(d).branch(s, in), d.orthonormal(s, in, positions)))
}

// orthonormal is T(y)·R⁻¹. Its functions have a mean square of 1 on the training grid.
func (d TwoStepDeepONet) orthonormal(s *blocks.Scope, in blocks.Input, y *graph.Node) *graph.Node {
	t := DeepONet(d).trunk(s, in, y)
	q := blocks.Apply(t, s.Frozen().Weight("r_inverse", blocks.Identity(), t.Shape().Dim(2), t.Shape().Dim(2)))
	s.Record("basis", q)
	return q
}

// Stages are the three steps.
func (d TwoStepDeepONet) Stages() []Stage {
	return []Stage{{Share: 0.3, Loss: d.trunkLoss}, {Prepare: d.factorise, Share: 0.7, Loss: d.branchLoss}}
}

// trunkLoss holds A still in the gradient, which is exact because A is a minimum.
func (d TwoStepDeepONet) trunkLoss(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	y, u := sharedTargets(s, in, target)
	t := graph.ConvertDType(graph.Squeeze(DeepONet(d).trunk(s, in, y), 0), dtypes.Float64)
	u = graph.ConvertDType(u, dtypes.Float64)
	a := graph.StopGradient(blocks.Apply(graph.Einsum("bno,nk->bok", u, t), ridgeInverse(graph.Einsum("nk,nl->kl", t, t))))
	residual := graph.Sub(expand(a, graph.InsertAxes(t, 0)), u)
	return graph.ConvertDType(graph.ReduceMean(graph.Square(residual), 1, 2), target.DType())
}

// sharedTargets is the standardised targets as tokens, at positions [1, nodes, axes] that all samples share.
func sharedTargets(s *blocks.Scope, in blocks.Input, target *graph.Node) (positions, values *graph.Node) {
	if in.Points == nil && in.Output == nil {
		return blocks.Tokens(in.Positions()), blocks.Tokens(in.TargetScale.Encode(target))
	}
	return in.To().Fixed().Positions(s), blocks.Tokens(in.TargetScale.Encode(targets(s, in, target)))
}

// ridgeInverse is (G + basisFloor²·tr G)⁻¹, by Schulz's iteration X ← 2X − XGX, since
// XLA offers no solver here. The slowest direction needs log₂(1/basisFloor²) + 5 rounds.
func ridgeInverse(g *graph.Node) *graph.Node {
	identity := graph.ConvertDType(graph.Diagonal(g.Graph(), g.Shape().Dim(0)), g.DType())
	trace := graph.ReduceAllSum(graph.Mul(g, identity))
	g = graph.Add(graph.Div(g, trace), graph.MulScalar(identity, basisFloor*basisFloor))
	x := identity
	for range 32 {
		x = graph.Sub(graph.Add(x, x), graph.MatMul(x, graph.MatMul(g, x)))
	}
	return graph.Div(x, trace)
}

func (d TwoStepDeepONet) factorise(h Host) error {
	var nodes, basis int
	runs, err := h.Evaluate(func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		y, _ := sharedTargets(s, in, target)
		nodes = y.Shape().Dim(1)
		picked := graph.InsertAxes(nodeRuns(in, (nodes-1)/in.TrainedSamples+1, nodes), -1)
		t := DeepONet(d).trunk(s, in, graph.Gather(graph.Reshape(y, nodes, -1), picked))
		basis = t.Shape().Dim(2)
		return t
	})
	if err != nil {
		return err
	}
	// With T = QΣVᵀ, R⁻¹ is VΣ⁻¹.
	inverse, err := principalAxes(mat.NewDense(nodes, basis, runs.RawMatrix().Data[:nodes*basis]), unitPower(basisFloor))
	if err != nil {
		return err
	}
	return h.SetWeight("r_inverse", inverse)
}

func (d TwoStepDeepONet) branchLoss(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	y, u := sharedTargets(s, in, target)
	q := graph.Squeeze(d.orthonormal(s.Frozen(), in, y), 0)
	ra := graph.DivScalar(graph.Einsum("bno,nk->bok", u, q), q.Shape().Dim(0))
	return graph.ReduceSum(graph.Square(graph.Sub(DeepONet(d).branch(s, in), ra)), 1, 2)
}
