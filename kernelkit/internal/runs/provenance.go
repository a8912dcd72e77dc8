package runs

import (
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/oplab/oplab/operators/device"
)

// Provenance says where and with what a stretch of a run was trained. It is never part of a key.
type Provenance struct {
	FromStep int               `json:"from_step"`
	Started  time.Time         `json:"started"`
	Device   string            `json:"device"`
	Threads  int               `json:"threads,omitempty"`
	Kernels  string            `json:"kernels,omitempty"`
	System   string            `json:"system"`
	Versions map[string]string `json:"versions"`
}

func newProvenance(d *device.Device, step int) Provenance {
	p := Provenance{FromStep: step, Started: time.Now().UTC().Truncate(time.Second), Device: d.Description, Threads: d.Threads, Kernels: kernelsOf(d),
		System: runtime.GOOS + "/" + runtime.GOARCH, Versions: map[string]string{"go": runtime.Version()}}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if name := path.Base(module.Path); slices.Contains([]string{"oplab", "gomlx", "go-xla", "gonum"}, name) {
				p.Versions[name] = module.Version
			}
		}
	}
	return p
}

// kernelsOf is the instruction set of a device's fused kernels, and empty if they are off.
func kernelsOf(d *device.Device) string {
	if strings.HasPrefix(d.Kernels(), "off") {
		return ""
	}
	return d.Kernels()
}
