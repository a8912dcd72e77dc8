package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const evictEvery = 100 * time.Millisecond

// keepUncached drops the tensor files under a folder from the page cache, again and again, until stop is called.
// The folder need not exist yet. Stop fails if a file could not be dropped, or none was found.
func keepUncached(folder string) (stop func() error) {
	done, ended := make(chan struct{}), make(chan error)
	go func() {
		ticker := time.NewTicker(evictEvery)
		defer ticker.Stop()
		var found int
		var fault error
		for stopped := false; !stopped; {
			select {
			case <-ticker.C:
			case <-done:
				stopped = true
			}
			if fault == nil {
				found, fault = evictAll(folder)
			}
		}
		if fault == nil && found == 0 {
			fault = fmt.Errorf("%s has no files to keep out of the page cache", folder)
		}
		ended <- fault
	}()
	return func() error {
		close(done)
		return <-ended
	}
}

func evictAll(folder string) (found int, err error) {
	names, err := fs.Glob(os.DirFS(folder), "*/*.safetensors")
	for _, name := range names {
		if fault := evict(filepath.Join(folder, name)); fault != nil && !errors.Is(fault, fs.ErrNotExist) {
			return 0, fmt.Errorf("dropping %s from the page cache: %w", name, fault)
		}
	}
	return len(names), err
}
