package bench

import (
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/pbnjay/memory"
	"golang.org/x/sys/unix"
)

const canEvict = true

// evict drops a file's clean pages from the page cache.
func evict(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}

func livesInMemory(system *unix.Statfs_t) bool {
	return system.Type == unix.TMPFS_MAGIC || system.Type == unix.RAMFS_MAGIC
}

var memAvailable = regexp.MustCompile(`MemAvailable:\s*(\d+) kB`)

// availableMemory is what a new process can have without swapping, within a container's limit.
func availableMemory() uint64 {
	bytes := memory.TotalMemory()
	info, _ := os.ReadFile("/proc/meminfo")
	if match := memAvailable.FindSubmatch(info); match != nil {
		kilobytes, _ := strconv.ParseUint(string(match[1]), 10, 64)
		bytes = kilobytes << 10
	}
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
		bytes = min(bytes, limit)
	}
	return bytes
}
