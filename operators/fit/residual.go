package fit

import (
	"cmp"
	"context"
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// Residual is embedded in an [Objective] that needs no targets, such as the misfit of an equation.
// Samples without targets then join in its training.
//
//	type Poisson struct{ fit.Residual }
//
//	func (Poisson) OnBatch(b fit.Batch) *graph.Node {
//		return b.Size(blocks.Interior(graph.Add(b.Input.Laplacian(b.Prediction), b.Input.Field)))
//	}
type Residual struct{}

// PerSample implements [Loss], by a refusal: a residual needs the whole batch.
func (Residual) PerSample(_, _ *graph.Node) *graph.Node {
	blocks.Refuse("a loss that embeds fit.Residual needs the method OnBatch(b fit.Batch) *graph.Node")
	return nil
}

func (Residual) needsNoTargets() {}

func isResidual(loss Loss) bool {
	_, is := loss.(interface{ needsNoTargets() })
	return is
}

// Size is each sample's root mean square of x [batch, …], in units of that of the training targets.
func (b Batch) Size(x *graph.Node) *graph.Node {
	sizes := b.targetSizes()
	peak := graph.ReduceAllMax(sizes)
	unit := graph.Mul(peak, graph.Sqrt(graph.ReduceAllMean(graph.Square(graph.Div(sizes, peak)))))
	return graph.DivScalar(norm(graph.Div(x, unit)), math.Sqrt(float64(flatten(x).Shape().Dim(1))))
}

// targetSizes is each channel's root mean square over the training set.
func (b Batch) targetSizes() *graph.Node {
	mean, spread := graph.Abs(b.Input.TargetScale.Mean), b.Input.TargetScale.Spread
	larger := graph.Max(mean, spread)
	return graph.Mul(larger, graph.Sqrt(graph.OnePlus(graph.Square(graph.Div(graph.Min(mean, spread), larger)))))
}

// onOneGrid refuses a batch whose prediction is not at the nodes of whole inputs.
func (b Batch) onOneGrid(loss string) {
	if in := b.Input; b.Positions != nil || in.Points != nil || in.Output != nil || in.Field.Shape().Dim(-1) != 1 {
		blocks.Refuse("%s needs one input channel with no missing values, targets on its grid, and no Queries", loss)
	}
}

// Losses is a loss of each sample's prediction. With ofTargets the targets stand in for the predictions,
// which shows how far a residual can fall: far from zero, it is not that of the data's equation.
func (n *Network) Losses(ctx context.Context, set dataset.Set, loss Loss, ofTargets bool) ([]float64, error) {
	if err := cmp.Or(checkWithTargets(set), n.layout.admit(set)); err != nil {
		return nil, err
	}
	measure := n.lossOf(loss)
	if ofTargets {
		measure = func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
			return Batch{Scope: s, Input: in, Prediction: target, Target: target}.Loss(loss)
		}
	}
	each, err := n.Evaluate(ctx, set, measure)
	return each.Floats(), err
}

// Residuals lists the terms of a recipe's losses that embed [Residual].
func (r Recipe) Residuals() (residuals []Loss) {
	for _, phase := range r {
		hasTerm(phase.Loss, func(term Loss) bool {
			if isResidual(term) {
				residuals = append(residuals, term)
			}
			return false
		})
	}
	return residuals
}
