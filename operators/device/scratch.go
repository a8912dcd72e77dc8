package device

import (
	"fmt"
	"os"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

// rerouted is whether the open plugin's large allocations go through scratch_linux.c.
var rerouted bool

func wantsReuse() (bool, error) {
	switch text := os.Getenv("OPLAB_SCRATCH"); strings.ToLower(text) {
	case "", "on", "1":
		return true, nil
	case "off", "0":
		return false, nil
	default:
		return false, fmt.Errorf("OPLAB_SCRATCH is %q: it must be on or off", text)
	}
}

// CheckScratch says whether the plugin's scratch memory is kept between runs. If
// it is, a program with a large temporary must reuse it, and still give the right sums.
func (d *Device) CheckScratch() (string, error) {
	if reuse, _ := wantsReuse(); !reuse {
		return "not reused, as OPLAB_SCRATCH is off", nil
	} else if !rerouted {
		return "not reused: that needs the CPU plugin on Linux with glibc", nil
	}
	const n = 1200 // an n × n temporary is above the size that is kept
	program, err := graph.NewExec(d.Backend, func(x *graph.Node) *graph.Node {
		outer := graph.Einsum("ik,jk->ij", x, x)
		return graph.ReduceAllMax(graph.MatMul(graph.Floor(outer), x))
	})
	if err != nil {
		return "", err
	}
	defer program.Finalize()
	before := scratchReused()
	for v := float32(1); v <= 4; v++ {
		got, err := program.Exec1(tensors.FromScalarAndDimensions(v, n, 8))
		if err != nil {
			return "", err
		}
		if want := 8 * n * v * v * v; got.Value() != want {
			return "", fmt.Errorf("with scratch memory reused, a product is %v and not %v: set OPLAB_SCRATCH=off", got.Value(), want)
		}
	}
	if scratchReused() == before {
		return "not reused: this plugin allocates in another way, which costs only time", nil
	}
	return "reused between steps, with the right results; OPLAB_SCRATCH=off stops that", nil
}
