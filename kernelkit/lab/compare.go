package lab

import (
	"cmp"
	"context"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/views"
)

// Comparison is the results of several runs, trained just now or read from a
// record. Its methods are views, and Save writes it for [Recorded].
type Comparison struct {
	experiment.Record

	origin string
}

func (c Comparison) inner() study.Comparison {
	return study.Comparison{Record: c.Record, Origin: c.origin}
}

func comparison(c study.Comparison, err error) (Comparison, error) {
	for _, result := range c.Results {
		if c.Origin == "" {
			views.Uncurved(result.Run)
		}
	}
	return Comparison{c.Record, c.Origin}, err
}

func variantOf(v experiment.Variant) spec.Variant {
	return spec.Variant{Label: v.Label, Experiment: specOf(v.Experiment)}
}

// Compare trains each built-in model on the experiment's problem with so many
// seeds, counting up from its own, and adds the baselines mean and linear.
// [experiment.Experiment.WithModel] gives the models equal cost.
//
//	c := kernelkit.Must(lab.Compare(ctx, experiment.Smooth(2), 3, "transformer", "fno"))
//	kernelkit.Show(c.Report())
func Compare(ctx context.Context, e experiment.Experiment, seeds int, models ...string) (Comparison, error) {
	return Store("").compare(ctx, seeds, study.Entrants(specOf(e), models))
}

// CompareVariants trains any experiments, such as an ablation or a model of
// one's own, with so many seeds each. Runs that the store has are not repeated.
//
// A run that fails is noted in its Result, and the others go on: the error is
// for faulty arguments, for a cancelled ctx, or when every run failed.
func CompareVariants(ctx context.Context, seeds int, variants ...experiment.Variant) (Comparison, error) {
	return Store("").CompareVariants(ctx, seeds, variants...)
}

// CompareVariants is the function [CompareVariants] in this store.
func (s Store) CompareVariants(ctx context.Context, seeds int, variants ...experiment.Variant) (Comparison, error) {
	return s.compare(ctx, seeds, each(variants, variantOf))
}

func (s Store) compare(ctx context.Context, seeds int, variants []spec.Variant) (Comparison, error) {
	l, fault := s.lab(false)
	seeded, err := study.WithSeeds(variants, seeds)
	if err = cmp.Or(fault, err); err != nil {
		return Comparison{}, err
	}
	return comparison(study.Compare(ctx, seeded, func(e spec.Experiment) (*runs.Run, error) { return l.Train(ctx, e) }))
}

// Recorded is a comparison that was trained earlier: one of [experiment.Records],
// or a .json file that a comparison saved. It trains nothing. Its views say that
// they come from a record, and whether built-in settings have changed since.
func Recorded(name string) (Comparison, error) { return comparison(study.Recorded(name)) }

// Regenerate makes one of [experiment.Records] afresh, as `oplab records` does.
// It trains the runs that the store lacks, or with storedOnly notes them as missing.
func Regenerate(ctx context.Context, name string, storedOnly bool) (Comparison, error) {
	l, err := Store("").lab(false)
	if err != nil {
		return Comparison{}, err
	}
	return comparison(study.Regenerate(ctx, l, name, storedOnly))
}

// On is the part of the comparison that concerns the named experiments.
func (c Comparison) On(experiments ...string) Comparison {
	return Comparison{c.inner().On(experiments...).Record, c.origin}
}

// Errors is the test error of each finished run under a label.
func (c Comparison) Errors(label string) []float64 { return c.inner().Errors(label) }

// Mean is the mean test error of the finished runs under a label, and NaN when there are none.
func (c Comparison) Mean(label string) float64 { return c.inner().Mean(label) }

// Report is Table, Violins and Curves.
func (c Comparison) Report() kernelkit.View { return views.ComparisonReport(c.inner()) }

// Table has a row for each variant: the mean of its test error over the seeds,
// their sample standard deviation, and what a run cost.
func (c Comparison) Table() kernelkit.View { return views.ComparisonTable(c.inner()) }

// Summary is the table for a paper. It has a row for each variant and a column for each experiment: the mean
// test error ± its sample standard deviation over the seeds, with the lowest in bold.
//
//	kernelkit.Paper{Label: "tab:errors"}.Save("errors.tex", c.Summary())
func (c Comparison) Summary() kernelkit.View { return views.ComparisonSummary(c.inner()) }

// Violins shows each variant's test errors over the seeds. The baselines are
// dashed lines. One so far above that it would squeeze the violins is named under the axis instead.
func (c Comparison) Violins() kernelkit.View { return views.ComparisonViolins(c.inner()) }

// Curves shows each variant's validation error in training: the geometric mean
// over the seeds, in a band from the least to the greatest. Variants whose step
// counts differ, as at equal cost, are drawn against the share of their steps.
func (c Comparison) Curves() kernelkit.View { return views.ComparisonCurves(c.inner()) }

// BesidePublished has a row for each experiment: the mean test error of each
// variant, then the errors that were published for it.
func (c Comparison) BesidePublished() kernelkit.View {
	return views.ComparisonBesidePublished(c.inner())
}

// SideBySide is the view [SideBySide] of the fields that a record keeps for one experiment, from each
// variant's first seed. Samples choose among the kept ones, which are the first of the test set. None means all.
//
//	kernelkit.Show(kernelkit.Must(lab.Recorded("paper-long")).On("helmholtz-12").SideBySide(lab.AllChannels))
func (c Comparison) SideBySide(channel int, samples ...int) kernelkit.View {
	return views.ComparisonSideBySide(c.inner(), channel, samples...)
}
