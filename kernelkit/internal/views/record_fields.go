package views

import (
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
)

func ComparisonSideBySide(c Comparison, channel int, samples ...int) kernelkit.View {
	return func() (any, error) {
		names := c.Experiments()
		if len(names) != 1 {
			return nil, fmt.Errorf("the comparison has the experiments %q: choose one with On", names)
		}
		at := slices.IndexFunc(c.Fields, func(f catalogue.Fields) bool { return f.Experiment == names[0] })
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
		for _, label := range c.Labels() {
			if len(c.Finished(label).Results) == 0 {
				continue
			}
			predictions, err := fields.Predictions(label)
			if err != nil {
				return nil, err
			}
			s.names, s.predictions = append(s.names, label), append(s.predictions, predictions.Pick(samples...))
		}
		return s.view(heading(c, "Predictions"), channel)
	}
}
