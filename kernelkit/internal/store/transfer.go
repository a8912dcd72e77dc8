package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

var errBadCopy = errors.New("a file is missing or does not match its checksum; copy the folder again")

// Export copies a finished entry to dir, which must not exist, and each of the
// finished analyses to dir/analysis/ID. The folder appears whole or not at all.
func (e *Entry) Export(dir string, analyses ...*Entry) error {
	return e.export(dir, Extras{}, analyses)
}

func (e *Entry) export(dir string, extras Extras, analyses []*Entry) error {
	for _, entry := range append([]*Entry{e}, analyses...) {
		if !entry.Finished() {
			return fmt.Errorf("%s is not finished, so it cannot be exported", entry.ref())
		}
	}
	dir = filepath.Clean(dir)
	if _, err := os.Lstat(dir); err == nil {
		return fmt.Errorf("%s exists already: name a new folder", dir)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".oplab-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	part, whole := filepath.Join(scratch, "part"), filepath.Join(scratch, "whole")
	if err := e.copyTo(part, whole); err != nil {
		return err
	}
	if err := extras.addTo(whole, e); err != nil {
		return err
	}
	for _, analysis := range analyses {
		folder := filepath.Join(whole, string(Analysis))
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		if err := analysis.copyTo(part, filepath.Join(folder, analysis.ID)); err != nil {
			return err
		}
	}
	if err := syncFolder(whole); err != nil {
		return err
	}
	if err := os.Rename(whole, dir); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(dir))
}

// copyTo writes the entry, checking each file, to a new folder, and then renames that to dir.
func (e *Entry) copyTo(scratch, dir string) error {
	if err := os.Mkdir(scratch, 0o777); err != nil {
		return err
	}
	for _, name := range e.Names() {
		if _, err := writeFile(scratch, e.Files[name].Path, func(w io.Writer) error { return e.send(name, w) }); err != nil {
			return err
		}
	}
	manifest, err := os.ReadFile(filepath.Join(e.Dir, manifestName))
	if err == nil {
		_, err = writeFile(scratch, manifestName, writing(manifest))
	}
	if err := errors.Join(err, syncFolder(scratch)); err != nil {
		return err
	}
	if err := os.Rename(scratch, dir); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(dir))
}

// Import adds the entry that Export wrote to dir. If the store has that entry
// finished and sound, it keeps its own, and reports false. A damaged one is replaced.
func (s Store) Import(ctx context.Context, dir string) (entry *Entry, added bool, err error) {
	source, err := loadExported(dir)
	if err != nil {
		return nil, false, fmt.Errorf("cannot import %s: %w", dir, err)
	}
	key := Key{source.Kind, source.ID, source.Settings}
	label := s.labelAfter(source)
	defer func() {
		if err == nil && entry.UserLabel != label {
			entry, err = s.relabel(entry.ref(), label)
		}
	}()
	if err := s.makeWayFor(source); err != nil {
		return nil, false, fmt.Errorf("cannot import %s: %w", dir, err)
	}
	writer, err := s.Lock(ctx, key, nil)
	if err != nil {
		return nil, false, err
	}
	defer writer.Unlock()
	if own := writer.Entry(); own.Finished() {
		return own, false, nil
	} else if own != nil {
		return nil, false, fmt.Errorf("cannot import %s: this store has the same %s half done; remove that with `oplab runs rm %s`", dir, own.Kind, own.ID)
	}
	defer writer.removeUnlisted()
	scratch, err := s.clearScratch(key.ID)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(s.path(source.ref())), 0o777)
	}
	if err == nil {
		err = source.copyTo(scratch, s.path(source.ref()))
	}
	if errors.Is(err, ErrDamaged) {
		err = errBadCopy
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot import %s: %w", dir, err)
	}
	entry, err = s.Get(key)
	return entry, true, err
}

func loadExported(dir string) (*Entry, error) {
	var named Entry
	manifest, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err == nil {
		err = json.Unmarshal(manifest, &named)
	}
	if err == nil {
		err = Key{Kind: named.Kind, ID: named.ID}.check()
	}
	if err != nil {
		return nil, fmt.Errorf("it is not a folder from `oplab runs export`: %w", err)
	}
	source, err := load(named.ref(), dir)
	if errors.Is(err, ErrDamaged) {
		return nil, fmt.Errorf("its %s was changed; copy the folder again", manifestName)
	}
	if err != nil {
		return nil, err
	}
	var settings bytes.Buffer
	switch {
	case !source.Finished():
		return nil, errors.New("its entry is not finished")
	case json.Compact(&settings, source.Settings) != nil || idOf(source.Kind, settings.Bytes()) != source.ID:
		return nil, fmt.Errorf("its id %s is not that of its settings, so it would answer for another %s", source.ID, source.Kind)
	case len(source.Files) == 0 || source.Kind == Run && !source.Has(WeightsFile):
		return nil, fmt.Errorf("it has no files, or is a run without weights: it has %q", source.Names())
	}
	return source, nil
}

// WeightsFile is the file that every finished run has.
const WeightsFile = "weights"

// makeWayFor removes the store's own copy of a sound entry, if that is damaged, or is an analysis half done.
func (s Store) makeWayFor(source *Entry) error {
	own, err := s.Get(Key{Kind: source.Kind, ID: source.ID}) // Import reports any other fault
	if err == nil {
		err = own.Verify()
	}
	if !errors.Is(err, ErrDamaged) && (own == nil || own.Finished() || own.Kind != Analysis) {
		return nil
	}
	if source.Verify() != nil {
		return errBadCopy
	}
	_, err = s.Remove(source.ID)
	return err
}
