package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/kernelkit/internal/python"
	"github.com/oplab/oplab/operators/device/disk"
)

// wheels is a file that pip installs, such as a plugin.
type wheels struct {
	name, what, pins string
	// shipped is the file's place in the wheels, and file its place afterwards.
	shipped, file string
}

var (
	cpuWheels = wheels{
		name: "cpu", what: "the XLA plugin for CPUs (63 MB)", pins: cpuPins,
		shipped: "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so", file: "pjrt_c_api_cpu_plugin.so",
	}
	// This plugin stays in place, as it looks for NVIDIA's libraries in ../../nvidia.
	cudaWheels = wheels{
		name: "cuda", what: "the XLA plugin for CUDA (several GB)", pins: cudaPins,
		shipped: "jax_plugins/xla_cuda12/xla_cuda_plugin.so", file: "jax_plugins/xla_cuda12/xla_cuda_plugin.so",
	}
)

// machine is what the choice of a plugin depends on.
type machine struct {
	linux, nvidia bool
}

func thisMachine() machine {
	found := machine{linux: runtime.GOOS == "linux"}
	// WSL2 has no device files of NVIDIA's, but mounts its driver.
	for _, pattern := range []string{"/dev/nvidia[0-9]*", "/usr/lib/wsl/lib/libcuda.so*"} {
		matches, _ := filepath.Glob(pattern)
		found.nvidia = found.nvidia || len(matches) > 0
	}
	return found
}

// pluginChoice is wheels, the download for a Mac, or a user's file.
type pluginChoice struct {
	dir      string // <home>/xla
	wheels   *wheels
	mac      bool
	file     string
	remember string // what --plugin asked for, to keep for later set-ups
}

// choosePlugin obeys the first of: the flag, OPLAB_PLUGIN, the last flag given, the hardware.
func choosePlugin(flag string, m machine) (choice pluginChoice, err error) {
	if choice.dir, err = disk.Home("xla"); err != nil {
		return choice, err
	}
	remembered, _ := os.ReadFile(filepath.Join(choice.dir, "plugin.choice"))
	name := cmp.Or(flag, os.Getenv("OPLAB_PLUGIN"), strings.TrimSpace(string(remembered)), "auto")
	switch {
	case name != "auto" && name != "cpu" && name != "cuda":
		if name, err = filepath.Abs(name); err != nil {
			return choice, err
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			return choice, fmt.Errorf("the plugin %s is not a file: check OPLAB_PLUGIN, or give --plugin a file, cpu, cuda or auto", name)
		}
		choice.file = name
	case !m.linux && name == "cuda":
		return choice, errors.New("a Mac has no CUDA: give --plugin cpu, auto or a file")
	case !m.linux:
		choice.mac = true
	case name == "cuda" || name == "auto" && m.nvidia:
		choice.wheels = &cudaWheels
	default:
		choice.wheels = &cpuWheels
	}
	if flag != "" {
		choice.remember = name
	}
	return choice, nil
}

// install returns the plugin's path. Last of all it writes plugin.path, which package device reads.
func (c pluginChoice) install(ctx context.Context, progress io.Writer) (string, error) {
	path, recorded := c.file, c.file
	if c.wheels != nil {
		folder := c.wheels.folder(c.dir)
		if err := c.wheels.install(ctx, folder, progress); err != nil {
			return "", err
		}
		path = filepath.Join(folder.Path, c.wheels.file)
		recorded = filepath.Join(filepath.Base(folder.Path), c.wheels.file)
	}
	if c.mac {
		var err error
		if path, err = installForMac(ctx, c.dir, progress); err != nil {
			return "", err
		}
		recorded = filepath.Join(filepath.Base(filepath.Dir(path)), macFile)
	}
	if c.remember != "" {
		if err := update(filepath.Join(c.dir, "plugin.choice"), c.remember+"\n"); err != nil {
			return "", err
		}
	}
	return path, update(filepath.Join(c.dir, "plugin.path"), recorded+"\n")
}

func (w *wheels) folder(dir string) provision.Folder {
	return provision.Folder{Path: filepath.Join(dir, w.name+"-"+provision.Key(w.pins)), What: w.what, Needs: []string{w.file}}
}

func (w *wheels) install(ctx context.Context, folder provision.Folder, progress io.Writer) error {
	if folder.Ready() {
		return nil
	}
	interpreter, err := pipEnv.Ensure(ctx, progress)
	if err != nil {
		return err
	}
	return folder.Ensure(ctx, progress, func() error {
		pins := filepath.Join(folder.Path, "requirements.txt")
		if err := os.WriteFile(pins, []byte(w.pins), 0o644); err != nil {
			return err
		}
		pip := python.PipInstall(ctx, interpreter, "--require-hashes", "--no-deps", "--only-binary=:all:", "--target", folder.Path, "-r", pins)
		if err := folder.Run(ctx, pip, progress, "downloading "+w.what); err != nil {
			return err
		}
		return os.Rename(filepath.Join(folder.Path, w.shipped), filepath.Join(folder.Path, w.file))
	})
}

// update writes text to a file, unless the file holds it already.
func update(path, text string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == text {
		return nil
	}
	return disk.WriteFile(path, []byte(text))
}
