package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/plotting"
)

// Transfer is the error of trained runs on problems that they were not trained on.
type Transfer struct {
	// Errors[i][j] is the mean relative L2 error of run i on the test set of problem j.
	Errors [][]float64

	title           string
	names, problems []string
}

// MeasureTransfer applies the runs, as they are, to the test set of each variant's
// problem. Only test samples are generated where the problem allows it, and the
// errors are kept in the store. Include a run of the model "mean" to see how much
// of a change is the problem's own.
//
//	t := kernelkit.Must(lab.MeasureTransfer(ctx, runs, experiment.Variant{Label: "rough", Experiment: rough}))
//	kernelkit.Show(t.Table())
func MeasureTransfer(ctx context.Context, runs []*Run, variants ...experiment.Variant) (Transfer, error) {
	if err := checkRuns(runs); err != nil {
		return Transfer{}, err
	}
	if len(variants) == 0 {
		return Transfer{}, errors.New("there is no problem to test on: give one or more variants")
	}
	t := Transfer{title: onProblem("Test error after training", runs[0].Experiment), names: namesOf(runs)}
	for i, v := range variants {
		t.problems = append(t.problems, cmp.Or(v.Label, problemName(v.Experiment), fmt.Sprint("problem ", i)))
		if err := v.Experiment.Check(); err != nil {
			return Transfer{}, fmt.Errorf("%s: %w", t.problems[i], err)
		}
	}
	bar := kernelkit.NewProgress("testing", len(runs))
	defer bar.Done()
	for _, run := range runs {
		errs, err := storedTransfer(ctx, run, variants)
		if err != nil {
			return Transfer{}, fmt.Errorf("%s: %w", title(run.Experiment), err)
		}
		t.Errors = append(t.Errors, errs)
		bar.Add(1)
	}
	return t, nil
}

// transferKey is the settings of one run's stored errors.
type transferKey struct {
	Run       string
	TestError float64 // tells a run from its retraining on another device
	Problems  []experiment.Problem
}

func (transferKey) Revision() int { return 1 }

func storedTransfer(ctx context.Context, run *Run, variants []experiment.Variant) (errs []float64, err error) {
	settings := transferKey{Run: run.ID, TestError: run.TestError}
	for _, v := range variants {
		settings.Problems = append(settings.Problems, v.Experiment.Problem)
	}
	key, err := store.NewKey(store.Analysis, settings)
	if err != nil {
		return nil, err
	}
	s, err := store.Default()
	if err != nil {
		return nil, err
	}
	entry, err := s.GetOrCompute(ctx, key, nil, func(ctx context.Context) (store.Commit, error) {
		errs, err := testOn(ctx, run, variants)
		return store.Commit{Label: fmt.Sprintf("errors of run %s on %d problems", run.ID, len(variants)),
			Files: map[string]store.Tensors{errorsFile: tensorsOf(map[string]dataset.Array{"errors": dataset.NewArray(errs)})}}, err
	})
	if err != nil {
		return nil, err
	}
	arrays, err := readArrays(entry, errorsFile)
	return arrays["errors"].Floats(), err
}

// testOn joins neighbouring test sets on one mesh, since each evaluation compiles the model anew.
func testOn(ctx context.Context, run *Run, variants []experiment.Variant) (means []float64, err error) {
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
		set, err := v.Experiment.TestSet(ctx)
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

var errNoTransfer = errors.New("there are no errors to show: make them with MeasureTransfer")

// Table has a row for each problem, and a column for each run.
func (t Transfer) Table() kernelkit.View {
	return func() (any, error) {
		if len(t.names) == 0 {
			return nil, errNoTransfer
		}
		table := kernelkit.Table{Title: t.title, Digits: 2, Columns: append([]string{"Tested on"}, t.names...)}
		for j, problem := range t.problems {
			row := []any{problem}
			for _, errs := range t.Errors {
				row = append(row, errs[j])
			}
			table.Add(row...)
		}
		return table, nil
	}
}

// Curves has a line for each run, through the problems in their order. The x axis
// has the given label, and the variants' labels as its ticks.
func (t Transfer) Curves(xLabel string) kernelkit.View {
	return func() (any, error) {
		if len(t.names) == 0 {
			return nil, errNoTransfer
		}
		last := float64(len(t.problems) - 1)
		figure := plotting.Lines{Title: t.title, Y: plotting.Axis{Label: "relative L2 test error", Log: true},
			X: plotting.Axis{Label: xLabel, Min: -0.25, Max: last + 0.25, TickLabels: t.problems}}
		for j := range t.problems {
			figure.X.Ticks = append(figure.X.Ticks, float64(j))
		}
		for i, name := range t.names {
			line := runSeries(i, name, nil, t.Errors[i])
			line.Marker = plotting.Circle
			figure.Series = append(figure.Series, line)
		}
		return figure, nil
	}
}
