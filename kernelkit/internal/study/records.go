package study

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Recorded reads a record, and checks a built-in one against its set as that is now.
func Recorded(name string) (Comparison, error) {
	record, err := catalogue.ReadRecord(name)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{record, "from the record " + filepath.Base(name)}
	variants, err := recordRuns(record.Name)
	if err != nil {
		return c, nil
	}
	current := map[string]string{}
	for _, v := range variants {
		if key, err := runs.Key(v.Experiment); err == nil {
			current[key.ID] = poses(v.Experiment)
		}
	}
	for i, r := range c.Results {
		c.Results[i].Poses = cmp.Or(r.Poses, current[r.Run])
	}
	if slices.ContainsFunc(c.Results, func(r catalogue.Result) bool { return r.Failure == "" && current[r.Run] == "" }) {
		c.Origin += ", of earlier settings"
	}
	return c, nil
}

func recordRuns(name string) ([]spec.Variant, error) {
	variants, seeds, err := catalogue.RecordVariants(name)
	if err != nil {
		return nil, err
	}
	return WithSeeds(variants, seeds)
}

// Regenerate makes a built-in record afresh.
func Regenerate(ctx context.Context, l runs.Lab, name string, storedOnly bool) (Comparison, error) {
	variants, err := recordRuns(name)
	if err != nil {
		return Comparison{}, err
	}
	c, err := Compare(ctx, variants, func(e spec.Experiment) (*Run, error) {
		if storedOnly {
			return l.Stored(e)
		}
		return l.Train(ctx, e)
	})
	c.Name, c.Command = name, fmt.Sprint("oplab records ", name)
	if err == nil && catalogue.Pictured(name) {
		err = c.keepFields(ctx, l, variants)
	}
	return c, err
}

// picturedSamples is as many as the paper's figures show: three of a real field, and two of a complex one.
func picturedSamples(test dataset.Set) int { return 4 - test.Geometry().Outputs }

// keepFields adds to a record what each variant's first seed predicts for the first few test samples.
func (c *Comparison) keepFields(ctx context.Context, l runs.Lab, variants []spec.Variant) error {
	for i, v := range variants {
		e := v.Experiment
		if c.Results[i].Failure != "" || i > 0 && variants[i-1].Label == v.Label && variants[i-1].Experiment.Name == e.Name {
			continue
		}
		run, err := l.Stored(e)
		if err != nil {
			return err
		}
		test, err := l.TestSet(ctx, e)
		if err != nil {
			return err
		}
		test = test.Head(picturedSamples(test))
		predictions, err := run.Predict(ctx, test)
		if err == nil {
			err = catalogue.Keep(&c.Record, e, v.Label, test, predictions)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", catalogue.Title(e), err)
		}
	}
	return nil
}
