package kernelkit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/oplab/oplab/kernelkit/internal/display"
	"github.com/oplab/oplab/operators/device/disk"
	"github.com/oplab/oplab/plotting"
)

// Save writes the figures of item to a .png, .svg or .pdf file, its tables to a
// .csv, .md or .tex file, or its animations to a .gif. Item is anything that [Show]
// takes; a slider gives its first frame.
// Several go to numbered files: maps-1.pdf, maps-2.pdf.
//
// A path may begin with ~/ for the home folder. In a cell Save also shows the file's
// path, or its error, so it needs no [MustDo] unless a failure should end the cell.
func Save(path string, item any) error {
	err := save(path, item)
	if err != nil && InNotebook() {
		display.Println(os.Stderr, errorText(err))
		return shownError{err}
	}
	return err
}

func save(path string, item any) error {
	path, err := expandHome(path)
	if err != nil {
		return err
	}
	extension := filepath.Ext(path)
	kind := map[string]string{".png": "figure", ".svg": "figure", ".pdf": "figure", ".csv": "table", ".md": "table", ".tex": "table",
		".gif": "moving figure"}[strings.ToLower(extension)]
	if kind == "" {
		return fmt.Errorf("cannot save as %q: end the name in .png, .svg or .pdf for a figure, .csv, .md or .tex for a table, or .gif for an Animation", path)
	}
	var found []func(path string) error
	collect := func(part any) error {
		if figure, ok := part.(plotting.Figure); ok && kind == "figure" {
			found = append(found, figure.Save)
		}
		if table, ok := part.(Table); ok && kind == "table" {
			found = append(found, table.Save)
		}
		if animation, ok := part.(Animation); ok && kind == "moving figure" {
			found = append(found, animation.write)
		}
		return nil
	}
	if err := walkStill(item, collect); err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("cannot save %q: %s is for a %s, and this %T holds none", path, extension, kind, item)
	}
	for i, write := range found {
		file := path
		if len(found) > 1 {
			file = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), i+1, extension)
		}
		if err := write(file); err != nil {
			return err
		}
		if InNotebook() {
			display.Send("", display.Output{Text: "Saved " + fromNotebook(file)})
		}
	}
	return nil
}

// walkStill is walk with each slider's first frame in its place.
func walkStill(item any, visit func(any) error) error {
	return walk(item, 0, func(part any) error {
		s, ok := part.(Sliders)
		if !ok {
			return visit(part)
		}
		positions, err := s.positions()
		if err != nil {
			return err
		}
		return walkStill(s.Draw(positions.values(positions.start)), visit)
	})
}

// expandHome reads a leading ~ as a shell would, so that no folder of that name is made.
func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot save %q: %w", path, err)
	}
	return filepath.Join(home, rest), nil
}

// fromNotebook makes a path absolute, unless it starts from the notebook's folder.
func fromNotebook(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || absolute == filepath.Join(os.Getenv("GONB_DIR"), path) {
		return path
	}
	return absolute
}

// Save writes the view's figures or tables, as the function [Save] does.
func (v View) Save(path string) error { return Save(path, v) }

var writtenFigures sync.Map // the paths that this program has used

// writeFigure names the file after the figure, so that a rerun replaces its own files.
func writeFigure(name, extension string, content []byte) (string, error) {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	stem := []rune(cmp.Or(strings.Join(words, "-"), "figure"))
	base := filepath.Join(cmp.Or(os.Getenv("OPLAB_FIGURES"), "oplab-figures"), string(stem[:min(len(stem), 50)]))
	path := base + extension
	for n := 2; ; n++ {
		if _, taken := writtenFigures.LoadOrStore(path, true); !taken {
			break
		}
		path = fmt.Sprintf("%s-%d%s", base, n, extension)
	}
	if err := disk.WriteFile(path, content); err != nil {
		return "", fmt.Errorf("cannot write a figure (%w): set OPLAB_FIGURES to a folder that you can write to", err)
	}
	return path, nil
}
