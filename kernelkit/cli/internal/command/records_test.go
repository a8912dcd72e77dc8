package command

import (
	"os"
	"testing"
)

func TestRecordsWritesNothingWithoutResults(t *testing.T) {
	t.Setenv("OPLAB_STORE", t.TempDir())
	out := t.TempDir()
	expectOutput(t, []string{"records", "thesis", "--out", out}, 1, `no record "thesis"`, "thesis-long")
	expectOutput(t, []string{"records", "thesis-depth", "--stored", "--out", out}, 1, "encoder 4, decoder 0 on lif-2, seed 1: not trained")
	if files, err := os.ReadDir(out); err != nil || len(files) > 0 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}
