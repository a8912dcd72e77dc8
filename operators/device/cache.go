package device

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/oplab/oplab/operators/device/disk"
)

// cacheLimit is the size in bytes past which the least recently used programs go.
const cacheLimit = 2 << 30

// programCache keeps compiled programs on disk, since every cell is a new
// process. A file is the SHA-256 of an executable, followed by the executable.
type programCache struct {
	dir     string
	machine string
	misses  atomic.Int64
}

var cache programCache

func (c *programCache) setUp(d *Device) error {
	dir, err := disk.Home("xla")
	if err != nil {
		return err
	}
	plugin, err := os.Stat(d.Plugin)
	if err != nil {
		return err
	}
	c.dir = filepath.Join(dir, "programs")
	c.machine = fmt.Sprintln(d.Plugin, plugin.Size(), plugin.ModTime().UnixNano(), d.Threads,
		os.Getenv("XLA_FLAGS"), processor(), graphicsCards(d))
	return nil
}

// processor names the CPU and its instruction sets: a home may be shared between hosts.
func processor() string {
	if runtime.GOOS == "darwin" {
		brand, _ := exec.Command("sysctl", "-n", "machdep.cpu.brand_string").Output()
		return string(brand)
	}
	info, _ := os.ReadFile("/proc/cpuinfo")
	first, _, _ := strings.Cut(string(info), "\n\n")
	var kept strings.Builder
	for line := range strings.Lines(first) {
		key, _, _ := strings.Cut(line, ":")
		if slices.Contains([]string{"model name", "model", "flags", "Features", "CPU part"}, strings.TrimSpace(key)) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func graphicsCards(d *Device) string {
	if !isCUDA(d.Plugin) {
		return ""
	}
	cards, _ := listCards()
	return kindsInSight(cards, os.Getenv("CUDA_VISIBLE_DEVICES"))
}

func (c *programCache) path(program, options []byte) string {
	key := fmt.Sprintf("%s %x %x", c.machine, sha256.Sum256(program), sha256.Sum256(options))
	return filepath.Join(c.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// read returns the executable at path, or nil when it is missing or damaged.
func (c *programCache) read(path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < sha256.Size {
		return nil
	}
	executable := data[sha256.Size:]
	if sum := sha256.Sum256(executable); !bytes.Equal(sum[:], data[:sha256.Size]) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return executable
}

func (c *programCache) write(path string, executable []byte) error {
	sum := sha256.Sum256(executable)
	if err := disk.WriteFile(path, append(sum[:], executable...)); err != nil {
		return err
	}
	return c.trim(cacheLimit)
}

func (c *programCache) trim(limit int64) error {
	entries, err := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if limit -= file.Size(); limit < 0 {
			err = errors.Join(err, os.Remove(filepath.Join(c.dir, file.Name())))
		}
	}
	return err
}
