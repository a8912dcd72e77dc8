package views

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// Bands is BandsOn for a few samples from across the test set, whose neighbours may share a draw.
func Bands(e study.Ensemble) kernelkit.View {
	return func() (any, error) {
		first := e.Members()[0]
		test, err := first.Lab.TestSource(kernelkit.Context(), first.Experiment)
		if err != nil {
			return nil, err
		}
		rows := slices.Compact([]int{0, (test.Len() - 1) * 3 / 7, test.Len() - 1})
		few, err := test.Batch(rows...)
		if err != nil || checkDrawable(few) != nil { // a field on many axes has only its numbers
			return nil, err
		}
		return BandsOn(e, few, rows...)()
	}
}

// BandsOn numbers the samples from 0, unless it is given their rows in the test set.
func BandsOn(e study.Ensemble, set dataset.Set, rows ...int) kernelkit.View {
	return func() (any, error) {
		if err := checkDrawable(set); err != nil {
			return nil, err
		}
		in, err := Intervals(kernelkit.Context(), e, set)
		if err != nil {
			return nil, err
		}
		if set.Targets.Len() > 0 && !slices.Equal(set.Targets.Shape, in.Mean.Shape) {
			return nil, fmt.Errorf("the members predict the shape %v, but the targets have %v", in.Mean.Shape, set.Targets.Shape)
		}
		first := e.Members()[0].Experiment
		b := intervalPanels{samplePanels{set: set, labels: first.Problem.Labels()}, in, fmt.Sprintf("%.4g%% interval", 100*e.Level()), rows}
		grid := plotting.Grid{Title: ensembleTitle(e), ShareX: true, ShareColor: true}
		if set.States.Len() > 0 {
			next := max(first.History, 1)
			b.set.States, b.set.Inputs = dataset.Array{}, atTime(set.States, next-1)
			if next < set.States.Shape[1] {
				b.set.Targets = atTime(set.States, next)
			}
			b.Interval = study.Interval{Mean: atTime(in.Mean, 0), Lower: atTime(in.Lower, 0), Upper: atTime(in.Upper, 0)}
			grid.Title += fmt.Sprintf(", one step to state %d", next)
		}
		if b.prediction = b.Mean; len(b.outputSite(0).axes) == 1 {
			b.addCurves(&grid)
		} else {
			b.addMaps(&grid)
		}
		return grid, nil
	}
}

// Intervals is an ensemble's Predict, and warns of inputs that are unlike those that it knows.
func Intervals(ctx context.Context, e study.Ensemble, set dataset.Set) (study.Interval, error) {
	in, err := e.Predict(ctx, set)
	if in.Mean.Len() == 0 {
		return in, err
	}
	first, doubt := e.Members()[0], e.Doubt(set.Geometry())
	if _, said := warned.LoadOrStore(first.ID+" grid "+doubt, true); !said && doubt != "" {
		first.Lab.Say("These inputs %s.", doubt)
	}
	Warn(first, set)
	return in, err
}

// intervalPanels draws intervals beside any targets.
type intervalPanels struct {
	samplePanels
	study.Interval
	name string
	rows []int
}

func (b intervalPanels) sampleName(i int) string {
	if b.rows != nil && b.set.Params.Len() == 0 {
		return fmt.Sprint("test sample ", b.rows[i])
	}
	return paramsText(b.set, i, b.labels)
}

// field applies f to the mean, the half-width and the truth, which may be NaN, at each node of one sample and channel.
func (b intervalPanels) field(i, c int, f func(mean, half, truth float64) float64) dataset.Array {
	result, lower, upper := b.Mean.At(i).Channel(c), b.Lower.At(i).Channel(c).Floats(), b.Upper.At(i).Channel(c).Floats()
	truth := slices.Repeat([]float64{math.NaN()}, len(lower))
	if b.set.Targets.Len() > 0 {
		truth = b.set.Targets.At(i).Channel(c).Floats()
	}
	for at, mean := range result.Values {
		result.Values[at] = float32(f(float64(mean), (upper[at]-lower[at])/2, truth[at]))
	}
	return result
}

// held says how many of a sample's known values lie within their bounds.
func (b intervalPanels) held(i, c int) string {
	beyond := known(b.field(i, c, func(mean, half, truth float64) float64 { return math.Abs(truth-mean) - half }).Floats())
	if count := len(beyond); count > 0 {
		return fmt.Sprintf("%.0f%% within", 100*float64(len(slices.DeleteFunc(beyond, func(v float64) bool { return v > 0 })))/float64(count))
	}
	return ""
}

// addCurves gives each sample a column. Under each prediction is the same about the mean, as a good model's band is thinner than its line.
func (b intervalPanels) addCurves(grid *plotting.Grid) {
	grid.Cols = min(b.set.Len(), 4)
	for first := 0; first < b.set.Len(); first += grid.Cols {
		for c := range channels(b.Mean) {
			rows := make([]plotting.Figure, 2*grid.Cols)
			for i := first; i < min(first+grid.Cols, b.set.Len()); i++ {
				name := label(b.labels.Targets, c, "output")
				rows[i-first] = b.curves(i, c, 1, b.sampleName(i), name)
				rows[grid.Cols+i-first] = b.curves(i, c, 0, b.held(i, c), name+" − mean")
			}
			grid.Panels = append(grid.Panels, rows...)
		}
	}
}

// curves keeps all of the mean, or none.
func (b intervalPanels) curves(i, c int, kept float64, title, name string) plotting.Lines {
	at := b.outputSite(i)
	series := func(f func(mean, half, truth float64) float64, look plotting.Series) plotting.Series {
		return at.series(b.field(i, c, f), look)
	}
	edge := func(side float64) plotting.Series {
		return series(func(mean, half, _ float64) float64 { return kept*mean + side*half }, plotting.Series{Label: "mean", Color: plotting.Red, Style: plotting.Dashed})
	}
	panel := plotting.Lines{Title: title, X: at.axes[0], Y: plotting.Axis{Label: name},
		Series: []plotting.Series{{Label: b.name, X: edge(0).X, Low: edge(-1).Y, High: edge(1).Y, Color: plotting.Red}}}
	if b.set.Targets.Len() > 0 {
		panel.Series = append(panel.Series, series(func(mean, _, truth float64) float64 { return truth - (1-kept)*mean }, plotting.Series{Label: "truth", Color: plotting.Green, Width: 1.8}))
	}
	panel.Series = append(panel.Series, edge(0))
	return panel
}

// addMaps gives each sample, plane and channel a row: the mean, the half-width, and the error on the same scale.
func (b intervalPanels) addMaps(grid *plotting.Grid) {
	grid.ShareY = true
	for i := range b.set.Len() {
		at := b.outputSite(i)
		for plane := range at.planes() {
			for c := range channels(b.Mean) {
				scale := plotting.ColorScale{Label: "distance from the mean", Map: plotting.Magma}
				if channels(b.Mean) > 1 && !b.isComplex() {
					scale.Label = "distance in " + label(b.labels.Targets, c, "output")
				}
				row := []plotting.Figure{at.panel("mean", b.Mean.At(i).Channel(c), b.targetScale(c), plane),
					at.panel("half the "+b.name, b.field(i, c, func(_, half, _ float64) float64 { return half }), scale, plane)}
				if b.set.Targets.Len() > 0 {
					row = append(row, at.panel("error: "+b.held(i, c), b.field(i, c, func(mean, _, truth float64) float64 { return math.Abs(truth - mean) }), scale, plane))
				}
				grid.Panels, grid.Cols, grid.RowLabels = append(grid.Panels, row...), len(row), append(grid.RowLabels, b.sampleName(i))
			}
		}
	}
}
