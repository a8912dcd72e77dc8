package views

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// paramValues lists the distinct values of one param, rising.
func paramValues(set dataset.Set, param int) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(set.Params.Channel(param).Floats())))
}

// frameSize keeps a slider's frames small, since a notebook stores them all.
var frameSize = plotting.Size{Width: 7.6, Height: 3.1}

// sampleSliders has a knob for each param that varies, if the set holds each of
// their combinations once. Otherwise its one knob is the sample's number.
func sampleSliders(set dataset.Set, labels spec.Labels, draw func(sample int) any) any {
	if set.Len() == 1 {
		return draw(0)
	}
	var knobs []kernelkit.Knob
	var varied []int
	combinations := 1
	for param := range channels(set.Params) {
		if values := paramValues(set, param); len(values) > 1 {
			for i, v := range values {
				values[i] = study.FourDigits(v)
			}
			knobs = append(knobs, kernelkit.Knob{Label: label(labels.Params, param, "param"), Values: values, Start: values[len(values)/2]})
			varied, combinations = append(varied, param), combinations*len(values)
		}
	}
	samples := map[string]int{}
	for i := range set.Len() {
		var position []float64
		for _, param := range varied {
			position = append(position, study.FourDigits(float64(set.Params.At(i).Values[param])))
		}
		samples[fmt.Sprint(position)] = i
	}
	if combinations != set.Len() || len(samples) != set.Len() {
		return kernelkit.Slider{Label: "sample", Values: plotting.Linspace(0, float64(set.Len()-1), set.Len()), Draw: func(i float64) any { return draw(int(i + 0.5)) }}
	}
	return kernelkit.Sliders{Knobs: knobs, Draw: func(position []float64) any { return draw(samples[fmt.Sprint(position)]) }}
}

// againstOrder plots a measure of the samples against their first param, averaged where that is equal.
func againstOrder(name string, set dataset.Set, measure func(sample int) float64) plotting.Series {
	series := plotting.Series{Label: name, X: paramValues(set, 0), Marker: plotting.Circle}
	for _, alpha := range series.X {
		var each []float64
		for i := range set.Len() {
			if float64(set.Params.At(i).Values[0]) == alpha {
				each = append(each, measure(i))
			}
		}
		series.Y = append(series.Y, stat.Mean(each, nil))
	}
	return series
}
