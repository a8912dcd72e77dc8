package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/oplab/oplab/kernelkit/cli/internal/launcher"
	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/operators/device/disk"
)

// noInstaller has all that GoMLX uses of go-xla's installer. The kernel turns that installer
// off in any case, and with it go HTTP and TLS, which are a sixth of the time that a link takes.
const noInstaller = `// Package installer downloads nothing in oplab's cells.
package installer

import "errors"

type VerbosityLevel int

const Normal VerbosityLevel = 1

func AutoInstall(string, bool, VerbosityLevel) error {
	return errors.New("a cell installs no XLA plugin: run oplab setup")
}
`

// installLightXLA copies the go-xla that source requires, less its installer. It returns VERSION=FOLDER,
// or nothing if source has a go-xla of its own.
func installLightXLA(ctx context.Context, compiler toolchain, source string, progress io.Writer) (string, error) {
	download := compiler.command(ctx, source, "mod", "download", launcher.XLAModule)
	if err := provision.Run(ctx, download, progress, "downloading go-xla"); err != nil {
		return "", err
	}
	var module struct {
		Version, Dir string
		Replace      any
	}
	listing, err := compiler.command(ctx, source, "list", "-m", "-json", launcher.XLAModule).Output()
	if err = errors.Join(err, json.Unmarshal(listing, &module)); err != nil {
		return "", fmt.Errorf("finding go-xla's source: %w", err)
	}
	if module.Replace != nil {
		return "", nil
	}
	path, err := disk.Home("tools", "go-xla-"+provision.Key(module.Version, noInstaller))
	if err != nil {
		return "", err
	}
	folder := provision.Folder{Path: path, What: "go-xla for cells", Needs: []string{"go.mod"}}
	err = folder.Ensure(ctx, progress, func() error {
		installer := filepath.Join(path, "pkg", "installer")
		if err := errors.Join(os.CopyFS(path, os.DirFS(module.Dir)), os.RemoveAll(installer)); err != nil {
			return err
		}
		return disk.WriteFile(filepath.Join(installer, "installer.go"), []byte(noInstaller))
	})
	if err != nil {
		return "", err
	}
	// Go's build cache goes by the path, so homes that link to one folder share the compiled packages.
	path, err = filepath.EvalSymlinks(path)
	return module.Version + "=" + path, err
}
