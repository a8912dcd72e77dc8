package kernels

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/internal/gradients"
)

// fold is the chain and then a Linear step that narrows it, with that step multiplied into the chain's
// last weights, so that the wide result is never computed. It is nil where that would save nothing.
func (c chain) fold(next Step) *graph.Node {
	last := c.steps[len(c.steps)-1]
	if next.Kind != Linear || last.Kind != Linear && last.Kind != Spectral || len(last.Weights) < 2 {
		return nil
	}
	matrix := next.Weights[0]
	inputs, outputs := matrix.Shape().Dim(0), widthOf(matrix)
	if 2*outputs > inputs || last.Kind == Linear && (!c.residual || 4*outputs > inputs) {
		return nil
	}
	times := func(x *graph.Node, weights ...*graph.Node) *graph.Node {
		step, dims := next, slices.Clone(x.Shape().Dimensions)
		step.Weights, dims[len(dims)-1] = weights, outputs
		return graph.Reshape(Then(graph.Reshape(x, -1, inputs), step), dims...)
	}
	last.Weights = slices.Clone(last.Weights)
	for i, weight := range last.Weights {
		if isBias := i == 1; isBias {
			last.Weights[i] = times(weight, next.Weights...)
		} else {
			last.Weights[i] = times(weight, matrix)
		}
	}
	y := chain{from: c.from, steps: append(slices.Clone(c.steps[:len(c.steps)-1]), last)}.apply()
	if !c.residual {
		return y
	}
	next.Weights = []*graph.Node{matrix}
	return graph.Add(y, chain{from: c.from, steps: []Step{next}}.apply())
}

// leastSaved is how many channels a transform must be spared for absorb to pay for its products of weights.
const leastSaved = 12

// absorb is the chain and then a Spectral step, with the chain's last matrix multiplied into that step's
// weights: K(x·A) = (A·K)x. It is nil unless that matrix widens the field, as a lift does.
func (c chain) absorb(next Step) *graph.Node {
	rest, last := c.steps[:len(c.steps)-1], c.steps[len(c.steps)-1]
	if next.Kind != Spectral || last.Kind != Linear || len(last.Weights) > 1 || c.residual {
		return nil
	}
	matrix := last.Weights[0]
	inputs, outputs := matrix.Shape().Dim(0), widthOf(matrix)
	if outputs-inputs < leastSaved {
		return nil
	}
	next.Weights = slices.Clone(next.Weights)
	dims := slices.Clone(next.Weights[0].Shape().Dimensions) // [frequencies…, in, 2, out]
	dims[len(dims)-3] = inputs
	eachMode := graph.Reshape(next.Weights[0], -1, outputs, 2*widthOf(next.Weights[0]))
	next.Weights[0] = graph.Reshape(graph.Einsum("mai,mib->mab", graph.BroadcastPrefix(matrix, eachMode.Shape().Dim(0)), eachMode), dims...)
	if len(next.Weights) > 2 {
		next.Weights[2] = graph.MatMul(matrix, next.Weights[2])
	}
	x := c.from
	if len(rest) > 0 {
		x = chain{from: x, steps: rest}.apply()
	}
	return chain{from: x, steps: []Step{next}}.apply()
}

// Factors gives x as tokens·matrix, if a kernel made it so.
func Factors(x *graph.Node) (tokens, matrix *graph.Node, ok bool) {
	c, ok := gradients.Note(x).(chain)
	if !ok || c.residual || len(c.steps) > 1 || c.steps[0].Kind != Linear || len(c.steps[0].Weights) > 1 {
		return nil, nil, false
	}
	return c.from, c.steps[0].Weights[0], true
}
