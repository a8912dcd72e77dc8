package device

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/oplab/oplab/operators/device/internal/tiles"
	"github.com/oplab/oplab/operators/internal/kernels"
)

// Kernels is the instruction set of the fused kernels that layers use, "avx512" or "avx2", or
// "off" and the reason. OPLAB_KERNELS chooses one of the three. The last bits of results depend on it.
func (d *Device) Kernels() string { return cmp.Or(d.kernels, "off: they are for a CPU") }

// serveKernels gives the plugin the best kernels that are allowed, and says which.
func serveKernels(d *Device) (string, error) {
	sets, asked := tiles.Sets(), strings.ToLower(os.Getenv("OPLAB_KERNELS"))
	switch {
	case asked == "off":
		return "off: as OPLAB_KERNELS says", nil
	case asked != "" && !slices.Contains(sets, asked):
		return "", fmt.Errorf("OPLAB_KERNELS is %q: on this machine it can be %s, or unset", asked, strings.Join(append(sets, "off"), ", "))
	case len(sets) == 0:
		return "off: they need Linux on x86-64 with AVX2", nil
	}
	set := cmp.Or(asked, sets[0])
	if err := tiles.Register(loadedTable, kernels.Target, set); err != nil {
		return "off: " + err.Error(), nil
	}
	kernels.Serve(d.Backend, d.Threads, set == "avx512")
	return set, nil
}
