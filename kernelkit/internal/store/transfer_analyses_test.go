package store

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnImportedAnalysisReplacesAHalfDoneOneOnlyIfSound(t *testing.T) {
	from, to, dir := Store{t.TempDir()}, Store{t.TempDir()}, filepath.Join(t.TempDir(), "run")
	put := func(key Key) *Entry {
		return must(from.GetOrCompute(t.Context(), key, nil, func(context.Context) (Commit, error) {
			return Commit{Files: map[string]Tensors{WeightsFile: sample}}, nil
		}))
	}
	run := put(testKey)
	key := must(NewKey(Analysis, struct{ Runs []string }{[]string{run.ID}}))
	analysis := put(key)
	put(must(NewKey(Analysis, struct{ Run, Hash string }{"another", run.ID + "00"})))
	if listed := must(from.AnalysesOf(run.ID)); len(listed) != 1 || listed[0].ID != key.ID {
		t.Fatalf("the run's analyses are %+v", listed)
	}
	check(t, run.Export(dir, analysis))
	check(t, os.WriteFile(filepath.Join(dir, "analysis", ".DS_Store"), nil, 0o666))

	w := must(to.Lock(t.Context(), key, nil))
	half := must(w.Commit(Commit{Label: "half done"}))
	w.Unlock()
	if err := run.Export(dir+"2", half); err == nil || !strings.Contains(err.Error(), "not finished") {
		t.Errorf("exporting a partial analysis gave %v", err)
	}
	file := filepath.Join(dir, "analysis", key.ID, analysis.Files[WeightsFile].Path)
	whole := must(os.ReadFile(file))
	check(t, os.Truncate(file, 9))
	if all, err := to.ImportAll(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "copy the folder again") || len(all) != 1 || must(to.Get(key)).Label != "half done" {
		t.Errorf("a cut analysis gave %+v and %v", all, err)
	}
	check(t, os.WriteFile(file, whole, 0o666))
	if all := must(to.ImportAll(t.Context(), dir)); len(all) != 2 || all[0].Added || !all[1].Added || must(to.Get(key)).Checksum != analysis.Checksum {
		t.Errorf("imported %+v", all)
	}
}
