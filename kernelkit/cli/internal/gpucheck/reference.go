package gpucheck

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/device/disk"
)

// referenceFile lies beside the binary in an archive, which has no room for the CPU plugin.
const referenceFile = "cpu-values.json"

// reference is what one binary computed on a CPU.
type reference struct {
	Binary    string // its SHA-256
	Processor string
	Models    map[string]values
}

func besideThisProgram(name string) (string, error) {
	self, err := os.Executable()
	return filepath.Join(filepath.Dir(self), name), err
}

func checksumOfThisProgram() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(self)
	return fmt.Sprintf("%x", sha256.Sum256(program)), err
}

func makeReference(ctx context.Context, d *device.Device, models []modelCase) (reference, error) {
	if !strings.HasPrefix(d.Description, "cpu") {
		return reference{}, fmt.Errorf("the reference values must come from a CPU, and the device is %s: name a CPU plugin in OPLAB_PLUGIN", d.Description)
	}
	binary, err := checksumOfThisProgram()
	if err != nil {
		return reference{}, err
	}
	r := reference{Binary: binary, Processor: bench.Processor(), Models: map[string]values{}}
	for _, m := range models {
		if r.Models[m.name], err = m.compute(ctx, d.Backend); err != nil {
			return reference{}, fmt.Errorf("%s: %w", m.name, err)
		}
	}
	return r, nil
}

func readReference(path string) (r reference, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s is damaged (%w): unpack the archive again", path, err)
	}
	binary, err := checksumOfThisProgram()
	if err == nil && binary != r.Binary {
		err = fmt.Errorf("%s comes from another oplab binary: unpack the archive again", path)
	}
	return r, err
}

// cpuValues gives a model's values from the archive, or else from a CPU plugin on this machine.
func (c checker) cpuValues(d opened) func(context.Context, modelCase) (values, error) {
	archived, err := readReference(c.archived)
	if !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			c.note("cpu values", "from the archive, computed on "+archived.Processor)
		}
		return func(_ context.Context, m modelCase) (values, error) { return archived.Models[m.name], err }
	}
	plugin := d.Plugin
	if d.GPU {
		plugin = installedForCPU()
	}
	if plugin != "" {
		c.note("cpu values", "computed here with "+plugin)
	}
	return func(ctx context.Context, m modelCase) (v values, err error) {
		if plugin == "" {
			return v, fmt.Errorf("there is no %s, and no CPU plugin: use the archive, or run `oplab setup --plugin cpu` and then `oplab setup --plugin auto`", c.archived)
		}
		err = c.work(ctx, &v, []string{"OPLAB_PLUGIN=" + plugin, "OPLAB_KERNELS=off"}, "model", m.name)
		return v, err
	}
}

// installedForCPU is a CPU plugin that set-up has ever installed, or "".
func installedForCPU() string {
	dir, _ := disk.Home("xla")
	if found, _ := fs.Glob(os.DirFS(dir), "cpu-*/pjrt_c_api_cpu_plugin.so"); len(found) > 0 {
		return filepath.Join(dir, found[0])
	}
	return ""
}
