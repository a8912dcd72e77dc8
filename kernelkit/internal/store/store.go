// Package store keeps runs, data sets and analyses on disk, each under the hash
// of the settings that made it. It knows nothing of models: an entry is a JSON
// manifest and some files of named tensors.
//
// Data sets use [Store.GetOrCompute], and analyses [Kept]. A run that saves checkpoints
// tries [Store.Get], and unless that is finished takes [Store.Lock], resumes from
// [Writer.Entry] and calls [Writer.Commit] as often as it likes.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oplab/oplab/operators/device/disk"
)

// Kind says what an entry holds. It is part of the entry's id.
type Kind string

// The kinds of entry.
const (
	Run      Kind = "run"
	Dataset  Kind = "dataset"
	Analysis Kind = "analysis"
)

var kinds = []Kind{Run, Dataset, Analysis}

// The store's errors wrap these, for errors.Is.
var (
	ErrNotFound = errors.New("not in the store")
	ErrDamaged  = errors.New("damaged")
	ErrNewer    = errors.New("written by a newer oplab")
	ErrInUse    = errors.New("in use")
	ErrChanged  = errors.New("changed since it was opened")
)

// Store is a folder of entries, which is made on the first write.
type Store struct{ Dir string }

// Default returns the store in OPLAB_STORE, or else the one in oplab's home.
func Default() (Store, error) { return At("") }

// At returns the store in a folder, or the default for "".
func At(dir string) (_ Store, err error) {
	if dir = cmp.Or(dir, os.Getenv("OPLAB_STORE")); dir != "" {
		dir, err = filepath.Abs(dir)
	} else {
		dir, err = disk.Home("store")
	}
	return Store{dir}, err
}

// ref names an entry's folder, whatever the state of its contents.
type ref struct {
	kind Kind
	id   string
}

func (r ref) String() string { return string(r.kind) + " " + r.id }

func (s Store) path(r ref) string { return filepath.Join(s.Dir, string(r.kind), r.id) }

// Get returns the entry for key, finished or partial, or ErrNotFound. It takes
// no lock and writes nothing.
func (s Store) Get(key Key) (*Entry, error) {
	if err := key.check(); err != nil {
		return nil, err
	}
	return load(ref{key.Kind, key.ID}, s.path(ref{key.Kind, key.ID}))
}

// Find returns the one entry whose id starts with prefix.
func (s Store) Find(prefix string) (*Entry, error) {
	r, err := s.resolve(prefix)
	if err != nil {
		return nil, err
	}
	return load(r, s.path(r))
}

// GetOrCompute returns the finished entry for key, calling compute and storing
// its result as finished if there is none. Of several processes that ask at
// once, one computes and the others wait as in [Store.Lock].
func (s Store) GetOrCompute(ctx context.Context, key Key, waiting func(holder string), compute func(context.Context) (Commit, error)) (*Entry, error) {
	entry, err := s.Get(key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if entry.Finished() {
		return entry, nil
	}
	w, err := s.Lock(ctx, key, waiting)
	if err != nil {
		return nil, err
	}
	defer w.Unlock()
	if w.Entry().Finished() {
		return w.Entry(), nil
	}
	commit, err := compute(ctx)
	if err != nil {
		return nil, err
	}
	commit.Finished = true
	return w.Commit(commit)
}

// Listed is one entry as [Store.List] found it.
type Listed struct {
	Kind  Kind
	ID    string
	Size  int64  // bytes on disk
	Entry *Entry // nil if the manifest cannot be read
	Err   error  // why the entry cannot be used, if so
}

// State is that of the entry, or else "damaged", "newer" or "unreadable".
func (l Listed) State() string {
	switch {
	case l.Err == nil:
		return string(l.Entry.State)
	case errors.Is(l.Err, ErrDamaged):
		return "damaged"
	case errors.Is(l.Err, ErrNewer):
		return "newer"
	}
	return "unreadable"
}

// List returns every entry, oldest first. It checks each manifest and the size
// of each file; only [Entry.Read] and [Entry.Verify] check files' contents.
func (s Store) List() ([]Listed, error) {
	refs, err := s.refs()
	if err != nil {
		return nil, err
	}
	var list []Listed
	for _, r := range refs {
		entry, err := load(r, s.path(r))
		if errors.Is(err, ErrNotFound) {
			continue // removed meanwhile
		}
		if err == nil {
			if err = entry.checkSizes(); errors.Is(err, ErrChanged) {
				err = nil // its writer has just made another commit
			}
		}
		list = append(list, Listed{r.kind, r.id, folderSize(s.path(r)), entry, err})
	}
	updated := func(l Listed) int64 {
		if l.Entry == nil {
			return 0
		}
		return l.Entry.Updated.UnixNano()
	}
	slices.SortStableFunc(list, func(a, b Listed) int { return cmp.Compare(updated(a), updated(b)) })
	return list, nil
}

// Remove deletes the entries that the prefixes name, damaged ones too, and
// returns their ids. If one is unknown, ambiguous or in use it deletes none.
func (s Store) Remove(prefixes ...string) ([]string, error) {
	var refs []ref
	for _, prefix := range prefixes {
		r, err := s.resolve(prefix)
		if err != nil {
			return nil, err
		}
		if slices.Contains(refs, r) {
			continue
		}
		held, err := s.tryLock(r.id)
		if err != nil {
			return nil, err
		}
		if held == nil {
			return nil, fmt.Errorf("%s is %w by %s: stop that first", r, ErrInUse, s.holder(r.id))
		}
		defer held.release()
		refs = append(refs, r)
	}
	s.sweep()
	var ids []string
	for _, r := range refs {
		if err := s.remove(r); err != nil {
			return ids, fmt.Errorf("removing %s: %w", r, err)
		}
		ids = append(ids, r.id)
	}
	return ids, nil
}

// remove is for the holder of the lock. The rename makes the entry vanish whole, however the deletion ends.
func (s Store) remove(r ref) error {
	scratch, err := s.clearScratch(r.id)
	if err == nil {
		err = os.Rename(s.path(r), scratch)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(scratch)
}

func (s Store) resolve(prefix string) (ref, error) {
	if prefix == "" {
		return ref{}, errors.New("the id is empty: `oplab runs` lists the ids")
	}
	refs, err := s.refs()
	if err != nil {
		return ref{}, err
	}
	refs = slices.DeleteFunc(refs, func(r ref) bool { return !strings.HasPrefix(r.id, prefix) })
	switch len(refs) {
	case 0:
		return ref{}, fmt.Errorf("id %q is %w at %s: `oplab runs` lists what is", prefix, ErrNotFound, s.Dir)
	case 1:
		return refs[0], nil
	}
	return ref{}, fmt.Errorf("%d ids start with %q, such as %s and %s: give more digits", len(refs), prefix, refs[0], refs[1])
}

func (s Store) refs() ([]ref, error) {
	var refs []ref
	for _, kind := range kinds {
		folders, err := os.ReadDir(filepath.Join(s.Dir, string(kind)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading the store: %w", err)
		}
		for _, folder := range folders {
			if isID(folder.Name()) {
				refs = append(refs, ref{kind, folder.Name()})
			}
		}
	}
	return refs, nil
}

func folderSize(dir string) (size int64) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
