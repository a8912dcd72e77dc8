package views

import (
	"errors"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// Abscissa is what the nodes of a grid are drawn against.
type Abscissa int

const (
	Coordinates Abscissa = iota
	NodeIndex
)

func Predictions(run *Run, n int) kernelkit.View {
	return func() (any, error) {
		test, err := run.Lab.TestSet(kernelkit.Context(), run.Experiment)
		if err != nil {
			return nil, err
		}
		if n < 1 {
			return nil, fmt.Errorf("cannot show %d predictions: ask for 1 or more", n)
		}
		return PredictionsOn(run, test.Head(n), Coordinates)()
	}
}

func PredictionsOn(run *Run, set dataset.Set, against Abscissa) kernelkit.View {
	return func() (any, error) {
		if err := checkDrawable(set); err != nil {
			return nil, err
		}
		prediction, err := run.Predict(kernelkit.Context(), set)
		if err != nil {
			return nil, err
		}
		Warn(run, set)
		grid := samplePanels{set, prediction, run.Experiment.Problem.Labels(), against}.grid()
		grid.Title = catalogue.Title(run.Experiment)
		return grid, nil
	}
}

func Samples(e spec.Experiment, set dataset.Set, against Abscissa) kernelkit.View {
	return func() (any, error) {
		if err := errors.Join(e.Check(), checkDrawable(set)); err != nil {
			return nil, err
		}
		grid := samplePanels{set: set, labels: e.Problem.Labels(), against: against}.grid()
		grid.Title = fmt.Sprintf("Samples of %s (%s)", catalogue.ProblemName(e), e.Preset)
		return grid, nil
	}
}

func checkDrawable(set dataset.Set) error {
	const most = 32
	switch err := set.Check(); {
	case err != nil:
		return err
	case set.Len() > most:
		return fmt.Errorf("%d samples are too many for one figure: choose up to %d with Head or Pick", set.Len(), most)
	case len(set.Grid()) > 2:
		return fmt.Errorf("a grid %v cannot be drawn: it must have 1 or 2 axes", set.Grid())
	}
	return nil
}

// samplePanels draws a set. Its prediction and its targets may each be empty.
type samplePanels struct {
	set        dataset.Set
	prediction dataset.Array
	labels     spec.Labels
	against    Abscissa
}

func (p samplePanels) grid() plotting.Grid {
	grid := plotting.Grid{ShareX: true, ShareY: true, ShareColor: true}
	if len(p.set.Grid()) == 1 && p.needsRows() {
		grid.Panels, grid.Cols = p.channelRows()
		return grid
	}
	for i := range p.set.Len() {
		if len(p.set.Grid()) == 1 {
			grid.Panels = append(grid.Panels, p.curves(i))
			continue
		}
		for _, row := range p.maps(i) {
			grid.Panels, grid.Cols = append(grid.Panels, row...), len(row)
			grid.RowLabels = append(grid.RowLabels, p.caption(i))
		}
	}
	return grid
}

// label is the i-th name, or a plain one where the problem gives none.
func label(names []string, i int, otherwise string) string {
	if i < len(names) {
		return names[i]
	}
	return fmt.Sprint(otherwise, " ", i)
}

// paramsText gives a sample's params, as "α = 0.5, σ = 1".
func paramsText(set dataset.Set, sample int, labels spec.Labels) string {
	if set.Params.Len() == 0 {
		return fmt.Sprint("sample ", sample)
	}
	var parts []string
	for k, value := range set.Params.At(sample).Values {
		parts = append(parts, fmt.Sprintf("%s = %.3g", label(labels.Params, k, "param"), value))
	}
	return strings.Join(parts, ", ")
}

func (p samplePanels) caption(i int) string {
	text := paramsText(p.set, i, p.labels)
	if p.prediction.Len() > 0 && p.set.Targets.Len() > 0 {
		text += fmt.Sprintf("\nerror %.1e", relativeError(p.prediction, p.set, i))
	}
	return text
}

func relativeError(prediction dataset.Array, set dataset.Set, sample int) float64 {
	truth := set.Targets.At(sample).Floats()
	return floats.Distance(prediction.At(sample).Floats(), truth, 2) / floats.Norm(truth, 2)
}

func (p samplePanels) axis(i, axis int) (plotting.Axis, []float64) {
	name := label(p.labels.Axes, axis, "axis")
	switch {
	case p.against == Coordinates:
		return plotting.Axis{Label: name, Reverse: axis == 0 && p.labels.Downwards}, p.set.Coordinates(i, axis)
	case len(p.set.Grid()) == 1:
		name = "node j/(n − 1)"
	default:
		name += ", by node"
	}
	return plotting.Axis{Label: name, Reverse: axis == 0 && p.labels.Downwards}, plotting.Linspace(0, 1, p.set.Grid()[axis])
}

func channels(a dataset.Array) int {
	if a.Len() == 0 {
		return 0
	}
	return a.Shape[len(a.Shape)-1]
}

func (p samplePanels) curves(i int) plotting.Lines {
	axis, x := p.axis(i, 0)
	panel := plotting.Lines{Title: p.caption(i), X: axis, Y: plotting.Axis{Label: "value"}}
	add := func(a dataset.Array, names []string, otherwise, suffix string, look plotting.Series) {
		for c := range channels(a) {
			look.Label, look.X, look.Y = label(names, c, otherwise)+suffix, x, a.At(i).Channel(c).Floats()
			panel.Series = append(panel.Series, look)
			look.Color = ""
		}
	}
	add(p.set.Inputs, p.labels.Inputs, "input", "", plotting.Series{Color: plotting.Blue})
	add(p.set.Targets, p.labels.Targets, "output", "", plotting.Series{Color: plotting.Green, Width: 2.4})
	add(p.prediction, p.labels.Targets, "output", ", predicted", plotting.Series{Color: plotting.Red, Style: plotting.Dashed})
	return panel
}
