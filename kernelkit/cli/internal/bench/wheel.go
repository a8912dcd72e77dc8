package bench

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/kernelkit/internal/python"
	"github.com/oplab/oplab/operators/device/disk"
)

// The data sets ship in this release's wheel, and not in the peer's. None of its code is installed or run.
const (
	wheelPin  = "neuraloperator==0.3.0 --hash=sha256:483b358f2d9823c2ccb5dd0c1af8d21f879fd103806ad42959ebb975260e6ec4\n"
	wheelName = "neuraloperator-0.3.0-py3-none-any.whl"
)

// shipped is a data set in that wheel. Each has its own folder in oplab's home.
type shipped struct {
	name, size string
	files      []string
}

func (s shipped) folder() (provision.Folder, error) {
	path, err := disk.Home("bench", strings.ToLower(s.name)+"-"+provision.Key(wheelPin))
	return provision.Folder{Path: path, What: fmt.Sprintf("neuraloperator's %s files (%s)", s.name, s.size), Needs: s.files}, err
}

// fetch puts the files in oplab's home, and installs their reader, so that neither is timed.
func (s shipped) fetch(ctx context.Context, progress io.Writer) error {
	folder, err := s.folder()
	if err != nil {
		return err
	}
	err = folder.Ensure(ctx, progress, func() error {
		interpreter, err := python.Env{Name: "pip"}.Ensure(ctx, progress)
		if err != nil {
			return err
		}
		pins := filepath.Join(folder.Path, "requirements.txt")
		if err := os.WriteFile(pins, []byte(wheelPin), 0o644); err != nil {
			return err
		}
		pip := python.Command(ctx, interpreter, "-m", "pip", "download", "--no-input", "--disable-pip-version-check",
			"--require-hashes", "--no-deps", "--only-binary=:all:", "--dest", folder.Path, "-r", pins)
		if err := folder.Run(ctx, pip, progress, "downloading the "+s.name+" files"); err != nil {
			return err
		}
		wheel, err := zip.OpenReader(filepath.Join(folder.Path, wheelName))
		if err != nil {
			return err
		}
		defer func() { _ = wheel.Close() }()
		data, err := fs.Sub(wheel, "neuralop/datasets/data")
		if err != nil {
			return err
		}
		return s.copy(folder.Path, data)
	})
	if err == nil {
		_, err = arrays.Inspect(ctx, filepath.Join(folder.Path, s.files[0]), progress)
	}
	return err
}

// copyTo gives a row's folder the files that fetch has kept.
func (s shipped) copyTo(folder string) error {
	kept, err := s.folder()
	if err != nil {
		return err
	}
	return s.copy(folder, os.DirFS(kept.Path))
}

func (s shipped) copy(to string, from fs.FS) error {
	for _, name := range s.files {
		data, err := fs.ReadFile(from, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
