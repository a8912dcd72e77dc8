package fit

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// Sum adds losses with weights:
//
//	fit.Sum{Terms: []fit.Term{{Loss: fit.RelativeL2{}}, {Weight: 0.1, Loss: fit.H1{}}}}
type Sum struct{ Terms []Term }

// Term is one loss of a [Sum].
type Term struct {
	Weight float64 `default:"1"`
	Loss   Loss
}

// Revision changes whenever the same settings give another result.
func (Sum) Revision() int { return 1 }

// PerSample implements [Loss], for terms that need no more.
func (s Sum) PerSample(prediction, target *graph.Node) *graph.Node {
	return s.add(func(loss Loss) *graph.Node { return loss.PerSample(prediction, target) })
}

// OnBatch implements [Objective].
func (s Sum) OnBatch(b Batch) *graph.Node { return s.add(b.Loss) }

func (s Sum) add(each func(Loss) *graph.Node) (sum *graph.Node) {
	if len(s.Terms) == 0 || slices.ContainsFunc(s.Terms, func(t Term) bool { return t.Loss == nil }) {
		blocks.Refuse("a fit.Sum needs one or more Terms, each with a Loss")
	}
	for _, t := range s.Terms {
		switch term := graph.MulScalar(each(t.Loss), blocks.Defaults(t).Weight); {
		case term.Rank() != 1:
			blocks.Refuse("the loss %T has shape %v: it must give one number for each sample", t.Loss, term.Shape().Dimensions)
		case sum == nil:
			sum = term
		default:
			sum = graph.Add(sum, term)
		}
	}
	return sum
}

// hasTerm reports whether a loss, or any that it sums, is of some kind.
func hasTerm(loss Loss, is func(Loss) bool) bool {
	if pointer, ok := loss.(*Sum); ok {
		loss = *pointer
	}
	if sum, ok := loss.(Sum); ok {
		return slices.ContainsFunc(sum.Terms, func(t Term) bool { return t.Loss != nil && hasTerm(t.Loss, is) })
	}
	return is(loss)
}

// H1 is the relative error of the values and their slopes together, √(‖e‖² + ‖∇e‖²)/√(‖u‖² + ‖∇u‖²), so fine detail
// counts for more than in [RelativeL2]. Slopes are between neighbours, as if each axis ran evenly from 0 to 1.
type H1 struct{}

// Revision changes whenever the same settings give another result.
func (H1) Revision() int { return 1 }

// PerSample implements [Loss].
func (H1) PerSample(prediction, target *graph.Node) *graph.Node {
	return RelativeL2{}.PerSample(withSlopes(prediction), withSlopes(target))
}

// OnBatch implements [Objective]. A slope counts only where both its values are known.
func (H1) OnBatch(b Batch) *graph.Node {
	if b.Positions != nil || b.Input.To().Points != nil {
		blocks.Refuse("the loss H1 needs whole fields on a grid, and not points or Queries")
	}
	b.Prediction, b.Target = withSlopes(b.Prediction), withSlopes(b.Target)
	return b.Loss(RelativeL2{})
}

func withSlopes(u *graph.Node) *graph.Node {
	parts := []*graph.Node{flatten(u)}
	for axis := 1; axis < u.Rank()-1; axis++ {
		if n := u.Shape().Dim(axis); n > 1 {
			steps := graph.Sub(graph.SliceAxis(u, axis, graph.AxisRange(1, n)), graph.SliceAxis(u, axis, graph.AxisRange(0, n-1)))
			parts = append(parts, flatten(graph.MulScalar(steps, n-1)))
		}
	}
	return graph.Concatenate(parts, 1)
}
