package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	locksFolder   = "locks"
	scratchFolder = "tmp"
	lockPoll      = 100 * time.Millisecond
)

// Lock waits for the sole right to write key's entry. If another holds it,
// waiting (which may be nil) is called once with a description of that process.
// The entry may have been finished meanwhile, so look at [Writer.Entry] next.
// The system releases the lock if its holder dies. The context ends only the wait.
func (s Store) Lock(ctx context.Context, key Key, waiting func(holder string)) (*Writer, error) {
	if err := key.check(); err != nil {
		return nil, err
	}
	r := ref{key.Kind, key.ID}
	held, err := s.tryLock(r.id)
	if held == nil && err == nil && waiting != nil {
		waiting(s.holder(r.id))
	}
	for held == nil && err == nil {
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %s: %w", r, ctx.Err())
		case <-time.After(lockPoll):
			held, err = s.tryLock(r.id)
		}
	}
	if err != nil {
		return nil, err
	}
	// NFS clients cache names, absent ones too, until their folder is opened again.
	for _, dir := range []string{s.Dir, filepath.Dir(s.path(r)), s.path(r)} {
		if f, err := os.Open(dir); err == nil {
			_ = f.Close()
		}
	}
	entry, err := load(r, s.path(r))
	if err != nil && !errors.Is(err, ErrNotFound) {
		held.release()
		return nil, err
	}
	w := &Writer{store: s, key: key, lock: held, entry: entry}
	w.removeUnlisted()
	s.sweep()
	return w, nil
}

// lock is a flock(2) on an empty file that is never deleted: a process could
// otherwise lock a deleted file while another locks its successor.
type lock struct{ file *flock.Flock }

func (s Store) lockPath(id string) string { return filepath.Join(s.Dir, locksFolder, id) }

const holderSuffix = ".holder"

// tryLock returns nil if another holds the lock.
func (s Store) tryLock(id string) (*lock, error) {
	path := s.lockPath(id)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, s.unwritable(err)
	}
	// NFS grants an exclusive lock only on a file that is open for writing.
	file := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	ok, err := file.TryLock()
	if err != nil {
		return nil, s.unwritable(err)
	}
	if !ok {
		return nil, nil
	}
	host, _ := os.Hostname()
	_ = os.WriteFile(path+holderSuffix, fmt.Appendf(nil, "process %d on %s", os.Getpid(), host), 0o666)
	return &lock{file}, nil
}

func (l *lock) release() {
	_ = os.Remove(l.file.Path() + holderSuffix)
	_ = l.file.Unlock()
}

// holder describes who has the lock, for messages only.
func (s Store) holder(id string) string {
	if text, _ := os.ReadFile(s.lockPath(id) + holderSuffix); len(text) > 0 {
		return string(text)
	}
	return "another process"
}

func (s Store) unwritable(err error) error {
	return fmt.Errorf("cannot write to the store at %s (%w): set OPLAB_STORE to a writable folder on a file system with flock", s.Dir, err)
}

// clearScratch returns a free path, outside every reader's sight, that belongs
// to the holder of id's lock.
func (s Store) clearScratch(id string) (string, error) {
	path := filepath.Join(s.Dir, scratchFolder, id)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, os.RemoveAll(path)
}

// sweep deletes the scratch folders of processes that died.
func (s Store) sweep() {
	folders, _ := os.ReadDir(filepath.Join(s.Dir, scratchFolder))
	for _, folder := range folders {
		if !isID(folder.Name()) {
			continue
		}
		if held, _ := s.tryLock(folder.Name()); held != nil {
			_, _ = s.clearScratch(folder.Name())
			held.release()
		}
	}
}
