package bench

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

// This training leaves a file in its store, and its weights tell what it was to hold.
var feeding = row{
	name: "test feeding",
	train: func(folder string, _ Command) (outcome, error) {
		entry := filepath.Join(os.Getenv("OPLAB_STORE"), "dataset", "id")
		if err := os.MkdirAll(entry, 0o755); err != nil {
			return outcome{}, err
		}
		hold := os.Getenv("OPLAB_HOLD")
		return outcome{Accuracy: new(0.5), Weights: hold, StepSeconds: map[string]float64{"": 4, "64GB": 3}[hold]},
			os.Link(filepath.Join(folder, inputsFile), filepath.Join(entry, "train.safetensors"))
	},
}

func TestFeedsAreComparedAndLeaveNothing(t *testing.T) {
	o := testOptions(t)
	home := os.Getenv("OPLAB_HOME")
	if err := checkDisk(home, 0); err != nil {
		t.Skip(err)
	}
	t.Setenv("OPLAB_HOLD", "1GB")
	r, err := compareFeeds(t.Context(), o, feeding, 3)
	if err != nil {
		t.Fatal(err)
	}
	if s := r.Stream; r.Seconds != 4 || s.Sides[streamed].Speed != 0.75 || len(s.Sides)+len(s.Skipped) != 3 || s.DataBytes != 3*pairBytes {
		t.Errorf("got %+v", s)
	}
	if text := Text([]Result{r}); !strings.Contains(text, "errors are equal bit for bit, and the weights differ") {
		t.Errorf("the verdict is wrong:\n%s", text)
	}
	if _, err := compareFeeds(t.Context(), o, feeding, math.MaxInt64/pairBytes/4); err == nil || !strings.Contains(err.Error(), "is free") {
		t.Errorf("got %v for data that no disk holds", err)
	}
	if _, err := os.Stat(filepath.Join(home, "bench", "scratch")); !os.IsNotExist(err) {
		t.Errorf("the scratch folder is left (%v)", err)
	}
}

func TestOnlyTheHeldSideNeedsMemory(t *testing.T) {
	if whySkip(streamed, 8e9, 4e9) != "" || whySkip(held, 8e9, 64e9) != "" || !strings.Contains(whySkip(held, 8e9, 4e9), "4.0 GB is available") {
		t.Error("the wrong side is skipped")
	}
}

func TestFieldsFillTheirFiles(t *testing.T) {
	folder := t.TempDir()
	if err := writeFields(t.Context(), folder, fieldsAtOnce+1); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{inputsFile, targetsFile} {
		a, err := arrays.Read(t.Context(), filepath.Join(folder, name), nil)
		if err != nil || !slices.Equal(a.Shape, []int{fieldsAtOnce + 1, fieldSide, fieldSide}) || a.DType() != "float32" {
			t.Errorf("%s has the shape %v (%v)", name, a.Shape, err)
		}
	}
}

func TestLongKindsRunOnlyWhenNamed(t *testing.T) {
	usual, _ := Rows(Options{})
	for _, kind := range []string{"burgers", "stream"} {
		names, err := Rows(Options{Kind: kind})
		if err != nil || len(names) == 0 || slices.Contains(usual, names[0]) {
			t.Errorf("%s has the rows %q (%v), and a run of all has %q", kind, names, err, usual)
		}
	}
}
