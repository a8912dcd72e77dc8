package device

import (
	"debug/elf"
	"debug/macho"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/oplab/oplab/operators/device/disk"
)

const remedy = "run `oplab setup` to install one, or name a plugin's file in OPLAB_PLUGIN"

func findPlugin() (string, error) {
	path := os.Getenv("OPLAB_PLUGIN")
	if path == "" {
		dir, err := disk.Home("xla")
		if err != nil {
			return "", err
		}
		text, err := os.ReadFile(filepath.Join(dir, "plugin.path"))
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("no XLA plugin is installed in %s: %s", dir, remedy)
		} else if err != nil {
			return "", err
		}
		if path = strings.TrimSpace(string(text)); !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
	}
	if err := checkWhole(path); err != nil {
		return "", fmt.Errorf("the XLA plugin %s cannot be used: %w; %s", path, err, remedy)
	}
	return filepath.Abs(path)
}

// checkWhole refuses a library that is cut short: loading one kills the process.
func checkWhole(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	end, err := mappedBytes(path)
	if err != nil {
		return fmt.Errorf("it is cut short, or is not a shared library for this system (%w)", err)
	}
	if end > uint64(info.Size()) {
		return fmt.Errorf("it is cut short at %d of %d bytes", info.Size(), end)
	}
	return nil
}

// mappedBytes is the end of the last segment that the loader maps.
func mappedBytes(path string) (end uint64, err error) {
	if runtime.GOOS == "darwin" {
		file, err := macho.Open(path)
		if err != nil {
			return 0, err
		}
		for _, load := range file.Loads {
			if segment, ok := load.(*macho.Segment); ok {
				end = max(end, segment.Offset+segment.Filesz)
			}
		}
		return end, file.Close()
	}
	file, err := elf.Open(path)
	if err != nil {
		return 0, err
	}
	for _, segment := range file.Progs {
		end = max(end, segment.Off+segment.Filesz)
	}
	return end, file.Close()
}
