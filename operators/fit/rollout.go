package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
)

// A model of trajectories predicts the change from the last state of its input, in the scale of such changes.
// Where a value of that state is missing, it stays so in the states that are fed back.

// asChange is the input as such a model gets it, and that last state, which is nil for other models.
func (n *Network) asChange(s *blocks.Scope, in blocks.Input) (_ blocks.Input, last *graph.Node) {
	l := n.layout
	if l.History == 0 {
		return in, nil
	}
	in.TargetScale = scale(s, "change", l.Outputs)
	return in, channelsOf(in.Field, l.Channels-l.Outputs, l.Outputs)
}

func channelsOf(x *graph.Node, first, count int) *graph.Node {
	return graph.SliceAxis(x, -1, graph.AxisRange(first, first+count))
}

// asStage is a measure of the model's own stages, which see what the model does.
func (n *Network) asStage(m operators.Measure) operators.Measure {
	return func(s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
		in, last := n.asChange(s, in)
		if last != nil {
			target = graph.Sub(target, last)
		}
		return m(s, in, target)
	}
}

// unrolled is the mean loss of the states that the target holds, each predicted from those before it.
func (n *Network) unrolled(loss Loss, s *blocks.Scope, in blocks.Input, target *graph.Node) *graph.Node {
	channels, outputs := n.layout.Channels, n.layout.Outputs
	horizon := target.Shape().Dim(-1) / outputs
	var sum *graph.Node
	for k := range horizon {
		next := n.Forward(s, in)
		term := Batch{Scope: s, Input: in, Prediction: next, Target: channelsOf(target, k*outputs, outputs)}.Loss(loss)
		if k == 0 {
			sum = term
		} else {
			sum = graph.Add(sum, term)
		}
		shifted := func(first int, newest *graph.Node) *graph.Node {
			return channelsOf(blocks.Join(channelsOf(in.Field, first, channels), newest), outputs, channels)
		}
		if !n.layout.gaps {
			in.Field = shifted(0, next)
			continue
		}
		known, last := channelsOf(in.Field, 2*channels-outputs, outputs), channelsOf(in.Field, channels-outputs, outputs)
		in.Field = blocks.Join(shifted(0, graph.Add(graph.Mul(known, next), graph.Mul(graph.OneMinus(known), last))), shifted(channels, known))
	}
	return graph.DivScalar(sum, horizon)
}

// ErrBlownUp is the cause of a rollout whose states leave float32.
var ErrBlownUp = errors.New("the rollout blew up")

// History is the number of states from which a model of trajectories predicts the next. It is 0 for other models.
func (n *Network) History() int { return n.layout.History }

// firstStates is the pairs, without targets, whose inputs are the first states of trajectories.
func (n *Network) firstStates(set dataset.Set) (dataset.Set, error) {
	history := n.layout.History
	switch err := set.Check(); {
	case history == 0:
		return set, errors.New("the model was not trained on trajectories, so it cannot be rolled out")
	case err != nil || set.States.Len() == 0:
		return set, err
	case set.States.Shape[1] < history:
		return set, fmt.Errorf("the model starts from %d states, and these trajectories have %d", history, set.States.Shape[1])
	}
	channels := set.Geometry().Channels
	set.Inputs = dataset.Zeros(slices.Concat([]int{set.Len()}, set.Grid(), []int{history * channels})...)
	for sample := range set.Len() {
		for h := range history {
			for at, v := range set.States.At(sample, h).Values {
				set.Inputs.At(sample).Values[(at/channels*history+h)*channels+at%channels] = v
			}
		}
	}
	set.States = dataset.Array{}
	return set, nil
}

// Rollout starts from the first History of a set's States, and gives the next ones, each predicted from those before it:
// [samples, steps, grid…, channels]. If a state is not finite it gives NaN from there on, and [ErrBlownUp].
func (n *Network) Rollout(ctx context.Context, set dataset.Set, steps int) (states dataset.Array, err error) {
	if set, err = n.firstStates(set); err == nil {
		set.Targets = dataset.Array{}
		err = n.layout.admit(set)
	}
	if err != nil {
		return states, err
	}
	if steps < 1 {
		return states, fmt.Errorf("cannot roll out %d steps: ask for 1 or more", steps)
	}
	channels, outputs := n.layout.Channels, n.layout.Outputs
	shape := slices.Concat([]int{set.Len(), steps}, set.Grid(), []int{outputs})
	if err := checkResult(shape); err != nil {
		return states, err
	}
	states, set.Inputs.Values = dataset.Zeros(shape...), slices.Clone(set.Inputs.Values)
	for step := range steps {
		next, fault := n.evaluateKept(ctx, set, n.prediction)
		if fault != nil && !errors.Is(fault, ErrUnconverged) {
			return dataset.Array{}, fault
		}
		err = cmp.Or(err, fault)
		for sample := range set.Len() {
			state, field := next.At(sample).Values, set.Inputs.At(sample).Values
			blownUp := slices.ContainsFunc(state, func(v float32) bool { return math.IsInf(float64(v), 0) }) || hasGaps(next, set.Points, sample)
			if blownUp || step > 0 && !slices.ContainsFunc(states.At(sample, step-1).Values, func(v float32) bool { return !isNaN(v) }) {
				err = cmp.Or(err, fmt.Errorf("%w: sample %d is not finite at step %d; take fewer steps, or train with a longer horizon", ErrBlownUp, sample, step+1))
				copy(states.At(sample, step).Values, slices.Repeat([]float32{float32(math.NaN())}, len(state)))
				continue
			}
			copy(states.At(sample, step).Values, state)
			for node := range len(state) / outputs {
				history := field[node*channels:][:channels]
				copy(history, history[outputs:])
				for c, last := range history[channels-outputs:] {
					if !isNaN(last) {
						history[channels-outputs+c] = state[node*outputs+c]
					}
				}
			}
		}
	}
	return states, err
}
