// Package study makes analyses and comparisons of runs, as numbers. Package lab describes each.
package study

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// PredictEach applies every run to a set that has targets to compare with.
func PredictEach(ctx context.Context, set dataset.Set, all []*Run) (predictions []dataset.Array, err error) {
	if err := errors.Join(checkRuns(all), set.Check()); err != nil {
		return nil, err
	}
	if set.Targets.Len() == 0 {
		return nil, errors.New("the set has no Targets to compare with: PredictionsOn shows predictions alone")
	}
	for _, run := range all {
		prediction, err := run.Predict(ctx, set)
		if err == nil && !slices.Equal(prediction.Shape, set.Targets.Shape) {
			err = fmt.Errorf("it predicts the shape %v, but the targets have %v", prediction.Shape, set.Targets.Shape)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", catalogue.Title(run.Experiment), err)
		}
		predictions = append(predictions, prediction)
	}
	return predictions, nil
}

func checkRuns(all []*Run) error {
	if len(all) == 0 || slices.Contains(all, nil) {
		return errors.New("a run is missing: give one or more, from Train or Open")
	}
	return nil
}

// namesOf names each run by its model, and adds the start of its id where models repeat.
func namesOf(all []*Run) (names []string) {
	count := map[string]int{}
	for _, run := range all {
		names = append(names, spec.ModelName(run.Experiment.Model))
		count[names[len(names)-1]]++
	}
	for i, run := range all {
		if count[names[i]] > 1 {
			names[i] = fmt.Sprintf("%s %.6s", names[i], run.ID)
		}
	}
	return names
}

// Subject is the runs that some numbers are about.
type Subject struct {
	// Experiment is that of the first, and Names has a name for each.
	Experiment spec.Experiment
	Names      []string
}

// SubjectOf describes one or more runs.
func SubjectOf(all []*Run) Subject {
	return Subject{all[0].Experiment, namesOf(all)}
}

// Run is a finished run.
type Run = runs.Run
