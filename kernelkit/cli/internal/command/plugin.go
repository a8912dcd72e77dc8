package command

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
	"github.com/oplab/oplab/operators/device/disk"
)

// needPlugin sets up the XLA plugin, if it is needed and none has been set up or named.
func (a *app) needPlugin(cmd *cobra.Command, needed bool) error {
	path, err := disk.Home("xla", "plugin.path")
	if !needed || err != nil || os.Getenv("OPLAB_PLUGIN") != "" {
		return nil // opening the device reports any fault
	}
	if _, err = os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	_, err = setup.Plugin(cmd.Context(), setup.Options{Source: a.source, Progress: cmd.ErrOrStderr()})
	return err
}
