package tests

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators/dataset"
)

// snapshot returns the contents of each file under dir.
func snapshot(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(readFile(t, filepath.Join(dir, name)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// writeNPZ writes arrays of one shape with smooth values, as numpy.savez does.
func writeNPZ(t *testing.T, file string, shape []int, names ...string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for k, name := range names {
		array, single := dataset.Zeros(shape...), filepath.Join(t.TempDir(), "array.npy")
		for i := range array.Values {
			array.Values[i] = float32(2 + math.Sin(0.37*float64(i+k)))
		}
		member, err := archive.Create(name + ".npy")
		if err == nil {
			err = experiment.WriteArray(single, array)
		}
		if err == nil {
			_, err = member.Write(readFile(t, single))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	writeFile(t, file, packed.Bytes())
}

func TestOwnDataGuideNeedsOnlyTheFilesName(t *testing.T) {
	const line = `const file = \"oplab-example/waves.npz\"`
	guide := string(readFile(t, "guides/own-data.ipynb"))
	if strings.Count(guide, line) != 1 {
		t.Fatalf("the guide lacks the line %s", line)
	}
	binary := installed(t).binary
	follow := func(dir, name string) error {
		file := filepath.Join(dir, "own-data.ipynb")
		writeFile(t, file, []byte(strings.Replace(guide, line, `const file = \"`+name+`\"`, 1)))
		_, err := output(command("", nil, binary, "run", file))
		return err
	}
	for _, c := range []struct {
		name, layout, inputs string
		shape                []int
		arrays               []string
	}{
		{"my rods.npz", "Layout nx:", "load", []int{13, 31}, []string{"load", "bending"}},
		{"plates.npz", "Layout nxy:", "a", []int{63, 9, 12}, []string{"u", "extra", "a"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			writeNPZ(t, filepath.Join(dir, c.name), c.shape, c.arrays...)
			for _, name := range []string{"results/thesis.tex", "own-data-results-1/errors.csv", "predicted.npy", "good.npy", "cut.npy", "typo.csv"} {
				writeFile(t, filepath.Join(dir, name), []byte("mine"))
			}
			before := snapshot(t, dir)
			if err := follow(dir, c.name); err != nil {
				t.Fatal(err)
			}
			after := snapshot(t, dir)
			for name, text := range after {
				if text != before[name] && name != "own-data.ipynb" && !strings.HasPrefix(name, "own-data-results-2/") {
					t.Errorf("the guide wrote %s", name)
				}
				delete(before, name)
			}
			if len(before) > 0 {
				t.Errorf("the guide deleted %v", before)
			}
			inputs := "Inputs:  [" + c.name + ":" + c.inputs + "]"
			if saved := after["own-data.ipynb"]; !strings.Contains(saved, c.layout) || !strings.Contains(saved, inputs) {
				t.Errorf("the notebook lacks %q or %q", c.layout, inputs)
			}
			predicted, err := experiment.ReadArray(t.Context(), filepath.Join(dir, "own-data-results-2", "predicted.npy"))
			if err != nil || !slices.Equal(predicted.Shape, c.shape) || !strings.HasPrefix(after["own-data-results-2/prediction.pdf"], "%PDF") {
				t.Errorf("the figure is missing, or the predictions have shape %v (error %v)", predicted.Shape, err)
			}
		})
	}
	dir := t.TempDir()
	if err := follow(dir, "absent.npz"); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, "absent.npz")) {
		t.Errorf("with a wrong name the error is %v", err)
	}
}
