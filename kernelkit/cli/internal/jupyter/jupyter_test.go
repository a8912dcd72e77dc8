package jupyter

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestUsersNotebooksAreNeitherOverwrittenNorTrusted(t *testing.T) {
	ours := &fstest.MapFile{Data: []byte("ours")}
	source := fstest.MapFS{
		"notebooks/start.ipynb": ours, "notebooks/guides/a.ipynb": ours, "notebooks/guides/a.csv": ours,
		"notebooks/internal/tests/a_test.go": ours, "notebooks/doc.go": ours,
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"start.ipynb": {Data: []byte("edited")}, "downloaded.ipynb": ours}); err != nil {
		t.Fatal(err)
	}
	if err := CopyNotebooks(source, dir); err != nil {
		t.Fatal(err)
	}
	top, _ := fs.Glob(os.DirFS(dir), "*")
	guides, _ := fs.Glob(os.DirFS(dir), "guides/*")
	start, _ := os.ReadFile(filepath.Join(dir, "start.ipynb"))
	if !slices.Equal(top, []string{"downloaded.ipynb", "guides", "start.ipynb"}) || len(guides) != 2 || string(start) != "edited" {
		t.Errorf("the folder holds %q and %q, and start.ipynb %q", top, guides, start)
	}
	if trusted, err := unchangedNotebooks(source, dir); err != nil || !slices.Equal(trusted, []string{filepath.Join(dir, "guides", "a.ipynb")}) {
		t.Errorf("trusted %q (error %v)", trusted, err)
	}
}

func TestBadRequestsAreRefusedBeforeAnythingRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	notebook := &fstest.MapFile{Data: []byte(`{"nbformat": 4}`)}
	if err := os.CopyFS(".", fstest.MapFS{"a/n.ipynb": notebook, "b/n.ipynb": notebook, "notes.txt": {}}); err != nil {
		t.Fatal(err)
	}
	for second, want := range map[string]string{"b/n.ipynb": "both be saved as out/n.ipynb", "notes.txt": "notes.txt is not a Jupyter notebook", "gone": "gone"} {
		if _, err := Plan([]string{"a/n.ipynb", second}, "out"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s the error is %v", second, err)
		}
	}
	if err := CheckPreset("fast"); err == nil || !strings.Contains(err.Error(), "smoke, quick, long, paper") {
		t.Errorf("the error is %v", err)
	}
}
