package views

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/plotting"
)

func RolloutErrors(all ...*Run) kernelkit.View {
	return func() (any, error) {
		drifts, err := study.Drifts(kernelkit.Context(), all)
		if err != nil {
			return nil, err
		}
		figure := plotting.Lines{Title: onProblem("Rollouts of the test trajectories", all[0].Experiment),
			X: plotting.Axis{Label: "state, counted from 0"}, Y: plotting.Axis{Label: "mean relative L2 error", Log: true}}
		add := func(run *Run, errors []float64, look plotting.Series) {
			for step := range errors {
				look.X = append(look.X, float64(max(run.Experiment.History, 1)+step))
			}
			if look.Y = errors; len(errors) < 4 {
				look.Marker = plotting.Circle
			}
			if len(errors) > 0 {
				figure.Series = append(figure.Series, look)
			}
		}
		for i, name := range rolloutNames(all) {
			if len(drifts[i].Errors) < len(drifts[i].Persistence) {
				name += ", until it blows up"
			}
			add(all[i], drifts[i].Errors, plotting.Series{Label: name, Color: plotting.Palette(i)})
		}
		name := fmt.Sprint("persistence of state ", max(all[0].Experiment.History, 1)-1)
		add(all[0], drifts[0].Persistence, plotting.Series{Label: name, Color: plotting.Gray, Style: plotting.Dashed})
		return figure, nil
	}
}

// rolloutNames tells runs apart by their history and horizon, and failing that by their ids.
func rolloutNames(all []*Run) (names []string) {
	for _, run := range all {
		horizon := 1
		for _, phase := range run.Experiment.Recipe {
			horizon = max(horizon, phase.Horizon)
		}
		names = append(names, fmt.Sprintf("%s, history %d, horizon %d", spec.ModelName(run.Experiment.Model), max(run.Experiment.History, 1), horizon))
	}
	plain := slices.Clone(names)
	for i, name := range plain {
		if slices.Contains(slices.Delete(slices.Clone(plain), i, i+1), name) {
			names[i] += fmt.Sprintf(" (%.6s)", all[i].ID)
		}
	}
	return names
}

// rollOut gives whole trajectories, in which the states after the run's history are its own.
func rollOut(run *Run, set dataset.Set) (whole dataset.Array, history int, err error) {
	network, err := run.Network()
	if err != nil {
		return whole, 0, err
	}
	history, times := network.History(), set.Geometry().Times
	if history > 0 && times <= history {
		return whole, 0, fmt.Errorf("the run starts from %d states, and the set's trajectories have %d: give it longer ones, to compare with", history, times)
	}
	later, err := network.Rollout(kernelkit.Context(), set, times-history)
	if err != nil && !errors.Is(err, fit.ErrBlownUp) {
		return whole, 0, err
	}
	Warn(run, set)
	whole = dataset.Array{Shape: set.States.Shape, Values: slices.Clone(set.States.Values)}
	for i := range set.Len() {
		copy(whole.At(i).Values[len(whole.At(i).Values)-len(later.At(i).Values):], later.At(i).Values)
	}
	return whole, history, nil
}

// atTime is each trajectory's state at one time, [samples, grid…, channels].
func atTime(states dataset.Array, t int) (field dataset.Array) {
	for i := range states.Len() {
		field.Shape, field.Values = append([]int{i + 1}, states.Shape[2:]...), append(field.Values, states.At(i, t).Values...)
	}
	return field
}

// unrolled makes pairs of trajectories, for a still picture: on a 1D grid all of each, over
// time and space, and otherwise the last state that the model is given and the last of all.
func (p samplePanels) unrolled(history int) samplePanels {
	states := p.set.States
	if states.Len() == 0 {
		return p
	}
	p.set.States, p.labels.Inputs = dataset.Array{}, p.labels.Targets
	if len(states.Shape) == 4 && p.set.Points.Len() == 0 {
		space := dataset.NewArray(plotting.Linspace(0, 1, states.Shape[2]))
		if p.set.Axes != nil {
			space = p.set.Axes[0]
		}
		p.set.Inputs, p.set.Targets, p.noInputs, p.against = states, states, true, Coordinates
		p.set.Axes = []dataset.Array{dataset.NewArray(plotting.Linspace(0, float64(states.Shape[1]-1), states.Shape[1])), space}
		p.labels.Axes, p.labels.Downwards, p.given = []string{"state", label(p.labels.Axes, 0, "axis")}, false, history
		return p
	}
	last := states.Shape[1] - 1
	p.set.Inputs, p.set.Targets, p.prediction = atTime(states, history-1), atTime(states, last), atTime(p.prediction, last)
	p.note = fmt.Sprintf(", from state %d to %d", history-1, last)
	return p
}

// These keep an animation small enough for a notebook.
const mostFrames, mostChannels = 48, 4

func RolloutAnimation(run *Run, set dataset.Set) kernelkit.View {
	return func() (any, error) {
		if set.Len() != 1 || set.States.Len() == 0 {
			return nil, fmt.Errorf("an animation shows one trajectory, and the set has %d: choose one with Head or Pick, from the test set of a run on trajectories", set.States.Len())
		}
		if err := checkDrawable(set); err != nil {
			return nil, err
		}
		predicted, history, err := rollOut(run, set)
		if err != nil {
			return nil, err
		}
		var movie kernelkit.Animation
		times := set.States.Shape[1]
		frames := min(times-history, mostFrames)
		for frame := range frames {
			t := history + frame*(times-history-1)/max(frames-1, 1)
			p := samplePanels{set: set, prediction: atTime(predicted, t), labels: run.Experiment.Problem.Labels()}
			p.set.Inputs, p.set.Targets, p.set.States = atTime(set.States, t), atTime(set.States, t), dataset.Array{}
			grid := p.frame(set.States.At(0))
			grid.Title = fmt.Sprintf("%s\nstate %d, error %.1e", catalogue.Title(run.Experiment), t, relativeError(p.prediction, p.set, 0))
			movie.Frames = append(movie.Frames, grid)
		}
		return movie, nil
	}
}

// frame has the truth beside the prediction for each channel, on scales that hold the whole true trajectory.
func (p samplePanels) frame(trajectory dataset.Array) plotting.Grid {
	at, count := p.outputSite(0), min(channels(trajectory), mostChannels)
	grid := plotting.Grid{Cols: 2, ShareX: true, ShareY: true, ShareColor: true, Size: plotting.Size{Width: 6, Height: 0.8 + 2.2*float64(count)}}
	for c := range count {
		values := known(trajectory.Channel(c).Floats())
		if len(values) == 0 {
			continue
		}
		low, high := slices.Min(values), slices.Max(values)
		margin := max((high-low)/20, largest(values)*1e-6, 1e-30)
		name, truth, predicted := label(p.labels.Targets, c, "output"), p.set.Targets.At(0).Channel(c), p.prediction.At(0).Channel(c)
		if len(at.axes) == 1 {
			curves := at.curves(truth, predicted)
			curves.Y = plotting.Axis{Label: name, Min: low - margin, Max: high + margin}
			grid.Panels, grid.Cols = append(grid.Panels, curves), 1
			continue
		}
		scale := plotting.ColorScale{Label: name, Min: low - margin/100, Max: high + margin/100}
		grid.Panels = append(grid.Panels, at.panel("truth", truth, scale, 0), at.panel("prediction", predicted, scale, 0))
	}
	return grid
}
