// Package plugintest readies a new machine for the tests that train.
package plugintest

import (
	"os"
	"os/exec"

	"github.com/oplab/oplab/operators/device"
)

// Install installs the XLA plugin, unless one opens already.
func Install() error {
	if _, err := device.Open(); err == nil {
		return nil
	}
	setup := exec.Command("go", "run", "github.com/oplab/oplab", "setup", "--only", "plugin")
	setup.Stderr = os.Stderr
	return setup.Run()
}
