package setup

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oplab/oplab/kernelkit/cli/internal/launcher"
	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/operators/device/disk"
)

// locate decides which source cells use: the checkout around the working folder,
// else the binary's own. Spare is a second choice for a kernel that may outlive the checkout.
func locate(ctx context.Context, options Options) (in *Installation, spare string, err error) {
	in = &Installation{}
	if in.Home, err = disk.Home(); err != nil {
		return nil, "", err
	}
	in.Source, in.Checkout = findCheckout()
	if !in.Checkout {
		in.Source, err = unpack(ctx, options.Source, options.Progress)
	} else if options.OwnJupyter {
		spare, err = unpack(ctx, options.Source, options.Progress)
	}
	return in, spare, err
}

func findCheckout() (dir string, ok bool) {
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if launcher.IsSource(dir) {
			return dir, true
		}
		dir = filepath.Dir(dir)
	}
	return "", false
}

// unpack copies the embedded source into the home, and returns its folder.
func unpack(ctx context.Context, source fs.FS, progress io.Writer) (string, error) {
	key, err := TreeKey(source)
	if err != nil {
		return "", err
	}
	path, err := disk.Home("source", key)
	if err != nil {
		return "", err
	}
	folder := provision.Folder{Path: path, What: "oplab's source", Needs: []string{"go.mod"}}
	return path, folder.Ensure(ctx, progress, func() error { return os.CopyFS(path, source) })
}

// TreeKey hashes the names and contents of all files in tree.
func TreeKey(tree fs.FS) (string, error) {
	var parts []string
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		parts = append(parts, name, string(data))
		return err
	})
	return provision.Key(parts...), err
}
