// Package operators holds the neural operators, one architecture to a file.
// A model is a plain struct of settings whose zero values are good defaults,
// with a forward pass built from package blocks. Package fit trains it.
package operators

import (
	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/operators/blocks"
)

// Model maps an input function on a grid to an output function on the same grid.
// For targets on another, package fit gives it the input there, by [blocks.Carry].
type Model interface {
	// Forward declares the weights in s, and returns the prediction
	// [batch, grid…, in.Outputs] in physical units.
	Forward(s *blocks.Scope, in blocks.Input) *graph.Node
}

// Querier is a model that predicts at any points, and pays only for those. The built-in ones
// also read inputs at any points, in any order, and so serve every kind of data.
type Querier interface {
	Model
	// ForwardAt predicts [batch, m, in.Outputs] at positions [1 or batch, m, axes],
	// which run from 0 at the first node of an axis to 1 at its last. Those are the axes of in.To().
	ForwardAt(s *blocks.Scope, in blocks.Input, positions *graph.Node) *graph.Node
}

// Staged is a model that is not fitted by one descent on its prediction's error.
type Staged interface {
	Model
	// Stages lists the stages of its training, in order.
	Stages() []Stage
}

// Stage is an optional step on the host, followed by an optional descent.
type Stage struct {
	// Prepare sets weights in closed form.
	Prepare func(h Host) error
	// Share is the fraction of the recipe's steps that the descent takes. Zero means no descent.
	Share float64
	// Rate multiplies the recipe's rates. Zero means 1.
	Rate float64
	// Loss gives each sample's loss, [batch]. Nil means the error of Forward.
	// The descent moves the weights that it declares outside a frozen scope.
	Loss Measure
}

// Measure computes something for each sample of a batch: its result's first axis is the batch.
// With in.Missing, the target may hold NaN.
type Measure func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node

// Host is what a stage's Prepare can do. Matrices have a row for each entry of the first axis.
type Host interface {
	// Evaluate applies m to every training sample.
	Evaluate(m Measure) (*mat.Dense, error)
	// Weight is the value of a declared weight.
	Weight(name string) (*mat.Dense, error)
	// SetWeight replaces it by as many values, read row by row, once Prepare has succeeded.
	SetWeight(name string, value mat.Matrix) error
}
