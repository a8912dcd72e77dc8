package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// Names are in lower case because some file systems ignore case.
var fileName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

const tensorsSuffix = ".safetensors"

// Commit is the next state of an entry.
type Commit struct {
	// Label describes the entry to people. Empty keeps the last one.
	Label string
	// Finished marks the work complete.
	Finished bool
	// Info is stored as JSON (so without NaN or Inf), and nil keeps the last. For
	// a run, `oplab runs` shows its keys "preset", "steps" and "test_error".
	Info any
	// Files are added or replaced; earlier files of other names stay, unwritten.
	// Names are of a-z, 0-9, '.', '_' and '-'.
	Files map[string]Tensors
	// Drop names earlier files to delete.
	Drop []string
}

// Writer holds an entry's lock. It is for one goroutine at a time.
type Writer struct {
	store Store
	key   Key
	lock  *lock
	entry *Entry
}

// Entry returns the last committed state, or nil if there is none.
func (w *Writer) Entry() *Entry { return w.entry }

// Unlock lets others write the entry. A second call does nothing.
func (w *Writer) Unlock() {
	if w.lock != nil {
		w.lock.release()
		w.lock = nil
	}
}

// Discard removes the entry, unless a commit has given it files.
func (w *Writer) Discard() {
	if w.lock != nil && w.lock.check() == nil && w.entry != nil && len(w.entry.Files) == 0 && w.store.remove(w.entry.ref()) == nil {
		w.entry = nil
	}
}

// Commit moves the entry to its next state, on disk when it returns. A crash at
// any moment leaves the last state or the next. It takes no context, because
// saving is what a cancelled run does last.
func (w *Writer) Commit(c Commit) (*Entry, error) {
	r := ref{w.key.Kind, w.key.ID}
	if w.lock == nil {
		return nil, fmt.Errorf("saving %s: its lock was released", r)
	}
	defer w.removeUnlisted()
	next, err := w.next(c)
	if err == nil {
		err = w.lock.check()
	}
	if err == nil {
		err = w.publish(next, c.Files)
	}
	if err != nil {
		return nil, fmt.Errorf("saving %s: %w", r, err)
	}
	return next, nil
}

// next returns the manifest that c leads to, less its new files.
func (w *Writer) next(c Commit) (*Entry, error) {
	now := time.Now().UTC()
	e := Entry{Kind: w.key.Kind, ID: w.key.ID, Settings: w.key.Settings, Created: now, Files: map[string]File{}}
	if w.entry != nil {
		e = *w.entry
		e.Files = maps.Clone(e.Files)
	}
	e.Format, e.Updated, e.State, e.Dir = formatVersion, now, Partial, w.store.path(e.ref())
	e.Commits++
	if c.Finished {
		e.State = Finished
	}
	if c.Label != "" {
		e.Label = c.Label
	}
	for _, name := range c.Drop {
		delete(e.Files, name)
	}
	if c.Info == nil {
		return &e, nil
	}
	var err error
	e.Info, err = json.Marshal(c.Info)
	return &e, err
}

// publish writes new files under names that no manifest lists, and then makes
// them visible with one rename: of the manifest, or the first time of the folder.
func (w *Writer) publish(next *Entry, files map[string]Tensors) error {
	dir, manifest := next.Dir, manifestName+".new"
	from, to := filepath.Join(dir, manifest), filepath.Join(dir, manifestName)
	if w.entry == nil {
		scratch, err := w.store.clearScratch(next.ID)
		if err != nil {
			return err
		}
		dir, manifest, from, to = scratch, manifestName, scratch, next.Dir
		if err := errors.Join(os.Mkdir(dir, 0o777), os.MkdirAll(filepath.Dir(to), 0o777), syncFolder(w.store.Dir)); err != nil {
			return err
		}
	}
	for name, tensors := range files {
		if !fileName.MatchString(name) {
			return fmt.Errorf("file name %q: use only a-z, 0-9, '.', '_' and '-'", name)
		}
		file, err := writeFile(dir, fmt.Sprintf("%s.%d%s", name, next.Commits, tensorsSuffix), tensors.encode)
		if err != nil {
			return fmt.Errorf("file %q: %w", name, err)
		}
		next.Files[name] = file
	}
	data, err := next.seal()
	if err != nil {
		return err
	}
	if _, err := writeFile(dir, manifest, func(w io.Writer) error { _, err := w.Write(data); return err }); err != nil {
		return err
	}
	if err := errors.Join(syncFolder(dir), w.lock.check()); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		// NFS can report a failure for a rename that took place.
		if now, _ := load(next.ref(), next.Dir); now == nil || now.Checksum != next.Checksum {
			return err
		}
	}
	w.entry = next
	return syncFolder(filepath.Dir(to))
}

// removeUnlisted deletes replaced files, and what a failed or killed commit left.
func (w *Writer) removeUnlisted() {
	if errors.Is(w.lock.check(), errLeaseLost) {
		return // the files may be the next holder's
	}
	_, _ = w.store.clearScratch(w.key.ID)
	if w.entry == nil {
		return
	}
	listed := map[string]bool{}
	for _, file := range w.entry.Files {
		listed[file.Path] = true
	}
	files, _ := os.ReadDir(w.entry.Dir)
	for _, file := range files {
		name := file.Name()
		if !listed[name] && (strings.HasSuffix(name, tensorsSuffix) || name == manifestName+".new") {
			_ = os.Remove(filepath.Join(w.entry.Dir, name))
		}
	}
}

func writeFile(dir, name string, write func(io.Writer) error) (File, error) {
	f, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return File{}, err
	}
	sum := crc32.NewIEEE()
	buffered := bufio.NewWriterSize(io.MultiWriter(f, sum), 1<<18)
	if err = write(buffered); err == nil {
		err = errors.Join(buffered.Flush(), f.Sync())
	}
	size, seekErr := f.Seek(0, io.SeekCurrent)
	return File{name, size, fmt.Sprintf("%08x", sum.Sum32())}, errors.Join(err, seekErr, f.Close())
}

func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network file systems cannot sync a folder
	}
	return errors.Join(err, f.Close())
}
