package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
)

// Distinct lists a field's values in the order of their first appearance.
func (c Comparison) Distinct(field func(catalogue.Result) string) (values []string) {
	for _, r := range c.Results {
		if !slices.Contains(values, field(r)) {
			values = append(values, field(r))
		}
	}
	return values
}

func (c Comparison) Experiments() []string {
	return c.Distinct(func(r catalogue.Result) string { return r.Experiment })
}

func (c Comparison) Labels() []string {
	return c.Distinct(func(r catalogue.Result) string { return r.Label })
}

func (c Comparison) Where(keep func(catalogue.Result) bool) Comparison {
	c.Results = slices.DeleteFunc(slices.Clone(c.Results), func(r catalogue.Result) bool { return !keep(r) })
	return c
}

// On is the part of the comparison that concerns the named experiments.
func (c Comparison) On(experiments ...string) Comparison {
	return c.Where(func(r catalogue.Result) bool { return slices.Contains(experiments, r.Experiment) })
}

// Finished are the results under a label that did not fail.
func (c Comparison) Finished(label string) Comparison {
	return c.Where(func(r catalogue.Result) bool { return r.Label == label && r.Failure == "" })
}

func (c Comparison) Column(field func(catalogue.Result) float64) (values []float64) {
	for _, r := range c.Results {
		values = append(values, field(r))
	}
	return values
}

func TestError(r catalogue.Result) float64 { return r.TestError }

// Errors is the test error of each finished run under a label.
func (c Comparison) Errors(label string) []float64 { return c.Finished(label).Column(TestError) }

// Mean is the mean test error of the finished runs under a label, and NaN when there are none.
func (c Comparison) Mean(label string) float64 {
	if each := c.Errors(label); len(each) > 0 {
		return stat.Mean(each, nil)
	}
	return math.NaN()
}
