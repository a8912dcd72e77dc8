package store

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestAnExportedEntryImportsWhole(t *testing.T) {
	weights := Tensors{"w": {Shape: []int{2}, Data: []float32{1, 2}}}
	key, _ := NewKey(Run, struct{ Width int }{3})
	entry, err := Store{t.TempDir()}.GetOrCompute(t.Context(), key, nil, func(context.Context) (Commit, error) {
		return Commit{Label: "mine", Files: map[string]Tensors{"weights": weights}}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "new", "run")
	if err := entry.Export(dir); err != nil {
		t.Fatal(err)
	}
	if err := entry.Export(dir); err == nil || !strings.Contains(err.Error(), "exists already") {
		t.Errorf("a second export gave %v", err)
	}
	other := Store{t.TempDir()}
	for _, want := range []bool{true, false} {
		imported, added, err := other.Import(t.Context(), dir)
		if err != nil || added != want {
			t.Fatalf("added %v, error %v", added, err)
		}
		if got, err := imported.Read("weights"); err != nil || !reflect.DeepEqual(got, weights) || imported.Label != "mine" {
			t.Errorf("imported %v (%v)", got, err)
		}
	}

	if err := os.Truncate(filepath.Join(dir, entry.Files["weights"].Path), 9); err != nil {
		t.Fatal(err)
	}
	third := Store{t.TempDir()}
	for from, want := range map[string]string{dir: "copy the folder again", t.TempDir(): "not a folder from"} {
		if _, _, err := third.Import(t.Context(), from); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if listed, err := third.List(); err != nil || len(listed) > 0 {
		t.Errorf("failed imports left %v (%v)", listed, err)
	}
}

func TestImportRefusesAnExportThatIsNotWhatItSays(t *testing.T) {
	key := must(NewKey(Run, struct{ Width int }{3}))
	forged := key
	forged.ID = must(NewKey(Run, struct{ Width int }{4})).ID
	weights := map[string]Tensors{WeightsFile: {"w": {Shape: []int{1}, Data: []float32{1}}}}
	for want, c := range map[string]struct {
		key   Key
		files map[string]Tensors
	}{"is not that of its settings": {forged, weights}, "has no files": {key, nil}} {
		w, dir := must(Store{t.TempDir()}.Lock(t.Context(), c.key, nil)), filepath.Join(t.TempDir(), "run")
		check(t, must(w.Commit(Commit{Finished: true, Files: c.files})).Export(dir))
		w.Unlock()
		other := Store{t.TempDir()}
		_, _, err := other.Import(t.Context(), dir)
		if wantError(t, err, nil, want); len(must(other.List())) > 0 {
			t.Errorf("the export that %s was taken", want)
		}
	}
}
