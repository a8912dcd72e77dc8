package operators

import (
	"fmt"
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
)

const (
	// whiteningRows is about how many nodes of the training set the whitening looks at.
	whiteningRows = 1 << 14
	// whiteningFloor is the share of the strongest combination of responses
	// below which one is no longer magnified. It bounds the growth of rounding errors.
	whiteningFloor = 1e-4
)

// Stages sets the rates from the training meshes, decorrelates the responses, and descends.
func (m Memory) Stages() []Stage {
	return []Stage{{Prepare: m.setRates}, {Prepare: m.whiten, Share: 1}}
}

func (m Memory) setRates(h Host) error {
	measured, err := h.Evaluate(func(_ *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		if in.Missing {
			blocks.Refuse("Memory cannot leave out missing values: try operators.FNO")
		}
		n := in.Grid()[0]
		steps := graph.Sub(graph.SliceAxis(in.Axes[0], 1, graph.AxisRange(1, n)), graph.SliceAxis(in.Axes[0], 1, graph.AxisRange(0, n-1)))
		ends := graph.ZerosLike(target)
		if len(in.Axes) == 2 {
			ends = graph.SliceAxis(target, 2, graph.AxisRange().Stride(in.Grid()[1]-1))
		}
		largest := func(x *graph.Node) *graph.Node { return graph.ReduceAndKeep(graph.Abs(flat(x)), graph.ReduceMax, 1) }
		return blocks.Join(graph.ReduceAndKeep(steps, graph.ReduceSum, 1), graph.ReduceAndKeep(steps, graph.ReduceMin, 1), largest(ends), largest(target))
	})
	if err != nil {
		return err
	}
	duration, shortest := mat.Max(measured.ColView(0)), mat.Min(measured.ColView(1))
	if ends, peak := mat.Max(measured.ColView(2)), mat.Max(measured.ColView(3)); ends > 1e-2*peak {
		return fmt.Errorf("on a grid [t, x], Memory needs targets that vanish at both ends of x, but these reach %.3g there, of a peak of %.3g: try operators.Transformer or operators.FNO", ends, peak)
	}
	count := blocks.Defaults(m).Filters
	return h.SetWeight("rates", mat.NewVecDense(count, decayRates(count, duration, shortest)))
}

// whiten changes the basis of the network's output, so that each of its entries
// weighs an uncorrelated combination of responses. Neighbouring exponentials are
// so alike that descent on their own weights stalls.
func (m Memory) whiten(h Host) error {
	var count int
	sampled, err := h.Evaluate(func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		all := blocks.Join(blocks.Defaults(m).responses(s, in)...)
		modes, n := all.Shape().Dim(1), all.Shape().Dim(2)
		count = all.Shape().Dim(3)
		nodes := nodeRuns(in, min((whiteningRows-1)/(in.TrainedSamples*modes)+1, n), n)
		return graph.Einsum("brn,bmnk->brmk", graph.OneHot(nodes, n, all.DType()), all)
	})
	if err != nil {
		return err
	}
	values := sampled.RawMatrix().Data
	axes, err := principalAxes(mat.NewDense(len(values)/count, count, values), func(power, largest float64) float64 {
		return math.Sqrt(power) / (power + whiteningFloor*whiteningFloor*largest)
	})
	if err != nil {
		return err
	}
	return h.SetWeight("whitening", axes.T())
}
