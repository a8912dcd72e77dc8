// Package jupyter drives oplab's private Jupyter: JupyterLab, and notebooks without a browser.
package jupyter

import (
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/oplab/oplab/kernelkit/cli/internal/setup"
	"github.com/oplab/oplab/kernelkit/internal/python"
)

// command prepares Python with Jupyter's folders inside oplab's home, so that
// the user's own Jupyter settings neither apply nor change.
func command(ctx context.Context, in *setup.Installation, log io.Writer, args ...string) *exec.Cmd {
	cmd := python.Command(ctx, in.Python, args...)
	private := filepath.Join(in.Home, "jupyter")
	cmd.Env = append(cmd.Env,
		"JUPYTER_PATH="+in.JupyterPath,
		"JUPYTER_CONFIG_PATH="+in.JupyterPath,
		"JUPYTER_CONFIG_DIR="+filepath.Join(private, "config"),
		"JUPYTER_DATA_DIR="+filepath.Join(private, "data"),
		"IPYTHONDIR="+filepath.Join(private, "ipython"),
	)
	cmd.Stdout, cmd.Stderr = log, log
	// Jupyter needs a moment to stop its kernels, and a cell to save its run.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 20 * time.Second
	return cmd
}
