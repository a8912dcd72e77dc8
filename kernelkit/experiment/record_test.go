package experiment_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/oplab/oplab/kernelkit/experiment"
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
