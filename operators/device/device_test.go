package device_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

func open(t *testing.T) *device.Device {
	xlatest.Backend(t)
	d, err := device.Open()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestProductsHaveFullPrecision(t *testing.T) {
	got, err := open(t).ProductError()
	if err != nil || got <= 0 || got > 1e-6 {
		t.Fatalf("a product's error is %g (%v), want float32's rounding", got, err)
	}
}

func TestAProgramIsCompiledOnce(t *testing.T) {
	d := open(t)
	shift := rand.Float64() // a program that no earlier test run has cached
	before := d.Compilations()
	for range 3 {
		got, err := graph.ExecOnce(d.Backend, func(x *graph.Node) *graph.Node { return graph.AddScalar(x, shift) }, 2.0)
		if err != nil || got.Value() != 2+shift {
			t.Fatalf("got %v (%v), want %v", got, err, 2+shift)
		}
	}
	if got := d.Compilations() - before; got != 1 {
		t.Errorf("compiled %d times", got)
	}
}

func TestScratchReuseIsCheckedAndCanBeSwitchedOff(t *testing.T) {
	state, err := open(t).CheckScratch()
	if os.Getenv("OPLAB_SCRATCH") == "off" {
		fmt.Println(state)
		return
	}
	if err != nil || runtime.GOOS == "linux" && open(t).Threads > 0 && !strings.HasPrefix(state, "reused") {
		t.Errorf("got %q, %v", state, err)
	}
	child := exec.Command(os.Args[0], "-test.run="+t.Name())
	child.Env = append(os.Environ(), "OPLAB_SCRATCH=off")
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "not reused, as OPLAB_SCRATCH is off") {
		t.Errorf("switched off: %s, %v", out, err)
	}
}
