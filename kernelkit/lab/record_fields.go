package lab

import (
	"context"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators/dataset"
)

// picturedRecord is the built-in record that keeps fields.
const picturedRecord = "paper-long"

// picturedSamples is as many as the paper's figures show: three of a real field, and two of a complex one.
func picturedSamples(test dataset.Set) int { return 4 - channels(test.Targets) }

// keepFields adds to a record what each variant's first seed predicts for the first few test samples.
func (c *Comparison) keepFields(ctx context.Context, runs []experiment.Variant) error {
	for i, v := range runs {
		e := v.Experiment
		if c.Results[i].Failure != "" || i > 0 && runs[i-1].Label == v.Label && runs[i-1].Experiment.Name == e.Name {
			continue
		}
		run, err := storedRun(e)
		if err != nil {
			return err
		}
		test, err := e.TestSet(ctx)
		if err != nil {
			return err
		}
		test = test.Head(picturedSamples(test))
		predictions, err := run.Predict(ctx, test)
		if err == nil {
			err = c.Keep(e, v.Label, test, predictions)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", title(e), err)
		}
	}
	return nil
}

// SideBySide is the view [SideBySide] of the fields that a record keeps for one experiment, from each
// variant's first seed. Samples choose among the kept ones, which are the first of the test set. None means all.
//
//	kernelkit.Show(kernelkit.Must(lab.Recorded("paper-long")).On("helmholtz-12").SideBySide(lab.AllChannels))
func (c Comparison) SideBySide(channel int, samples ...int) kernelkit.View {
	return func() (any, error) {
		names := c.experiments()
		if len(names) != 1 {
			return nil, fmt.Errorf("the comparison has the experiments %q: choose one with On", names)
		}
		at := slices.IndexFunc(c.Fields, func(f experiment.Fields) bool { return f.Experiment == names[0] })
		if at < 0 {
			return nil, fmt.Errorf("the comparison keeps no fields of %s: lab.SideBySide draws those of runs", names[0])
		}
		fields := c.Fields[at]
		set, err := fields.Samples()
		if err != nil {
			return nil, err
		}
		if len(samples) == 0 {
			for i := range set.Len() {
				samples = append(samples, i)
			}
		}
		if slices.Min(samples) < 0 || slices.Max(samples) >= set.Len() {
			return nil, fmt.Errorf("the samples are %v, but the record keeps only 0 to %d", samples, set.Len()-1)
		}
		s := sideBySide{samplePanels: samplePanels{set: set.Pick(samples...), labels: fields.Labels}}
		for _, i := range samples {
			s.rows = append(s.rows, fmt.Sprint("test sample ", i))
		}
		for _, label := range c.labels() {
			if len(c.finished(label).Results) == 0 {
				continue
			}
			predictions, err := fields.Predictions(label)
			if err != nil {
				return nil, err
			}
			s.names, s.predictions = append(s.names, label), append(s.predictions, predictions.Pick(samples...))
		}
		return s.view(c.heading("Predictions"), channel)
	}
}
