package tests

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const releasedCommit = "7b6a1d8"

var released = flag.Bool("released", false, "run the release's notebooks, which needs its commit in git")

func TestReleasedNotebooksRunUnchanged(t *testing.T) {
	if !*released {
		t.Skip("give -released")
	}
	dir := t.TempDir()
	for name := range strings.Lines(string(succeed(t, command("..", nil, "git", "ls-tree", "-r", "--name-only", releasedCommit, "notebooks")))) {
		name = strings.TrimSpace(name)
		writeFile(t, filepath.Join(dir, name), succeed(t, command("..", nil, "git", "show", releasedCommit+":"+name)))
	}
	top, _ := filepath.Glob(filepath.Join(dir, "notebooks", "*.ipynb"))
	below, _ := filepath.Glob(filepath.Join(dir, "notebooks", "*", "*.ipynb"))
	if len(top) == 0 || len(below) == 0 {
		t.Fatalf("found the notebooks %q and %q", top, below)
	}
	for _, file := range append(top, below...) {
		t.Run(strings.TrimPrefix(file, dir+string(os.PathSeparator)), func(t *testing.T) {
			var cells []string
			for _, c := range readNotebook(t, file).code() {
				cells = append(cells, string(c.Source))
			}
			runCells(t, filepath.Dir(file), merge(cells)...)
		})
	}
}
