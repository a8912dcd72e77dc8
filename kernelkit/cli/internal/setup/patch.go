package setup

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// patch replaces the one occurrence of old in one of GoNB's files. In old, "…" stands for
// the text up to the next occurrence of what follows it. With no old, the file is new.
type patch struct{ file, old, new string }

func insertAfter(file, anchor, text string) patch { return patch{file, anchor, anchor + text} }

// addedFiles compile only inside GoNB, so a build constraint hides them here.
//
//go:embed gonb
var addedFiles embed.FS

func addFile(file string) patch {
	text, err := addedFiles.ReadFile("gonb/" + path.Base(file))
	if err != nil {
		panic(err)
	}
	return patch{file: file, new: strings.TrimPrefix(string(text), "//go:build ignore")}
}

// copyPatched copies GoNB's source, less its documents, into dir and patches it.
func copyPatched(dir string, original fs.FS, patches []patch) error {
	err := fs.WalkDir(original, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "docs" || name == "examples":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
		data, err := fs.ReadFile(original, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), data, 0o644)
	})
	if err != nil {
		return err
	}
	for _, p := range patches {
		if err := p.apply(dir); err != nil {
			return err
		}
	}
	return nil
}

func (p patch) apply(dir string) error {
	file := filepath.Join(dir, p.file)
	if p.old == "" {
		return os.WriteFile(file, []byte(p.new), 0o644)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	first, last, _ := strings.Cut(p.old, "…")
	if n := strings.Count(string(text), first); n != 1 {
		return fmt.Errorf("GoNB's %s holds %q %d times, and its patch needs it once", p.file, first, n)
	}
	before, rest, _ := strings.Cut(string(text), first)
	_, after, found := strings.Cut(rest, last)
	if !found {
		return fmt.Errorf("GoNB's %s lacks %q after %q", p.file, last, first)
	}
	return os.WriteFile(file, []byte(before+p.new+after), 0o644)
}
