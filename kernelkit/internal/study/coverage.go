package study

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Coverage is how often the intervals of one channel hold on the test set.
type Coverage struct {
	// Measured is the share of a sample's known values that lie within their bounds, as a mean over the samples.
	Measured float64 `json:"coverage"`
	// Width is the mean of upper − lower, in the targets' units.
	Width float64 `json:"width"`
	// An interval is mean ± Factor·(spread + Floor), where spread is the members' standard deviation.
	Factor float64 `json:"factor"`
	Floor  float64 `json:"floor"`
	// Uncalibrated is Measured for mean ± z·spread, with z from the normal distribution.
	Uncalibrated float64 `json:"uncalibrated_coverage"`
	// ValidationSamples and TestSamples count those that have the channel. A trajectory is one.
	ValidationSamples int `json:"validation_samples"`
	TestSamples       int `json:"test_samples"`
}

// CoverageAt has each channel's at a level. It is nil if the validation set is too small for that.
func (e Ensemble) CoverageAt(level float64) (each []Coverage) {
	for _, c := range e.Channels {
		if c.Validation.Samples < fewestFor(level) {
			return nil
		}
		factor := c.Validation.factor(level)
		each = append(each, Coverage{c.Test.within(factor), 2 * factor * c.Scale, factor, c.Floor,
			c.Plain.within(distuv.UnitNormal.Quantile((1 + level) / 2)), c.Validation.Samples, c.Test.Samples})
	}
	return each
}

// Doubts say what casts doubt on the members, or on the intervals.
func (e Ensemble) Doubts() []string {
	const cautious, missed = 0.025, 0.05
	doubts := append([]string{}, e.Warnings...)
	for _, run := range e.members {
		for _, warning := range run.Warnings {
			doubts = append(doubts, fmt.Sprintf("Run %s: %s", run.ID, warning))
		}
	}
	for c, coverage := range e.CoverageAt(e.level) {
		n, which := coverage.ValidationSamples, ""
		if len(e.Channels) > 1 {
			which = fmt.Sprint(" of channel ", c)
		}
		target := aim(e.level, n)
		few := fmt.Sprintf("With only %d validation samples the intervals aim at %.3g%%, to be sure of %.4g%%: set more aside for narrower ones.", n, 100*target, 100*e.level)
		if target-e.level > cautious && !slices.Contains(doubts, few) {
			doubts = append(doubts, few)
		}
		if m := coverage.Measured; math.Max(e.level-m, m-target) > missed {
			doubts = append(doubts, fmt.Sprintf("The %.4g%% intervals hold %.1f%% of the test values%s: the test and validation samples are too few, or unlike, or many values tie.", 100*e.level, 100*m, which))
		}
	}
	return doubts
}
