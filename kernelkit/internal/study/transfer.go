package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Transfer is the error of trained runs on problems that they were not trained on.
type Transfer struct {
	// Errors[i][j] is the mean relative L2 error of run i on the test set of problem j.
	Errors [][]float64

	subject  Subject
	problems []string
}

// Subject is the runs, and Problems labels what they were tested on.
func (t Transfer) Subject() Subject   { return t.subject }
func (t Transfer) Problems() []string { return t.problems }

func MeasureTransfer(ctx context.Context, all []*Run, variants ...spec.Variant) (Transfer, error) {
	if err := checkRuns(all); err != nil {
		return Transfer{}, err
	}
	if len(variants) == 0 {
		return Transfer{}, errors.New("there is no problem to test on: give one or more variants")
	}
	t := Transfer{subject: SubjectOf(all)}
	for i, v := range variants {
		t.problems = append(t.problems, cmp.Or(v.Label, catalogue.ProblemName(v.Experiment), fmt.Sprint("problem ", i)))
		if err := v.Experiment.Check(); err != nil {
			return Transfer{}, fmt.Errorf("%s: %w", t.problems[i], err)
		}
	}
	bar := all[0].Lab.Progress("testing", len(all))
	defer bar.Done()
	for _, run := range all {
		errs, err := storedTransfer(ctx, run, variants)
		if err != nil {
			return Transfer{}, fmt.Errorf("%s: %w", catalogue.Title(run.Experiment), err)
		}
		t.Errors = append(t.Errors, errs)
		bar.Set(len(t.Errors))
	}
	return t, nil
}

// transferKey is the settings of one run's stored errors.
type transferKey struct{ Problems []spec.Problem }

func (transferKey) Revision() int { return 2 }

func init() { setting.Name(transferKey{}, "lab.transferKey") }

func storedTransfer(ctx context.Context, run *Run, variants []spec.Variant) ([]float64, error) {
	type stored struct {
		Errors []float64 `json:"errors"`
	}
	var key transferKey
	for _, v := range variants {
		key.Problems = append(key.Problems, v.Experiment.Problem)
	}
	found, err := runs.Analyse(ctx, run, key, fmt.Sprintf("errors on %d problems", len(variants)), "test-errors", func() (s stored, err error) {
		s.Errors, err = testOn(ctx, run, variants)
		return s, err
	})
	return found.Errors, err
}

// testOn joins neighbouring test sets on one mesh, so that they share one compiled program.
func testOn(ctx context.Context, run *Run, variants []spec.Variant) (means []float64, err error) {
	network, err := run.Network()
	if err != nil {
		return nil, err
	}
	var joined dataset.Set
	var sizes []int
	flush := func() error {
		each, err := network.Errors(ctx, joined)
		if err != nil {
			return fmt.Errorf("on problem %d: %w", len(means), err)
		}
		for _, size := range sizes {
			means, each = append(means, stat.Mean(each[:size], nil)), each[size:]
		}
		return nil
	}
	for i, v := range variants {
		set, err := run.Lab.TestSet(ctx, v.Experiment)
		if err != nil {
			return nil, err
		}
		if i > 0 && joinable(joined, set) {
			joined.Inputs, joined.Params, joined.Targets = stack(joined.Inputs, set.Inputs), stack(joined.Params, set.Params), stack(joined.Targets, set.Targets)
			sizes = append(sizes, set.Len())
			continue
		}
		if i > 0 {
			if err := flush(); err != nil {
				return nil, err
			}
		}
		joined, sizes = set, []int{set.Len()}
	}
	err = flush()
	return means, err
}

// joinable reports whether two sets have samples of one shape on one mesh, and are small enough to hold together.
func joinable(a, b dataset.Set) bool {
	const mostValues = 1 << 25
	layout := func(s dataset.Set) any {
		first := s.Head(1)
		return []any{first.Inputs.Shape, first.Params.Shape, first.Targets.Shape, s.Axes}
	}
	return len(a.Targets.Values)+len(b.Targets.Values) <= mostValues && reflect.DeepEqual(layout(a), layout(b)) &&
		!slices.ContainsFunc(a.Axes, func(axis dataset.Array) bool { return len(axis.Shape) > 1 })
}

func stack(a, b dataset.Array) dataset.Array {
	if a.Len() == 0 {
		return a
	}
	return dataset.Array{Shape: append([]int{a.Len() + b.Len()}, a.Shape[1:]...), Values: slices.Concat(a.Values, b.Values)}
}
