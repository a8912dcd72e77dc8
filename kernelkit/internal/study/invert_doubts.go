package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
)

const (
	// A fit is bad beyond thrice the run's test error, if it also passes one of these: a relative
	// misfit, or a residual in standard deviations, which still tells where targets have a large mean.
	badMisfit, badResidual = 0.1, 0.3
	// mostAtBound is the share of a field that may touch its bounds, as its peaks will.
	mostAtBound = 0.02
	// lateGain is the share of the objective that the last tenth of a search may still gain.
	lateGain = 0.1
)

// inverseDoubts has a warning for each kind of doubt, which names the samples that raise it.
func inverseDoubts(run *Run, set dataset.Set, how fit.Inversion, estimates []fit.Estimate) (warnings []string) {
	warn := func(raised func(sample int, e fit.Estimate) bool, format string, arguments ...any) {
		var which []int
		for i, e := range estimates {
			if raised(i, e) {
				which = append(which, i)
			}
		}
		if which != nil {
			warnings = append(warnings, fmt.Sprintf("In %s, %s.", sampleList(which), fmt.Sprintf(format, arguments...)))
		}
	}
	start, labels := *sought(&set, how.Params), run.Experiment.Problem.Labels()
	names, kind := labels.Inputs, "input channel"
	if how.Params {
		names, kind = labels.Params, "param"
	}
	free := make([]int, set.Len())
	for c := range estimates[0].AtBound {
		name, low, high := fmt.Sprint(kind, " ", c), boundOf(how.Low, c, -1), boundOf(how.High, c, 1)
		if c < len(names) {
			name = names[c]
		}
		if low == high {
			continue
		}
		for i := range free {
			free[i] += countKnown(start.At(i).Channel(c))
		}
		warn(func(i int, _ fit.Estimate) bool {
			return slices.ContainsFunc(start.At(i).Channel(c).Values, func(v float32) bool { return v < float32(low) || v > float32(high) })
		}, "the first guess of %s lay outside its bounds, %.4g and %.4g, and was moved: check its units", name, low, high)
		warn(func(_ int, e fit.Estimate) bool { return e.AtBound[c] > mostAtBound },
			"%s sits on a bound, %.4g or %.4g: the best fit may lie beyond it", name, low, high)
		warn(func(_ int, e fit.Estimate) bool { return slices.Contains(e.Inert, c) },
			"the observed values do not change with %s at the first guess, so they may say nothing of it", name)
	}
	warn(func(i int, _ fit.Estimate) bool {
		return how.Smoothness == 0 && countKnown(set.Targets.At(i)) < free[i]
	},
		"there are fewer observed values than unknowns, and no smoothness, so many other answers fit as well")
	warn(func(_ int, e fit.Estimate) bool { return e.Unsound > 0 },
		"a solve did not converge, or the misfit was not finite, at some steps. The answer is the best of the other steps, and may be poor: try tighter bounds, or more smoothness")
	warn(func(_ int, e fit.Estimate) bool {
		return e.Misfit > min(3*run.TestError, 0.5) && (e.Misfit > badMisfit || e.Residual > badResidual)
	}, "the answer fits the observations badly, for a run whose test error is %.2g: unless they are that noisy, check their units, or try another first guess", run.TestError)
	warn(func(_ int, e fit.Estimate) bool {
		early := e.Objective[:max(len(e.Objective)*9/10, 1)]
		return e.Misfit > run.TestError && leastOf(e.Objective) < (1-lateGain)*leastOf(early)
	}, "the objective was still falling fast at the end: allow more steps")
	return warnings
}

// boundOf is a channel's bound, or infinity of that sign.
func boundOf(bounds []float64, channel, sign int) float64 {
	if len(bounds) == 0 {
		return math.Inf(sign)
	}
	return bounds[channel%len(bounds)]
}

func countKnown(a dataset.Array) int { return len(slices.DeleteFunc(a.Floats(), math.IsNaN)) }

func leastOf(values []float64) float64 {
	return slices.Min(slices.DeleteFunc(append([]float64{math.Inf(1)}, values...), math.IsNaN))
}

func sampleList(which []int) string {
	const named = 8
	switch {
	case len(which) == 1:
		return fmt.Sprint("sample ", which[0])
	case len(which) > named:
		return fmt.Sprintf("the samples %v and %d more", which[:named], len(which)-named)
	}
	return fmt.Sprint("the samples ", which)
}
