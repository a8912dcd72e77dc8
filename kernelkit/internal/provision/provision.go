// Package provision fills folders under oplab's home exactly once, whatever
// happens to the processes that try.
package provision

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// marker is the file that is written last. A folder without it is debris.
const marker = ".complete"

// Folder is a folder whose contents follow from its name. Put Key of everything
// that decides them in the name: then two versions of oplab never share one.
type Folder struct {
	Path string
	// What names the contents in progress lines and errors.
	What string
	// Needs lists files, relative to Path, without which the folder is made again.
	Needs []string
}

// Key returns a short hash of parts.
func Key(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}

// Ready reports whether the folder is complete.
func (f Folder) Ready() bool {
	for _, name := range append([]string{marker}, f.Needs...) {
		if _, err := os.Stat(filepath.Join(f.Path, name)); err != nil {
			return false
		}
	}
	return true
}

// Ensure returns at once if the folder is complete. Otherwise it empties the
// folder and calls fill, while other processes that want it wait.
func (f Folder) Ensure(ctx context.Context, progress io.Writer, fill func() error) error {
	if f.Ready() {
		return nil
	}
	lock, err := f.lock(ctx, ".lock", progress)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if f.Ready() {
		return nil
	}
	orphans, err := f.lock(ctx, ".busy", progress)
	if err != nil {
		return err
	}
	if err := errors.Join(orphans.Unlock(), f.empty()); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(progress, "Setting up %s\n", f.What)
	start := time.Now()
	if err := fill(); err != nil {
		_ = os.RemoveAll(f.Path)
		return fmt.Errorf("setting up %s: %w", f.What, err)
	}
	_, _ = fmt.Fprintf(progress, "Set up %s in %.0f s\n", f.What, time.Since(start).Seconds())
	return os.WriteFile(filepath.Join(f.Path, marker), nil, 0o644)
}

// Run is the function Run for a tool that writes in the folder. The tool inherits
// a lock, so that if oplab is killed and the tool is not, the next Ensure waits for it.
func (f Folder) Run(ctx context.Context, cmd *exec.Cmd, progress io.Writer, doing string) error {
	busy, err := os.OpenFile(f.Path+".busy", os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	defer func() { _ = busy.Close() }()
	if err := syscall.Flock(int(busy.Fd()), syscall.LOCK_SH); err != nil {
		return err
	}
	cmd.ExtraFiles = []*os.File{busy}
	return Run(ctx, cmd, progress, doing)
}

func (f Folder) lock(ctx context.Context, suffix string, progress io.Writer) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return nil, fmt.Errorf("%w: set OPLAB_HOME to a folder that you can write to", err)
	}
	lock := flock.New(f.Path + suffix)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, _ = fmt.Fprintf(progress, "Waiting for another process that is setting up %s\n", f.What)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return lock, err
}

// empty removes the marker first, so that half a removal is never taken for a complete folder.
func (f Folder) empty() error {
	for _, path := range []string{filepath.Join(f.Path, marker), f.Path} {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return os.Mkdir(f.Path, 0o755)
}
