package command

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/store"
)

// expectOutput runs a command line, and checks its status and that its output has each part.
func expectOutput(t *testing.T, args []string, status int, parts ...string) (stdout string) {
	t.Helper()
	var out, errs strings.Builder
	got := Execute(nil, args, &out, &errs)
	text := strings.Join(strings.Fields(out.String()+errs.String()), " ")
	if got != status {
		t.Errorf("%q: status %d, want %d: %s", args, got, status, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q: %q is not in: %s", args, part, text)
		}
	}
	return out.String()
}

func TestConvertThenInspect(t *testing.T) {
	dir := t.TempDir()
	table, out := filepath.Join(dir, "table.csv"), filepath.Join(dir, "f.npy")
	if err := os.WriteFile(table, []byte("t;f\n0;-1,5\n1;nan\n2;7\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, []string{"inspect", table}, 0, "table 3×2 float64 -1.5 7 columns t, f; 1 NaN or infinite")
	expectOutput(t, []string{"convert", table + ":g", out}, 1, `no column "g"`)
	expectOutput(t, []string{"inspect", out}, 1, "f.npy")
	expectOutput(t, []string{"convert", table + ":f", out}, 0, "3×1")
	expectOutput(t, []string{"inspect", "--json", out}, 0, `[ { "name": "f", "shape": [ 3, 1 ], "dtype": "float64", "min": -1.5, "max": 7,`)
}

func TestConvertedPandasTableIsReadBack(t *testing.T) {
	table, out := filepath.Join(t.TempDir(), "table.csv"), filepath.Join(t.TempDir(), "o.csv")
	if err := os.WriteFile(table, []byte(",0,1,2\n0,1.1,2.2,3.3\n1,4.4,5.5,6.6\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, []string{"convert", table, out}, 0, "2×3")
	expectOutput(t, []string{"inspect", out}, 0, "o 2×3 float64 1.1 6.6 columns 0, 1, 2")
}

func TestABadFileLeavesTheOutputAsItWas(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	expectOutput(t, []string{"convert", "../../../internal/arrays/testdata/square-fortran.npy", out}, 0)
	expectOutput(t, []string{"convert", "../../../internal/arrays/testdata/objects.npy", out}, 1, "objects.npy", "Python objects")
	left, _ := os.ReadDir(filepath.Dir(out))
	if text, _ := os.ReadFile(out); string(text) != "1,2\n3,4\n" || len(left) != 1 {
		t.Errorf("the folder has %v, and the output %q", left, text)
	}
}

func TestRunsListsVerifiesAndRemoves(t *testing.T) {
	s := store.Store{Dir: t.TempDir()}
	t.Setenv("OPLAB_STORE", s.Dir)
	if got := expectOutput(t, []string{"runs", "--json"}, 0); got != "[]\n" {
		t.Errorf("an empty store is listed as %q", got)
	}
	if err := os.CopyFS(s.Dir, os.DirFS("../../../internal/store/testdata/format1")); err != nil {
		t.Fatal(err)
	}
	expectOutput(t, []string{"runs", "--verify"}, 0, "d677d7d37bc5c831 run smooth-1 transformer finished", "quick 6000 2.50e-01")

	entry, err := s.Find("d6")
	if err != nil {
		t.Fatal(err)
	}
	w, err := s.Lock(t.Context(), store.Key{Kind: entry.Kind, ID: entry.ID}, nil)
	if err != nil {
		t.Fatal(err)
	}
	expectOutput(t, []string{"runs", "rm", "d6"}, 1, "in use")
	w.Unlock()

	if err := os.Truncate(filepath.Join(entry.Dir, entry.Files["weights"].Path), 9); err != nil {
		t.Fatal(err)
	}
	var list []storedEntry
	err = json.Unmarshal([]byte(expectOutput(t, []string{"runs", "--json"}, 0, "oplab runs rm "+entry.ID)), &list)
	if err != nil || len(list) != 1 || list[0].State != "damaged" || list[0].TestError != 0.25 {
		t.Errorf("listed as %+v, %v", list, err)
	}
	expectOutput(t, []string{"runs", "--verify"}, 1, "damaged")
	expectOutput(t, []string{"runs", "rm", "d6"}, 0, "Removed "+entry.ID)
	expectOutput(t, []string{"runs"}, 0, "Nothing is stored")
}
