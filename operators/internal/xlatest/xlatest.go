// Package xlatest opens the device for tests.
package xlatest

import (
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/gomlx/gomlx/backends"

	"github.com/oplab/oplab/operators/device"
)

// Backend returns the device's backend. On a new machine it installs the plugin first.
func Backend(t testing.TB) backends.Backend {
	t.Helper()
	if output, err := install(); err != nil {
		t.Fatalf("installing the XLA plugin: %v\n%s", err, output)
	}
	d, err := device.Open()
	if err != nil {
		t.Fatal(err)
	}
	return d.Backend
}

var install = sync.OnceValues(func() ([]byte, error) {
	if _, err := device.Open(); err == nil || os.Getenv("OPLAB_PLUGIN") != "" {
		return nil, nil
	}
	return exec.Command("go", "run", "github.com/oplab/oplab", "setup", "--only", "plugin").CombinedOutput()
})
