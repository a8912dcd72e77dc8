package experiment_test

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

func TestARecordSurvivesItsFile(t *testing.T) {
	want := experiment.Record{Results: []experiment.Result{
		{Label: "[\n 1, 2 ]", Seed: 1 << 60, TestError: 1.0 / 3, CurveSteps: []int{0, 5}, Train: []float64{1, 1e-9}, Validation: []float64{2, 3e21},
			Started: time.Date(2025, 1, 2, 3, 4, 5, 0, time.UTC), Versions: map[string]string{"go": "go1.26"}},
		{Label: "other", Failure: "diverged"},
	}}
	path := filepath.Join(t.TempDir(), "new folder", "mine.json")
	if err := want.Save(path); err != nil {
		t.Fatal(err)
	}
	if got, err := experiment.ReadRecord(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestKeptFieldsKeepSmallErrors(t *testing.T) {
	e := experiment.Named("helmholtz-12", experiment.Smoke)
	set := generate(t, e.Problem).Test.Head(2)
	predictions := set.Targets.Pick(0, 1)
	for i := range predictions.Values {
		predictions.Values[i] *= 1 + 1e-3*float32(math.Sin(float64(i)))
	}
	record, path := experiment.Record{Results: []experiment.Result{{Label: "near"}}}, filepath.Join(t.TempDir(), "fields.json")
	if err := errors.Join(catalogue.Keep(&record, spec.Experiment(e), "near", set, predictions), record.Save(path)); err != nil {
		t.Fatal(err)
	}
	fields := must(experiment.ReadRecord(path)).Fields[0]
	samples, kept := must(fields.Samples()), must(fields.Predictions("near"))
	misses := func(a, b dataset.Array) []float64 { return floats.SubTo(a.Floats(), a.Floats(), b.Floats()) }
	for name, pair := range map[string][2][]float64{
		"inputs": {samples.Inputs.Floats(), set.Inputs.Floats()}, "targets": {samples.Targets.Floats(), set.Targets.Floats()},
		"errors": {misses(kept, samples.Targets), misses(predictions, set.Targets)}, "depths": {samples.Coordinates(0, 0), set.Coordinates(0, 0)},
	} {
		if gap := floats.Distance(pair[0], pair[1], 2) / floats.Norm(pair[1], 2); !(gap < 0.02) {
			t.Errorf("the %s come back %g from what was kept", name, gap)
		}
	}
	if err := catalogue.Keep(&record, spec.Experiment(e), "other", set.Pick(1, 0), predictions); err == nil || !strings.Contains(err.Error(), "other test samples") {
		t.Errorf("other samples gave %v", err)
	}
	fields.Targets.PNG = fields.Targets.PNG[:40]
	if _, err := fields.Samples(); err == nil || !strings.Contains(err.Error(), "not a grey picture") {
		t.Errorf("a cut picture gave %v", err)
	}
}

func TestFaultyRecordsAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	for text, want := range map[string]string{
		`{"format": 2, "results": "new"}`:                  "update oplab",
		`{"format": 1, "resu`:                              "record.json is not a record",
		`{"cells": []}`:                                    `needs a "format"`,
		`{"format": 1, "results": [{"curve_steps": [1]}]}`: "1 curve steps",
	} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := experiment.ReadRecord(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want an error with %q", text, err, want)
		}
	}
	if _, err := experiment.ReadRecord("thesis"); err == nil || !strings.Contains(err.Error(), "thesis-long") {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestBuiltInRecordsAreSound(t *testing.T) {
	for _, name := range experiment.Records() {
		variants, _, err := experiment.RecordVariants(name)
		labels := map[[2]string]bool{}
		for _, v := range variants {
			err = errors.Join(err, v.Experiment.Check())
			labels[[2]string{v.Experiment.Name, v.Label}] = true
		}
		record, fault := experiment.ReadRecord(name)
		if err != nil || fault != nil && !errors.Is(fault, fs.ErrNotExist) {
			t.Errorf("%s: %v, %v", name, err, fault)
		}
		for _, r := range record.Results {
			if !labels[[2]string{r.Experiment, r.Label}] || r.Failure == "" && (r.Run == "" || r.Device == "" || !(r.TestError > 0)) {
				t.Errorf("%s holds %+v: regenerate it with `%s`", name, r, record.Command)
			}
		}
	}
}
