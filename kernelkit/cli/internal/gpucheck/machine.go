package gpucheck

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/oplab/oplab/kernelkit/cli/internal/bench"
	"github.com/oplab/oplab/operators/device/disk"
)

//go:embed survey.py
var surveyScript string

// python is what the machine's own Python has. A version is empty for a package that it lacks.
type python struct {
	Path, Version, Torch, JAX string
	// Plugins are JAX's CUDA plugins, the newest last. Libraries and Toolkits are folders of NVIDIA's wheels.
	Plugins, Libraries, Toolkits []string
}

func surveyPython(ctx context.Context) (p python, err error) {
	name := cmp.Or(os.Getenv("OPLAB_PYTHON"), "python3")
	if err := decodeOutput(ctx, &p, nil, name, "-c", surveyScript); err != nil {
		return python{}, fmt.Errorf("%s does not run: %w", name, err)
	}
	return p, nil
}

// surveyMachine notes the versions, and points every later process at a CUDA plugin if there is one.
func (c checker) surveyMachine(ctx context.Context) python {
	c.note("processor", fmt.Sprintf("%s (%d cores, %s/%s)", bench.Processor(), runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH))
	if build, ok := debug.ReadBuildInfo(); ok {
		c.note("oplab", build.Main.Version+", built with "+build.GoVersion)
		for _, module := range build.Deps {
			if name, ok := strings.CutPrefix(module.Path, "github.com/gomlx/"); ok && (name == "gomlx" || name == "go-xla") {
				c.note(name, module.Version)
			}
		}
	}
	c.note("cards", cards(ctx))
	p, err := surveyPython(ctx)
	if err != nil {
		c.note("python", err.Error())
	} else {
		c.note("python", p.Version+", "+p.Path)
		c.note("pytorch", cmp.Or(p.Torch, "not installed"))
		c.note("jax", cmp.Or(p.JAX, "not installed"))
	}
	for name, value := range p.cudaVariables() {
		_ = os.Setenv(name, value)
	}
	for _, name := range []string{"XLA_FLAGS", "CUDA_VISIBLE_DEVICES", "NVIDIA_TF32_OVERRIDE", "OPLAB_KERNELS"} {
		c.note(name, os.Getenv(name))
	}
	return p
}

// cards is what NVIDIA's driver lists, and empty without one.
func cards(ctx context.Context) string {
	query := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=name,memory.total,compute_cap,driver_version", "--format=csv,noheader")
	query.WaitDelay = time.Second
	listed, err := query.Output()
	if err != nil {
		return ""
	}
	return strings.ReplaceAll(strings.TrimSpace(string(listed)), "\n", "; ")
}

// cudaVariables choose JAX's CUDA plugin, unless OPLAB_PLUGIN names a plugin or set-up installed one for CUDA.
func (p python) cudaVariables() map[string]string {
	named := os.Getenv("OPLAB_PLUGIN")
	if named == "" && len(p.Plugins) > 0 && !setUpForCUDA() {
		named = p.Plugins[len(p.Plugins)-1]
	}
	if !slices.Contains(p.Plugins, named) {
		return nil
	}
	// JAX loads NVIDIA's libraries itself before its plugin, and tells XLA where libdevice is.
	libraries := append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), p.Libraries...)
	variables := map[string]string{"OPLAB_PLUGIN": named, "LD_LIBRARY_PATH": strings.Join(libraries, string(filepath.ListSeparator))}
	const flag = "--xla_gpu_cuda_data_dir="
	if flags, root := os.Getenv("XLA_FLAGS"), p.toolkit(); root != "" && !strings.Contains(flags, flag) {
		variables["XLA_FLAGS"] = strings.TrimSpace(flags + " " + flag + strconv.Quote(root))
	}
	return variables
}

// toolkit is the first root of CUDA that has libdevice, which XLA links into its kernels.
func (p python) toolkit() string {
	roots := append(slices.Clone(p.Toolkits), os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"))
	if nvcc, err := exec.LookPath("nvcc"); err == nil {
		if nvcc, err = filepath.EvalSymlinks(nvcc); err == nil {
			roots = append(roots, filepath.Dir(filepath.Dir(nvcc)))
		}
	}
	for _, root := range append(roots, "/usr/local/cuda") {
		if _, err := os.Stat(filepath.Join(root, "nvvm", "libdevice")); root != "" && err == nil {
			return root
		}
	}
	return ""
}

func setUpForCUDA() bool {
	path, _ := disk.Home("xla", "plugin.path")
	installed, _ := os.ReadFile(path)
	return strings.Contains(filepath.Base(string(installed)), "cuda")
}
