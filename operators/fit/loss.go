package fit

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/dataset"
)

// Loss is what training minimises, on average over a batch.
type Loss interface {
	// PerSample maps two arrays [batch, …] in physical units to [batch].
	PerSample(prediction, target *graph.Node) *graph.Node
}

// RelativeL2 is ‖prediction − target‖₂/‖target‖₂ over all nodes and channels,
// unweighted and not squared. It is the default loss, and the error that is reported.
type RelativeL2 struct{}

// PerSample implements [Loss].
func (RelativeL2) PerSample(prediction, target *graph.Node) *graph.Node {
	return graph.Div(norm(graph.Sub(prediction, target)), graph.MaxScalar(norm(target), 1e-18))
}

// MeanSquare is the mean of (prediction − target)². It suits targets that can be zero.
type MeanSquare struct{}

// PerSample implements [Loss].
func (MeanSquare) PerSample(prediction, target *graph.Node) *graph.Node {
	return graph.ReduceMean(graph.Square(flatten(graph.Sub(prediction, target))), 1)
}

func flatten(x *graph.Node) *graph.Node { return graph.Reshape(x, x.Shape().Dim(0), -1) }

// norm is each sample's ‖x‖₂, with a zero gradient at zero.
func norm(x *graph.Node) *graph.Node {
	squares := graph.ReduceSum(graph.Square(flatten(x)), 1)
	zero := graph.IsZero(squares)
	return graph.Where(zero, graph.ZerosLike(squares), graph.Sqrt(graph.Where(zero, graph.OnesLike(squares), squares)))
}

// checkRelative reports a sample whose relative error does not exist.
func checkRelative(set dataset.Set) error {
	if err := checkWithTargets(set); err != nil {
		return err
	}
	for i := range set.Len() {
		if !slices.ContainsFunc(set.Targets.At(i).Values, func(v float32) bool { return v != 0 }) {
			return fmt.Errorf("the target of sample %d is zero everywhere, so it has no relative error: leave that sample out", i)
		}
	}
	return nil
}
