package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/oplab/oplab/kernelkit/experiment"
)

// baselines are fitted in closed form, so their seed makes no difference.
var baselines = []string{"mean", "linear"}

// Comparison is the results of several runs, trained just now or read from a
// record. Its methods are views, and Save writes it for [Recorded].
type Comparison struct {
	experiment.Record

	// origin says which record the results came from, and is empty for live ones.
	origin string
}

// Compare trains each built-in model on the experiment's problem with so many
// seeds, counting up from its own, and adds the baselines mean and linear.
// [experiment.Experiment.WithModel] gives the models equal cost.
//
//	c := kernelkit.Must(lab.Compare(ctx, experiment.Smooth(2), 3, "transformer", "fno"))
//	kernelkit.Show(c.Report())
func Compare(ctx context.Context, e experiment.Experiment, seeds int, models ...string) (Comparison, error) {
	var variants []experiment.Variant
	for _, model := range slices.Concat(models, baselines) {
		if !slices.ContainsFunc(variants, func(v experiment.Variant) bool { return v.Label == model }) {
			variants = append(variants, experiment.Variant{Label: model, Experiment: e.WithModel(model)})
		}
	}
	return CompareVariants(ctx, seeds, variants...)
}

// CompareVariants trains any experiments, such as an ablation or a model of
// one's own, with so many seeds each. Runs that the store has are not repeated.
//
// A run that fails is noted in its Result, and the others go on: the error is
// for faulty arguments, for a cancelled ctx, or when every run failed.
func CompareVariants(ctx context.Context, seeds int, variants ...experiment.Variant) (Comparison, error) {
	runs, err := withSeeds(variants, seeds)
	if err != nil {
		return Comparison{}, err
	}
	return compare(ctx, runs, func(e experiment.Experiment) (*Run, error) { return train(ctx, e, false) })
}

// withSeeds lists every run of a comparison, and finds its faults before any is trained.
func withSeeds(variants []experiment.Variant, seeds int) (runs []experiment.Variant, err error) {
	if seeds < 1 || len(variants) == 0 {
		return nil, fmt.Errorf("cannot compare %d variants with %d seeds: both must be 1 or more", len(variants), seeds)
	}
	seen := map[[2]string]bool{}
	for _, v := range variants {
		e := v.Experiment
		if err := e.Check(); err != nil {
			return nil, err
		}
		model := experiment.ModelName(e.Model)
		label := cmp.Or(v.Label, model)
		if seen[[2]string{e.Name, label}] {
			return nil, fmt.Errorf("two variants are labelled %q: give each a Label of its own", label)
		}
		seen[[2]string{e.Name, label}] = true
		for i := range uint64(seeds) {
			if i == 0 || !slices.Contains(baselines, model) {
				runs = append(runs, experiment.Variant{Label: label, Experiment: e.WithSeed(e.Seed + i)})
			}
		}
	}
	return runs, nil
}

func compare(ctx context.Context, runs []experiment.Variant, obtain func(experiment.Experiment) (*Run, error)) (c Comparison, err error) {
	var failures []error
	for _, v := range runs {
		if err := ctx.Err(); err != nil {
			return c, err
		}
		e := v.Experiment
		result := experiment.Result{Label: v.Label, Experiment: e.Name, Model: experiment.ModelName(e.Model), Preset: e.Preset, Seed: e.Seed, Hertz: hertzOf(e)}
		run, err := obtain(e)
		if err == nil {
			err = run.describe(&result)
		}
		if err != nil && ctx.Err() != nil {
			return c, err
		}
		if err != nil {
			result.Failure = err.Error()
			failures = append(failures, fmt.Errorf("%s: %w", runName(result), err))
		}
		c.Results = append(c.Results, result)
	}
	if len(failures) == len(runs) {
		return c, errors.Join(failures...)
	}
	return c, nil
}

func runName(r experiment.Result) string {
	if r.Experiment == "" {
		return fmt.Sprintf("%s, seed %d", r.Label, r.Seed)
	}
	return fmt.Sprintf("%s on %s, seed %d", r.Label, atHertz(r.Experiment, r.Hertz), r.Seed)
}

// describe fills in the run's measurements and provenance.
func (r *Run) describe(result *experiment.Result) error {
	var info runInfo
	if err := r.entry.DecodeInfo(&info); err != nil {
		return err
	}
	last := info.Provenance[len(info.Provenance)-1]
	result.Run, result.TestError, result.Steps, result.Parameters, result.Seconds = r.ID, r.TestError, r.Steps, r.Parameters, fourDigits(r.Seconds)
	result.Samples, result.Warning = r.Experiment.Sizes().Train, r.Warning
	result.Started, result.Device, result.System, result.Versions = last.Started, last.Device, last.System, last.Versions
	for _, p := range r.History {
		result.CurveSteps = append(result.CurveSteps, p.Step)
		result.Train, result.Validation = append(result.Train, fourDigits(p.Train)), append(result.Validation, fourDigits(p.Validation))
	}
	return nil
}

func fourDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 3, 64), 64)
	return rounded
}
