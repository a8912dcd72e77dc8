package bench

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/oplab/oplab/operators/device/disk"
)

// claimScratch gives an empty folder in oplab's home, on a disk with so many bytes free. Release removes it.
// There is one such folder, so that what a killed benchmark leaves is removed by the next.
func claimScratch(bytes int64) (folder string, release func(), err error) {
	if folder, err = disk.Home("bench", "scratch"); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o777); err != nil {
		return "", nil, err
	}
	lock := flock.New(folder + ".lock")
	if free, err := lock.TryLock(); err != nil {
		return "", nil, err
	} else if !free {
		return "", nil, fmt.Errorf("another benchmark is using %s: wait for it to end", folder)
	}
	release = func() {
		_ = os.RemoveAll(folder)
		_ = lock.Unlock()
	}
	if err = os.RemoveAll(folder); err == nil {
		err = os.Mkdir(folder, 0o777)
	}
	if err == nil {
		err = checkDisk(folder, uint64(bytes))
	}
	if err != nil {
		release()
		return "", nil, err
	}
	return folder, release, nil
}

func checkDisk(folder string, need uint64) error {
	var system unix.Statfs_t
	if err := unix.Statfs(folder, &system); err != nil {
		return fmt.Errorf("finding the room in %s: %w", folder, err)
	}
	if livesInMemory(&system) {
		return fmt.Errorf("%s is in memory, not on a disk: set OPLAB_HOME to a folder on a disk", folder)
	}
	if free := system.Bavail * uint64(system.Bsize); free < need {
		return fmt.Errorf("the files and the store's copy need %s in %s, and %s is free: make room, set OPLAB_HOME to another disk, or choose a smaller --row",
			humanize.Bytes(need), folder, humanize.Bytes(free))
	}
	return nil
}
