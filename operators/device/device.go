// Package device finds and opens the XLA plugin. It is the only package that
// links XLA, which doubles the time that a cell takes to build.
package device

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/gomlx/go-xla/pkg/pjrt"
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/xla"
)

// Device is an open XLA plugin. It stays open until the process ends.
type Device struct {
	// Backend compiles and runs GoMLX graphs.
	Backend backends.Backend
	// Description is "cpu (2 threads)" or "cuda", followed by the card's name.
	Description string
	// Plugin is the path of the plugin's file.
	Plugin string
	// Threads is the size of XLA's pool on a CPU, on which the last bits of
	// results depend. It is zero on a GPU.
	Threads int

	kernels string
}

var (
	opening sync.Mutex
	opened  *Device
)

// Open returns the process's device: the plugin that OPLAB_PLUGIN names, else
// the one that `oplab setup` installed. On a CPU it uses OPLAB_THREADS threads,
// by default one for each core. Compiled programs are cached in oplab's home.
func Open() (d *Device, err error) {
	opening.Lock()
	defer opening.Unlock()
	if opened == nil {
		opened, err = openPlugin()
	}
	return opened, err
}

// Compilations counts the programs that this process had to compile, because
// the cache on disk did not hold them.
func (d *Device) Compilations() int { return int(cache.misses.Load()) }

func openPlugin() (*Device, error) {
	path, err := findPlugin()
	if err != nil {
		return nil, err
	}
	d := &Device{Plugin: path}
	name, options, err := d.configure()
	if err != nil {
		return nil, err
	}
	reuse, err := wantsReuse()
	if err != nil {
		return nil, err
	}
	if err := cache.setUp(d); err != nil {
		return nil, err
	}
	if err := register(name, path); err != nil {
		return nil, fmt.Errorf("cannot load the XLA plugin %s: %w; %s", path, err, remedyFor(path))
	}
	rerouted = name == "cpu" && reuse && reuseScratch(path)
	xla.EnableAutoInstall(false)
	backend, err := xla.NewWithOptions(name, options)
	if err != nil {
		return nil, fmt.Errorf("cannot start the XLA plugin %s: %w; %s", path, err, remedyFor(path))
	}
	d.Backend = backend
	if name == "cpu" {
		if d.kernels, err = serveKernels(d); err != nil {
			return nil, err
		}
	}
	d.Description = fmt.Sprintf("cpu (%d threads)", d.Threads)
	switch {
	case name == "cuda":
		fullPrecision = true
		d.Description = "cuda " + backend.DeviceDescription(0)
	case d.Threads == 1:
		d.Description = "cpu (1 thread)"
	}
	return d, nil
}

// configure sets the environment that the plugin reads as it loads.
func (d *Device) configure() (name string, options pjrt.NamedValuesMap, err error) {
	if isCUDA(d.Plugin) {
		options, err = configureCUDA(d.Plugin)
		return "cuda", options, err
	}
	d.Threads = runtime.GOMAXPROCS(0)
	if text := os.Getenv("OPLAB_THREADS"); text != "" {
		if d.Threads, err = strconv.Atoi(text); err != nil || d.Threads < 1 {
			return "", nil, fmt.Errorf("OPLAB_THREADS is %q: it must be a whole number, 1 or more", text)
		}
	}
	// Keep the barriers of gradients.Stored until XLA has fused its loops.
	if err := addFlag("--xla_disable_hlo_passes", "cse_barrier_expander"); err != nil {
		return "", nil, err
	}
	return "cpu", pjrt.NamedValuesMap{"cpu_device_count": int64(1)}, os.Setenv("PJRT_NPROC", strconv.Itoa(d.Threads))
}

// remedyFor is the advice for a whole plugin that does not start.
func remedyFor(plugin string) string {
	if isCUDA(plugin) {
		return cudaRemedy(plugin)
	}
	return remedy
}

// addFlag sets one of XLA's flags, unless the user has.
func addFlag(flag, value string) error {
	flags := os.Getenv("XLA_FLAGS")
	if strings.Contains(flags, flag) {
		return nil
	}
	return os.Setenv("XLA_FLAGS", strings.TrimSpace(flags+" "+flag+"="+value))
}
