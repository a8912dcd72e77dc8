// Package analysis looks inside trained networks.
package analysis

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

// Attention is what one self-attention layer multiplies, after normalisation
// and rotary encoding. Each array is [samples, tokens, heads, width].
type Attention struct {
	Kind                  blocks.AttentionKind
	Queries, Keys, Values dataset.Array
}

// EncoderAttention evaluates every encoder layer of an [operators.Transformer] on a small set.
func EncoderAttention(ctx context.Context, network *fit.Network, set dataset.Set) ([]Attention, error) {
	model, ok := network.Model().(operators.Transformer)
	if !ok {
		return nil, fmt.Errorf("attention maps need an operators.Transformer, not %T", network.Model())
	}
	all, err := network.Evaluate(ctx, set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		network.Forward(s, in)
		model = blocks.Defaults(model)
		var parts []*graph.Node
		for layer := range model.Layers {
			for _, name := range []string{"queries", "keys", "values"} {
				parts = append(parts, s.In("encoder", layer).Recorded(name))
			}
		}
		return graph.Stack(parts, 1)
	})
	if err != nil {
		return nil, err
	}
	part := func(k int) dataset.Array {
		a := dataset.Zeros(append([]int{set.Len()}, all.Shape[2:]...)...)
		for i := range set.Len() {
			copy(a.At(i).Values, all.At(i, k).Values)
		}
		return a
	}
	layers := make([]Attention, model.Layers)
	for l := range layers {
		layers[l] = Attention{Kind: model.Attention, Queries: part(3 * l), Keys: part(3*l + 1), Values: part(3*l + 2)}
	}
	return layers, nil
}

// Features is KᵀV/n of one sample and head, [key channel, value channel]: all
// that linear attention keeps of its n tokens.
func (a Attention) Features(sample, head int) *mat.Dense {
	var features mat.Dense
	features.Mul(matrix(a.Keys, sample, head).T(), matrix(a.Values, sample, head))
	features.Scale(1/float64(a.Keys.Shape[1]), &features)
	return &features
}

// matrix is one sample and head of an array, [tokens, width].
func matrix(a dataset.Array, sample, head int) *mat.Dense {
	m := mat.NewDense(a.Shape[1], a.Shape[3], nil)
	for token := range a.Shape[1] {
		m.SetRow(token, a.At(sample, token, head).Floats())
	}
	return m
}
