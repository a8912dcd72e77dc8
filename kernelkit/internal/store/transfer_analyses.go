package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Analyses reports whether e is an analysis of the run with that id: one whose settings hold the id as a string.
func (e *Entry) Analyses(run string) bool {
	return e != nil && e.Kind == Analysis && bytes.Contains(e.Settings, []byte(`"`+run+`"`))
}

// AnalysesOf lists the analyses of a run, whatever their state.
func (s Store) AnalysesOf(run string) ([]Listed, error) {
	list, err := s.List()
	return slices.DeleteFunc(list, func(l Listed) bool { return !l.Entry.Analyses(run) }), err
}

// Imported is one entry of an exported folder.
type Imported struct {
	*Entry
	// Added is false if the store had it already.
	Added bool
}

// ImportAll is Import of the entry in dir, and then of the analyses exported with it.
// A finished analysis replaces the same one half done. On an error, what was imported before it stays.
func (s Store) ImportAll(ctx context.Context, dir string) ([]Imported, error) {
	entry, added, err := s.Import(ctx, dir)
	if err != nil {
		return nil, err
	}
	all := []Imported{{entry, added}}
	folders, err := os.ReadDir(filepath.Join(dir, string(Analysis)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return all, fmt.Errorf("cannot import the analyses in %s: %w", dir, err)
	}
	for _, folder := range folders {
		if !isID(folder.Name()) {
			continue
		}
		from := filepath.Join(dir, string(Analysis), folder.Name())
		if entry, added, err = s.Import(ctx, from); err != nil {
			return all, err
		}
		all = append(all, Imported{entry, added})
	}
	return all, nil
}

// ExportAll is Export of an entry with its finished analyses. It also lists those that it leaves out.
func (s Store) ExportAll(entry *Entry, dir string) (analyses []*Entry, leftOut []Listed, err error) {
	return s.ExportAllWith(entry, dir, Extras{})
}

// ExportAllWith is ExportAll with more in the folder.
func (s Store) ExportAllWith(entry *Entry, dir string, extras Extras) (analyses []*Entry, leftOut []Listed, err error) {
	listed, err := s.AnalysesOf(entry.ID)
	if err != nil {
		return nil, nil, err
	}
	for _, l := range listed {
		if l.Err == nil && l.Entry.Finished() {
			analyses = append(analyses, l.Entry)
		} else {
			leftOut = append(leftOut, l)
		}
	}
	return analyses, leftOut, entry.export(dir, extras, analyses)
}
