// Package jupyter drives oplab's private Jupyter: JupyterLab, and notebooks without a browser.
package jupyter

import (
	"context"
	"io"
	"os"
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

// putOnPath lets cmd's terminals and cells run this program as oplab, also when "go run" has built it.
// It returns the function to call when cmd has ended. A failure only leaves PATH as it was.
func putOnPath(cmd *exec.Cmd) (remove func()) {
	self, selfErr := os.Executable()
	dir, dirErr := os.MkdirTemp("", "oplab-path")
	if selfErr == nil && dirErr == nil && os.Symlink(self, filepath.Join(dir, "oplab")) == nil {
		cmd.Env = append(cmd.Env, "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	return func() { _ = os.RemoveAll(dir) }
}
