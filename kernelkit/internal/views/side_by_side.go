package views

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// AllChannels asks [SideBySide] for every channel of the target in turn.
const AllChannels = -1

func SideBySide(set dataset.Set, channel int, runs ...*Run) kernelkit.View {
	return func() (any, error) {
		if err := checkDrawable(set); err != nil {
			return nil, err
		}
		s, err := besideEachOther(set, runs)
		if err != nil {
			return nil, err
		}
		for i := range set.Len() {
			s.rows = append(s.rows, paramsText(set, i, s.labels))
		}
		return s.view(onProblem("Predictions", runs[0].Experiment)+s.note, channel)
	}
}

func besideEachOther(set dataset.Set, runs []*Run) (s sideBySide, err error) {
	if set.States.Len() == 0 || len(runs) == 0 || slices.Contains(runs, nil) {
		if s.predictions, err = study.PredictEach(kernelkit.Context(), set, runs); err == nil {
			s.samplePanels, s.names = samplePanels{set: set, labels: runs[0].Experiment.Problem.Labels()}, study.SubjectOf(runs).Names
		}
		return s, err
	}
	for _, run := range slices.Backward(runs) {
		if s.samplePanels, err = predicted(run, set, Coordinates); err != nil {
			return s, err
		}
		s.predictions = slices.Insert(s.predictions, 0, s.prediction)
	}
	for _, name := range rolloutNames(runs) {
		s.names = append(s.names, strings.Replace(name, ", ", "\n", 1))
	}
	return s, nil
}

// onProblem completes a title with an experiment's name and preset.
func onProblem(subject string, e spec.Experiment) string {
	return heading(Comparison{Record: catalogue.Record{Results: []catalogue.Result{{Experiment: e.Name, Preset: e.Preset, Hertz: catalogue.Hertz(e)}}}}, subject)
}

type sideBySide struct {
	samplePanels
	names, rows []string // of the runs, and of the samples
	predictions []dataset.Array
	shown       []int // channels
}

func (s sideBySide) view(title string, channel int) (any, error) {
	count := channels(s.set.Targets)
	if channel < AllChannels || channel >= count {
		return nil, fmt.Errorf("there is no channel %d: choose from 0 to %d, or lab.AllChannels", channel, count-1)
	}
	for c := range count {
		if channel == c || channel == AllChannels {
			s.shown = append(s.shown, c)
		}
	}
	grid := s.grid()
	grid.Title = title
	return grid, nil
}

// peak is max|u| for one channel. The two parts of a complex field share theirs, so that their errors compare.
func (s sideBySide) peak(sample, channel int) (peak float64) {
	truth := s.set.Targets.At(sample)
	if s.isComplex() {
		for z := range slices.Chunk(truth.Floats(), 2) {
			peak = max(peak, math.Hypot(z[0], z[1]))
		}
		return peak
	}
	return largest(truth.Channel(channel).Floats())
}

// logError is log₁₀(|û − u|/max|u|), and no less than the precision of float32.
func (s sideBySide) logError(run, sample, channel int) dataset.Array {
	truth, z := s.set.Targets.At(sample).Channel(channel).Values, s.predictions[run].At(sample).Channel(channel)
	peak := max(s.peak(sample, channel), math.SmallestNonzeroFloat32)
	for at, u := range truth {
		z.Values[at] = float32(math.Log10(max(math.Abs(float64(z.Values[at]-u))/peak, 1e-7)))
	}
	return z
}

const logErrorLabel = "log_{10} error/peak"

func (s sideBySide) grid() plotting.Grid {
	if len(s.outputSite(0).axes) == 1 {
		return s.curveGrid()
	}
	var logErrors []float64
	for _, c := range s.shown {
		for i := range s.set.Len() {
			for run := range s.names {
				logErrors = append(logErrors, known(s.logError(run, i, c).Floats())...)
			}
		}
	}
	slices.Sort(logErrors)
	errorScale := plotting.ColorScale{Label: logErrorLabel, Map: plotting.Magma,
		Min: math.Floor(2*logErrors[len(logErrors)/10]) / 2, Max: math.NaN()}

	grid := plotting.Grid{Cols: 2 + len(s.names), ShareColor: true}
	if grid.Cols > 5 {
		grid.Size.Width = min(3.3+1.1*float64(grid.Cols), 30)
	}
	for i := range s.set.Len() {
		for _, c := range s.shown {
			grid.Panels = append(grid.Panels, s.mapRows(i, c, errorScale)...)
			grid.RowLabels = append(grid.RowLabels, s.rows[i], "")
		}
	}
	return grid
}

// mapRows is the row of fields and the row of errors for one channel of one sample.
// To save room, only the inputs and the last row have numbers on an axis.
func (s sideBySide) mapRows(i, c int, errorScale plotting.ColorScale) []plotting.Figure {
	draw := func(at site, title string, z dataset.Array, scale plotting.ColorScale, showX, showY bool) plotting.Figure {
		figure := at.panel(title, z, scale, 0)
		if dots, is := figure.(plotting.Scatter); is {
			dots.X.Hide, dots.Y.Hide = !showX, !showY
			dots.X.Label, dots.Y.Label = map[bool]string{true: dots.X.Label}[showX], map[bool]string{true: dots.Y.Label}[showY]
			return dots
		}
		h, isMap := figure.(plotting.Heatmap)
		if !isMap {
			return figure
		}
		if !showX {
			h.X = plotting.Axis{Hide: true}
		}
		if !showY {
			h.Y = plotting.Axis{Hide: true, Reverse: h.Y.Reverse}
		}
		return h
	}
	panel := func(title string, z dataset.Array, scale plotting.ColorScale, showX bool) plotting.Figure {
		return draw(s.outputSite(i), title, z, scale, showX, false)
	}
	scale, last := s.targetScale(c), i == s.set.Len()-1 && c == s.shown[len(s.shown)-1]
	fields := []plotting.Figure{nil, panel("reference", s.set.Targets.At(i).Channel(c), scale, false)}
	if c == s.shown[0] && s.set.Inputs.Len() > 0 && !s.noInputs {
		fields[0] = draw(s.inputSite(i), "input", s.set.Inputs.At(i).Channel(0), plotting.ColorScale{Label: label(s.labels.Inputs, 0, "input")}, false, true)
	}
	misses := []plotting.Figure{nil, nil}
	for run, name := range s.names {
		whole := fmt.Sprintf("error %#.2g", relativeError(s.predictions[run], s.set, i))
		fields = append(fields, panel(name, s.predictions[run].At(i).Channel(c), scale, false))
		misses = append(misses, panel(whole, s.logError(run, i, c), errorScale, last))
	}
	return append(fields, misses...)
}

// curveGrid has a row for each sample and channel on a 1D grid: input, outputs and errors.
func (s sideBySide) curveGrid() plotting.Grid {
	grid := plotting.Grid{Cols: 3, ShareX: true, ShareY: true}
	for i := range s.set.Len() {
		at := s.outputSite(i)
		panel := func(y string, series ...plotting.Series) plotting.Lines {
			return plotting.Lines{X: at.axes[0], Y: plotting.Axis{Label: y}, Series: series}
		}
		for _, c := range s.shown {
			var input plotting.Figure
			if name := label(s.labels.Inputs, 0, "input"); s.onOneLine() {
				input = panel(name, at.series(s.set.Inputs.At(i).Channel(0), plotting.Series{Color: plotting.Black}))
			} else if s.set.Inputs.Len() > 0 {
				input = s.inputSite(i).panel("", s.set.Inputs.At(i).Channel(0), plotting.ColorScale{Label: name}, 0)
			}
			outputs := panel(label(s.labels.Targets, c, "output"),
				at.series(s.set.Targets.At(i).Channel(c), plotting.Series{Label: "reference", Color: plotting.Black, Width: 2.4}))
			misses := panel(logErrorLabel)
			for run, name := range s.names {
				outputs.Series = append(outputs.Series, at.series(s.predictions[run].At(i).Channel(c), runSeries(run, name, nil, nil)))
				misses.Series = append(misses.Series, at.series(s.logError(run, i, c), runSeries(run, name, nil, nil)))
			}
			grid.Panels, grid.RowLabels = append(grid.Panels, input, outputs, misses), append(grid.RowLabels, s.rows[i])
		}
	}
	return grid
}

// runSeries is the curve of the i-th of several runs. Baselines are dashed, and the mean field is grey.
func runSeries(i int, name string, x, y []float64) plotting.Series {
	s := plotting.Series{Label: name, X: x, Y: y, Color: plotting.Palette(i)}
	if slices.Contains(spec.Baselines, name) {
		s.Style = plotting.Dashed
	}
	if name == "mean" {
		s.Color = plotting.Gray
	}
	return s
}
