package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/oplab/oplab/kernelkit/cli/internal/launcher"
	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/kernelkit/internal/tunables"
)

// The kernel's names in Jupyter.
const (
	KernelName  = "oplab"
	KernelTitle = "oplab (Go)"
)

const launcherPackage = "kernelkit/cli/internal/launcher"

// warmBuildCache compiles the packages that cells use, so that the first cell is quick and needs no network.
// It runs at every set-up: Go may have trimmed its cache, and a checkout changes.
func warmBuildCache(ctx context.Context, compiler toolchain, source, xla string, progress io.Writer) error {
	dir, err := os.MkdirTemp("", "oplab-cell")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := launcher.SeedModule(dir, "cell", source, xla); err != nil {
		return err
	}
	packages := slices.Sorted(maps.Values(launcher.Packages(os.DirFS(source))))
	build := compiler.command(ctx, dir, append([]string{"build", "-mod=mod", "-buildvcs=false", launcher.CompileFlag}, packages...)...)
	return provision.Run(ctx, build, progress, "compiling the packages that cells use")
}

// installKernel builds the launcher, and describes the kernel in a folder of
// its own: checkouts that share a home each have their own kernel.
func (in *Installation) installKernel(ctx context.Context, compiler toolchain, spareSource, xla string, progress io.Writer) error {
	key, err := TreeKey(os.DirFS(filepath.Join(in.Source, launcherPackage)))
	if err != nil {
		return err
	}
	folder := provision.Folder{Path: filepath.Join(in.Home, "launcher", provision.Key(key, fmt.Sprint(tunables.Environment(func(string) string { return "" })))), What: "the kernel's launcher", Needs: launcher.Aliases}
	program := filepath.Join(folder.Path, "oplab-kernel")
	err = folder.Ensure(ctx, progress, func() error {
		for _, alias := range launcher.Aliases {
			if err := os.Symlink(filepath.Base(program), filepath.Join(folder.Path, alias)); err != nil {
				return err
			}
		}
		build := compiler.command(ctx, in.Source, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./"+launcherPackage+"/oplab-kernel")
		return folder.Run(ctx, build, progress, "building the launcher")
	})
	if err != nil {
		return err
	}
	in.Kernel = []string{
		program, "-go", compiler.path(), "-tools", in.Tools, "-home", in.Home, "-source", in.Source, "-spare-source", spareSource,
		"-go-xla", xla, "--", "-kernel", "{connection_file}",
	}
	in.JupyterPath = filepath.Join(in.Home, "jupyter", "paths", provision.Key(in.Kernel...))
	_, err = in.Register(in.JupyterPath)
	return err
}

// Register writes the kernel's description into one of Jupyter's data folders,
// the user's own if dataDir is empty. It returns the file's path.
func (in *Installation) Register(dataDir string) (string, error) {
	if dataDir == "" {
		var err error
		if dataDir, err = userJupyterData(); err != nil {
			return "", err
		}
	}
	spec, err := json.MarshalIndent(map[string]any{
		"argv":         in.Kernel,
		"display_name": KernelTitle,
		"language":     "go",
		// Unlike a message, a signal also reaches a build in progress.
		"interrupt_mode": "signal",
	}, "", "  ")
	if err != nil {
		return "", err
	}
	file := filepath.Join(dataDir, "kernels", KernelName, "kernel.json")
	return file, update(file, string(spec)+"\n")
}

// userJupyterData follows Jupyter's rule for "jupyter --data-dir".
func userJupyterData() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: set JUPYTER_DATA_DIR", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(user, "Library", "Jupyter"), nil
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(user, ".local", "share")), "jupyter"), nil
}
