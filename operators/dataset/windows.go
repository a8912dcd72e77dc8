package dataset

import (
	"fmt"
	"slices"
)

// Windows cuts trajectories into pairs, one for each time with History states before it and horizon from it on.
// Those are the channels of its input and of its target, oldest first. The pairs of a trajectory follow each other.
// Any other source is returned as it is.
func Windows(source Source, horizon int) (Source, error) {
	g := source.Geometry()
	if g.Times == 0 {
		return source, nil
	}
	if horizon < 1 || g.History > g.Times-horizon {
		return nil, fmt.Errorf("a trajectory has %d states, too few for a history of %d and a horizon of %d: each is 1 or more, and their sum at most %[1]d",
			g.Times, g.History, horizon)
	}
	return windows{source, g.History, horizon, g.Times - g.History - horizon + 1}, nil
}

type windows struct {
	of                     Source
	history, horizon, each int
}

func (w windows) Len() int { return w.of.Len() * w.each }

func (w windows) Geometry() Geometry {
	g := w.of.Geometry()
	g.Times, g.Channels, g.Outputs = 0, w.history*g.Channels, w.horizon*g.Channels
	return g
}

func (w windows) Batch(samples ...int) (Set, error) {
	trajectories, starts := make([]int, len(samples)), make([]int, len(samples))
	for i, sample := range samples {
		trajectories[i], starts[i] = sample/w.each, sample%w.each
	}
	set, err := w.spans(trajectories, starts, w.history+w.horizon)
	if err != nil {
		return Set{}, err
	}
	set.Inputs, set.Targets = asChannels(set.States, 0, w.history), asChannels(set.States, w.history, w.horizon)
	set.States, set.History = Array{}, w.history
	return set, nil
}

// spans is Batch with only count states of each trajectory, from its start on. A source that can read so little has the method Spans.
func (w windows) spans(trajectories, starts []int, count int) (set Set, err error) {
	rows := trajectories
	switch source := w.of.(type) {
	case interface {
		Spans(trajectories, starts []int, count int) (Set, error)
	}:
		return source.Spans(trajectories, starts, count)
	case Set:
		set = source
		set.States = Array{}
		set = set.Pick(trajectories...)
		set.States = source.States
	default:
		if set, err = source.Batch(trajectories...); err != nil {
			return set, err
		}
		rows = make([]int, len(starts))
		for i := range rows {
			rows[i] = i
		}
	}
	whole := set.States
	set.States = Zeros(slices.Concat([]int{len(rows), count}, whole.Shape[2:])...)
	for i, row := range rows {
		copy(set.States.At(i).Values, whole.At(row).stretch(starts[i], count).Values)
	}
	return set, nil
}

// asChannels turns some times of [samples, time, grid…, channels] into [samples, grid…, count·channels].
func asChannels(states Array, first, count int) Array {
	shape := slices.Delete(slices.Clone(states.Shape), 1, 2)
	channels := shape[len(shape)-1]
	shape[len(shape)-1] *= count
	field := Zeros(shape...)
	for sample := range states.Len() {
		to := field.At(sample).Values
		for k := range count {
			from := states.At(sample, first+k).Values
			for node := range len(from) / channels {
				for c := range channels {
					to[(node*count+k)*channels+c] = from[node*channels+c]
				}
			}
		}
	}
	return field
}
