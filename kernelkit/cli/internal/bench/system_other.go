//go:build !linux

package bench

import (
	"errors"

	"github.com/pbnjay/memory"
	"golang.org/x/sys/unix"
)

const canEvict = false

func evict(string) error { return errors.ErrUnsupported }

func livesInMemory(*unix.Statfs_t) bool { return false }

// availableMemory leaves a quarter to the system.
func availableMemory() uint64 { return memory.TotalMemory() / 4 * 3 }
