// Package setup installs what oplab needs under its home: JupyterLab, the XLA
// plugin, and the kernel with its tools. Each part is a provision.Folder named
// by its pins, so set-up can be killed, repeated or run from several checkouts at once.
package setup

import (
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/oplab/oplab/kernelkit/internal/python"
)

// Options says what to set up.
type Options struct {
	// Source is the module's source, as embedded in the binary.
	Source fs.FS
	// Plugin is "auto", "cpu", "cuda" or a file. Empty keeps the last choice.
	Plugin string
	// OwnJupyter leaves out JupyterLab, and readies the kernel to outlive the checkout.
	OwnJupyter bool
	// Progress gets a line for each slow step. It must be safe for concurrent writes.
	Progress io.Writer
}

// Installation says where the parts are.
type Installation struct {
	Home   string `json:"home"`
	Plugin string `json:"plugin"`
	// Python is the interpreter that has JupyterLab.
	Python string `json:"python,omitempty"`
	// MathJax is the script that shows formulas in exported pages.
	MathJax string `json:"-"`
	// Tools holds gonb, goimports and gopls.
	Tools string `json:"tools"`
	// Source is what cells compile against, and Checkout whether that is the user's checkout.
	Source   string `json:"source"`
	Checkout bool   `json:"checkout"`
	// Kernel is the command that starts the kernel.
	Kernel []string `json:"kernel"`
	// JupyterPath is a folder for JUPYTER_PATH that holds this kernel.
	JupyterPath string `json:"jupyter_path"`
}

// All sets up whatever is missing. It checks every prerequisite before it downloads anything.
func All(ctx context.Context, options Options) (*Installation, error) {
	if err := checkPlatform(runtime.GOOS, runtime.GOARCH); err != nil {
		return nil, err
	}
	plugin, err := choosePlugin(options.Plugin, thisMachine())
	if err != nil {
		return nil, err
	}
	in, spare, err := locate(ctx, options)
	if err != nil {
		return nil, err
	}
	compiler, err := findToolchain(ctx, in.Source)
	if err != nil {
		return nil, err
	}
	if _, ready := jupyterEnv.Installed(); !ready && !options.OwnJupyter {
		if _, err := python.Find(ctx); err != nil {
			return nil, err
		}
	}

	// Python's parts wait for the network while Go's use the processor.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if in.Plugin, err = plugin.install(ctx, options.Progress); err != nil || options.OwnJupyter {
			return err
		}
		if in.Python, err = jupyterEnv.Ensure(ctx, options.Progress); err != nil {
			return err
		}
		folder := mathJax.folder(filepath.Join(in.Home, "python"))
		in.MathJax = filepath.Join(folder.Path, mathJax.file)
		return mathJax.install(ctx, folder, options.Progress)
	})
	group.Go(func() (err error) {
		if in.Tools, err = installTools(ctx, compiler, options.Progress); err != nil {
			return err
		}
		xla, err := installLightXLA(ctx, compiler, in.Source, options.Progress)
		if err != nil {
			return err
		}
		if err := warmBuildCache(ctx, compiler, in.Source, xla, options.Progress); err != nil {
			return err
		}
		return in.installKernel(ctx, compiler, spare, xla, options.Progress)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return in, nil
}

// Plugin sets up only the XLA plugin, and returns its path.
func Plugin(ctx context.Context, options Options) (string, error) {
	if err := checkPlatform(runtime.GOOS, runtime.GOARCH); err != nil {
		return "", err
	}
	plugin, err := choosePlugin(options.Plugin, thisMachine())
	if err != nil {
		return "", err
	}
	return plugin.install(ctx, options.Progress)
}
