package experiment

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators/dataset"
)

func TestGivenDataAreKnownByDigestAndGridAlone(t *testing.T) {
	set := dataset.Set{Inputs: dataset.Zeros(1, 2, 1), Targets: dataset.Zeros(1, 2, 1)}
	p := FromData(dataset.Data{Train: set, Validation: set, Test: set}).WithLabels(Labels{Axes: []string{"x"}}).Problem
	got, err := setting.Canonical(p)
	if want := `{"$type":"experiment.OwnProblem","Digest":"` + p.(OwnProblem).Digest + `","Grid":[2]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestArraysAreWrittenAndReadJoined(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "a.npy"), filepath.Join(t.TempDir(), "b.csv")
	if err := errors.Join(WriteArray(first, dataset.NewArray([]float64{1, 2, 3, 4}, 2, 2)), WriteArray(second, dataset.NewArray([]float64{5.5, 6.5}, 1, 2))); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadArray(t.Context(), first, second); err != nil || !reflect.DeepEqual(got, dataset.NewArray([]float64{1, 2, 3, 4, 5.5, 6.5}, 3, 2)) {
		t.Errorf("read %v %v, %v", got, got.Values, err)
	}
	if err := arrays.Write(first, arrays.New([]complex128{1 + 2i, 3 - 4i})); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadArray(t.Context(), first); err != nil || !reflect.DeepEqual(got, dataset.NewArray([]float64{1, 2, 3, -4}, 2, 2)) {
		t.Errorf("read %v %v, %v", got, got.Values, err)
	}
	if err := WriteArray(first, dataset.Array{Shape: []int{3}, Values: []float32{1}}); err == nil || !strings.Contains(err.Error(), "do not fill") {
		t.Errorf("a short array gave %v", err)
	}
}

func TestAFaultInJoinedFilesNamesOnlyItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(WriteArray("good.npy", dataset.NewArray([]float64{1, 2, 3, 4}, 2, 2)),
		WriteArray("holed.npy", dataset.NewArray([]float64{1, 2, math.Inf(1), 4}, 2, 2)), os.WriteFile("typo.csv", []byte("a\n1\n2\n3O\n4\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	good := []string{"good.npy", "good.npy"}
	for want, files := range map[string]Files{
		"holed.npy holds +Inf in its sample 1": {Inputs: good, Targets: []string{"good.npy", "holed.npy"}},
		"typo.csv: line 4":                     {Inputs: good, Targets: good, Params: []string{"typo.csv"}},
	} {
		if _, err := FromFiles(t.Context(), files); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
