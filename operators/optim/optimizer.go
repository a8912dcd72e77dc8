// Package optim holds the optimizers and their schedules. An optimizer is a
// compiled update plus, optionally, a step on the host. All its state lives in
// named tensors, so that training resumes exactly.
package optim

import (
	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/dataset"
)

// Optimizer is the part of a training step that moves the weights.
type Optimizer interface {
	// Update returns the new value of each of step.Weights.
	Update(step Step) []*graph.Node
}

// Step is what an update is computed from.
type Step struct {
	// Names, Weights and Gradients have an entry for each trained weight.
	Names              []string
	Weights, Gradients []*graph.Node
	// Loss is the batch's mean loss at Weights.
	Loss *graph.Node
	// Rate is the scheduled learning rate.
	Rate *graph.Node
	// Momentum is the schedule's β₁, or 0 where it leaves β₁ to the optimizer.
	Momentum *graph.Node
	// Count numbers the steps of the phase from 1, as a float.
	Count *graph.Node
	State State
}

// State is an optimizer's memory between steps.
type State interface {
	// Get is the tensor of that name, zero until it is first set.
	Get(name string, dims ...int) *graph.Node
	// Set gives its value for the next step.
	Set(name string, value *graph.Node)
}

// Hosted is an optimizer with work that XLA cannot do, such as an eigendecomposition.
type Hosted interface {
	Optimizer
	// AfterUpdate runs after every update; it returns at once when nothing is due.
	AfterUpdate(host Host) error
}

// Searcher is a Hosted optimizer that tries out points of one objective. Its
// phase keeps one batch and one draw of random numbers, and a loss that is not
// finite is the optimizer's to deal with.
type Searcher interface {
	Hosted
	Searches()
}

// Host reads and writes weights and state between steps. State that no update
// mentions stays on the host, and is saved like the rest.
type Host interface {
	// Progress is the number of updates made in this phase, and their total.
	Progress() (count, steps int)
	// Names lists the trained weights.
	Names() []string
	Weight(name string) dataset.Array
	SetWeight(name string, value dataset.Array)
	// State is empty for a name that nothing has used.
	State(name string) dataset.Array
	SetState(name string, value dataset.Array)
}
