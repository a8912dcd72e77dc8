package device_test

import (
	"math/rand/v2"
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
