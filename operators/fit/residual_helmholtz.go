package fit

import (
	"math"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
)

// HelmholtzResidual is the misfit of Δu + k²u = 0, with k = 2π·Frequency/c, for the wave speed c as the input. Each output
// channel, such as a real and an imaginary part, must satisfy it. The loss is [Batch.Size] of the left side over k², by
// the compact stencil of fourth order on an even grid, at inner nodes away from the source.
//
// It knows neither the source nor the edges, and zero satisfies it: so add it to a loss on targets.
type HelmholtzResidual struct {
	Residual
	Frequency float64
	// Speed multiplies the input, and Length the mesh's coordinates, to give them in one system of units. A mesh from a file spans [0, 1].
	Speed  float64 `default:"1"`
	Length float64 `default:"1"`
	// Source has a coordinate of the mesh for each axis, or none. Nodes within Radius steps of it are left out.
	Source []float64
	Radius float64 `default:"2.5"`
}

// Revision changes whenever the same settings give another result.
func (HelmholtzResidual) Revision() int { return 1 }

// OnBatch implements [Objective].
func (r HelmholtzResidual) OnBatch(b Batch) *graph.Node {
	in, u := b.Input, b.Prediction
	if b.onOneGrid("HelmholtzResidual"); !(r.Frequency > 0) || len(r.Source) > 0 && len(r.Source) != len(in.Axes) {
		blocks.Refuse("HelmholtzResidual has the Frequency %g and the Source %v: it needs one above 0, and %d coordinates or none", r.Frequency, r.Source, len(in.Axes))
	}
	r = blocks.Defaults(r)
	k2 := graph.Square(graph.DivScalar(graph.Reciprocal(in.Field), r.Speed/(2*math.Pi*r.Frequency*r.Length)))
	mass, steps := graph.Mul(k2, u), graph.Split(graph.Exp(in.LogSteps()), -1, len(in.Axes))
	misfit := mass
	for axis, step := range steps {
		// δ²u = u″ + h²u⁗/12, and by the equation u⁗ is −(k²u + the other axes' second derivatives)″.
		second := in.SecondDerivative(u, axis)
		rest := graph.Add(mass, graph.Sub(in.Laplacian(u), second))
		misfit = graph.Add(misfit, graph.Add(second, graph.Mul(graph.DivScalar(graph.Square(step), 12), in.SecondDerivative(rest, axis))))
	}
	if misfit = graph.Div(misfit, k2); len(r.Source) > 0 {
		away := graph.Div(graph.Sub(in.Coordinates(), graph.ExpandLeftToRank(b.Scope.Constant(r.Source, len(r.Source)), u.Rank())), graph.Exp(in.LogSteps()))
		far := graph.GreaterThan(graph.ReduceAndKeep(graph.Square(away), graph.ReduceSum, -1), graph.Scalar(u.Graph(), u.DType(), r.Radius*r.Radius))
		misfit = graph.Mul(misfit, graph.ConvertDType(far, u.DType()))
	}
	return b.Size(blocks.Interior(misfit))
}
