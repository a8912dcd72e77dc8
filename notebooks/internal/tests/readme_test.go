package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readmeBlocks(t *testing.T, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(readFile(t, "../README.md")), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("the README has no %s block", language)
	}
	return blocks
}

func TestReadmeCellsRun(t *testing.T) {
	shown := runCells(t, t.TempDir(), readmeBlocks(t, "go")...).code()
	if len(shown[len(shown)-1].Outputs) == 0 {
		t.Error("the last cell shows nothing")
	}
}

func TestReadmeCommandsRun(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(copyOfNotebooks(t), filepath.Join(dir, "notebooks")); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.Join(readmeBlocks(t, "sh"), "")) {
		line, _, _ = strings.Cut(line, "#")
		switch line = strings.TrimSpace(line); {
		case line == "go run . lab": // the browser test runs it
		case strings.HasPrefix(line, "go test"):
			if !strings.Contains(string(readFile(t, "../.ci/run")), line) {
				t.Errorf("CI does not run %q", line)
			}
		case strings.HasPrefix(line, "go run . "):
			succeed(t, command(dir, nil, installed(t).binary, strings.Fields(line)[3:]...))
		default:
			t.Errorf("nothing runs %q", line)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+\.\w+)(#[\w-]*)?\)`)
	err := filepath.WalkDir("..", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && file != ".." && entry.Name()[0] == '.':
			return fs.SkipDir
		case filepath.Ext(file) != ".md" && filepath.Ext(file) != ".ipynb":
			return nil
		}
		for _, match := range link.FindAllStringSubmatch(string(readFile(t, file)), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(file), match[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", file, match[1])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheIndexListsEveryNotebook(t *testing.T) {
	for _, name := range committedNotebooks(t) {
		if !strings.Contains(string(readFile(t, "README.md")), "("+name+")") {
			t.Errorf("the index lacks %s", name)
		}
	}
}
