package fit

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// Loss is what training minimises, on average over a batch.
type Loss interface {
	// PerSample maps two arrays [batch, …] in physical units to [batch].
	PerSample(prediction, target *graph.Node) *graph.Node
}

// Objective is a loss that sees more than the two arrays, as a physical residual must. Training calls
// OnBatch in place of PerSample, which a type of one's own can take from an embedded [RelativeL2].
type Objective interface {
	Loss
	// OnBatch gives each sample's loss, [batch].
	OnBatch(b Batch) *graph.Node
}

// Batch is what an [Objective] sees, in physical units.
type Batch struct {
	Scope *blocks.Scope
	// Input has the input functions, the params, the mesh and the training set's scales.
	Input blocks.Input
	// Prediction and Target are [batch, grid…, channels]. In a phase with Queries they are
	// [batch, queries, channels], at the Positions [batch, queries, axes], which are otherwise nil.
	// With Input.Missing the Target may hold NaN, which the method Loss leaves out.
	Prediction, Target, Positions *graph.Node
}

// Loss is any loss of the batch, over the targets' known values. A sample with none has 0.
func (b Batch) Loss(loss Loss) *graph.Node {
	if objective, ok := loss.(Objective); ok {
		return objective.OnBatch(b)
	}
	if !b.Input.Missing {
		return loss.PerSample(b.Prediction, b.Target)
	}
	known, zeros := graph.IsFinite(b.Target), graph.ZerosLike(b.Target)
	each := loss.PerSample(graph.Where(known, b.Prediction, zeros), graph.Where(known, b.Target, zeros))
	switch loss.(type) {
	case MeanSquare, *MeanSquare: // over the known values alone
		return graph.Div(each, graph.MaxScalar(graph.ReduceMean(flatten(graph.ConvertDType(known, zeros.DType())), 1), 1e-18))
	}
	return each
}

// RelativeL2 is ‖prediction − target‖₂/‖target‖₂ over all nodes and channels,
// unweighted and not squared. It is the default loss, and the error that is reported.
type RelativeL2 struct{}

// PerSample implements [Loss].
func (RelativeL2) PerSample(prediction, target *graph.Node) *graph.Node {
	unit := unitOf(target)
	return graph.Div(norm(graph.Mul(flatten(graph.Sub(prediction, target)), unit)), graph.MaxScalar(norm(graph.Mul(flatten(target), unit)), 1e-18))
}

// unitOf is a factor for each sample, [batch, 1], that keeps its squares within float32. It is exactly 1 for ordinary sizes.
func unitOf(x *graph.Node) *graph.Node {
	peak := graph.ReduceAndKeep(graph.Abs(flatten(graph.StopGradient(x))), graph.ReduceMax, 1)
	size := func(v float64) *graph.Node { return graph.Scalar(x.Graph(), x.DType(), v) }
	extreme := graph.Or(graph.GreaterThan(peak, size(ordinary)), graph.And(graph.LessThan(peak, size(1/ordinary)), graph.GreaterThan(peak, size(0))))
	return graph.StopGradient(graph.Where(extreme, graph.Div(size(1), peak), graph.OnesLike(peak)))
}

// ordinary is the factor, either way from 1, within which a target's square needs no care.
const ordinary = 1e12

// Balanced is [RelativeL2] with each channel in units of its root mean square over the training
// set, so that a small channel counts as much as a large one. It is the default for one's own data with such channels.
type Balanced struct{ RelativeL2 }

// Revision changes whenever the same settings give another result.
func (Balanced) Revision() int { return 1 }

// OnBatch implements [Objective].
func (Balanced) OnBatch(b Batch) *graph.Node {
	size := graph.ExpandLeftToRank(b.targetSizes(), b.Target.Rank())
	b.Prediction, b.Target = graph.Div(b.Prediction, size), graph.Div(b.Target, size)
	return b.Loss(RelativeL2{})
}

// needsSizes reports a loss that divides by each target's size.
func needsSizes(loss Loss) bool {
	_, slopes := loss.(H1)
	return slopes || isRelative(loss)
}

func isRelative(loss Loss) bool {
	switch loss.(type) {
	case RelativeL2, *RelativeL2, Balanced:
		return true
	}
	return false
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
	return checkTargetSizes(set, 0)
}

// checkTargetSizes counts the set's samples from first.
func checkTargetSizes(set dataset.Set, first int) (err error) {
	for i := 0; i < set.Len() && err == nil; i++ {
		err = checkTargetSize(set, i, first+i)
	}
	return err
}

func checkTargetSize(set dataset.Set, i, number int) (err error) {
	if set.States.Len() == 0 {
		return checkSize(set.Targets.At(i).Values, "the target", number, "leave that sample out")
	}
	for t := max(set.History, 1); t < set.States.Shape[1] && err == nil; t++ {
		err = checkSize(set.States.At(i, t).Values, fmt.Sprint("state ", t), number, "leave that sample or that time out")
	}
	return err
}

func checkSize(values []float32, name string, sample int, advice string) error {
	if slices.ContainsFunc(values, func(v float32) bool { return max(v, -v) >= 1/widestScale }) {
		return nil
	}
	if at := slices.IndexFunc(values, func(v float32) bool { return max(v, -v) > 0 }); at >= 0 {
		return fmt.Errorf("%s of sample %d reaches only about %.2g, too little for a relative error in float32: rescale the targets, or %s", name, sample, max(values[at], -values[at]), advice)
	}
	if slices.ContainsFunc(values, isNaN) {
		return fmt.Errorf("%s of sample %d is zero or missing everywhere, so it has no relative error: %s", name, sample, advice)
	}
	return fmt.Errorf("%s of sample %d is zero everywhere, so it has no relative error: %s", name, sample, advice)
}
