package views

import (
	"context"
	"fmt"
	"math"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/plotting"
)

// Invert gives an inverse and says its warnings. A notebook sees each search as it goes, and keeps the picture of the first.
func Invert(ctx context.Context, run *Run, set dataset.Set, how study.Inversion) (study.Inverse, error) {
	if how.Quiet {
		return study.Invert(ctx, run, set, how, nil)
	}
	var live kernelkit.Live
	var bar *kernelkit.Progress
	drawn := kernelkit.InNotebook()
	found, err := study.Invert(ctx, run, set, how, func(sample int, e fit.Estimate) error {
		if bar == nil {
			bar = kernelkit.NewProgress("inverting "+catalogue.Title(run.Experiment), set.Len())
		}
		bar.Note(fmt.Sprintf("misfit %.2e at step %d", e.Misfit, len(e.Objective)))
		if bar.Set(sample); !drawn {
			return nil
		}
		return live.Update(func() any { return estimatePicture(run, set, how.Params, sample, e) })
	})
	if bar != nil && err == nil {
		bar.Set(set.Len())
	}
	if bar.Done(); err != nil {
		return found, err
	}
	if drawn {
		first := fit.Estimate{Found: found.Found.At(0), Predicted: found.Predicted.At(0), Misfit: found.Misfits[0], Objective: found.Searches[0].Objective}
		err = live.Finish(func() any { return estimatePicture(run, set, how.Params, 0, first) })
	}
	for _, warning := range found.Warnings {
		run.Lab.Say("Warning: %s", warning)
	}
	return found, err
}

// estimatePicture has the objective, the first channel of a field that is sought, and that of the observations.
func estimatePicture(run *Run, set dataset.Set, params bool, sample int, e fit.Estimate) plotting.Grid {
	p := samplePanels{set: set.Pick(sample), labels: run.Experiment.Problem.Labels()}
	least, best := plotting.Series{}, math.Inf(1)
	for step, value := range e.Objective {
		if value < best {
			best = max(value, 1e-16)
		}
		least.X, least.Y = append(least.X, float64(step)), append(least.Y, best)
	}
	grid := plotting.Grid{Title: fmt.Sprintf("Inverting %s: sample %d", catalogue.Title(run.Experiment), sample),
		Panels: []plotting.Figure{plotting.Lines{Title: "search", X: plotting.Axis{Label: "step"}, Y: plotting.Axis{Label: "least objective", Log: true}, Series: []plotting.Series{least}}}}
	title := fmt.Sprintf("misfit %.2g", e.Misfit)
	if params {
		p.set.Params.Values = e.Found.Values
		title = paramsText(p.set, 0, p.labels) + ", " + title
	} else if from := p.inputSite(0); len(from.axes) <= 3 {
		grid.Panels = append(grid.Panels, from.panel("found", e.Found.Channel(0), plotting.ColorScale{Label: label(p.labels.Inputs, 0, "input")}, 0))
	}
	observed, scale := p.set.Targets.At(0).Channel(0), p.targetScale(0)
	if to := p.outputSite(0); len(to.axes) == 1 {
		grid.Panels = append(grid.Panels, plotting.Lines{Title: title, X: to.axes[0], Y: plotting.Axis{Label: scale.Label}, Series: []plotting.Series{
			to.series(observed, plotting.Series{Label: "observed", Color: plotting.Green, Style: plotting.Points}),
			to.series(e.Predicted.Channel(0), plotting.Series{Label: "predicted", Color: plotting.Red})}})
	} else if len(to.axes) <= 3 {
		to.fill = false
		grid.Panels = append(grid.Panels, to.panel("observed", observed, scale, 0))
		grid.Panels = append(grid.Panels, p.outputSite(0).panel("predicted, "+title, e.Predicted.Channel(0), scale, 0))
	}
	grid.Cols, grid.ShareColor = len(grid.Panels), true
	return grid
}
