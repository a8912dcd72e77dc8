package lab_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/plugintest"
)

// TestMain installs the plugin on a new machine, and keeps the tests out of the user's store.
func TestMain(m *testing.M) {
	if steps := os.Getenv(childSteps); steps != "" {
		trainAsChild(steps)
		return
	}
	dir, err := os.MkdirTemp("", "oplab-store")
	if err == nil {
		err = plugintest.Install()
	}
	if err == nil {
		err = os.Setenv("OPLAB_STORE", dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(dir)
	m.Run()
}
