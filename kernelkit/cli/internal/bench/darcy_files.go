package bench

import (
	"archive/zip"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/kernelkit/internal/python"
	"github.com/oplab/oplab/operators/device/disk"
)

// The Darcy files ship in this release's wheel, and not in the peer's. None of its code is installed or run.
const (
	darcyPin   = "neuraloperator==0.3.0 --hash=sha256:483b358f2d9823c2ccb5dd0c1af8d21f879fd103806ad42959ebb975260e6ec4\n"
	darcyWheel = "neuraloperator-0.3.0-py3-none-any.whl"
)

// Each file holds the permeability x and the pressure y, as [samples, n, n].
const (
	darcyTrain = "darcy_train_16.pt"
	darcyTest  = "darcy_test_16.pt"
	darcyFiner = "darcy_test_32.pt"
)

var darcyFiles = []string{darcyTrain, darcyTest, darcyFiner}

func darcyFolder() (provision.Folder, error) {
	path, err := disk.Home("bench", "darcy-"+provision.Key(darcyPin))
	return provision.Folder{Path: path, What: "neuraloperator's Darcy files (4 MB)", Needs: darcyFiles}, err
}

// fetchDarcy puts the files in oplab's home, and installs their reader, so that neither is timed.
func fetchDarcy(ctx context.Context, progress io.Writer) error {
	folder, err := darcyFolder()
	if err != nil {
		return err
	}
	err = folder.Ensure(ctx, progress, func() error {
		interpreter, err := python.Env{Name: "pip"}.Ensure(ctx, progress)
		if err != nil {
			return err
		}
		pins := filepath.Join(folder.Path, "requirements.txt")
		if err := os.WriteFile(pins, []byte(darcyPin), 0o644); err != nil {
			return err
		}
		pip := python.Command(ctx, interpreter, "-m", "pip", "download", "--no-input", "--disable-pip-version-check",
			"--require-hashes", "--no-deps", "--only-binary=:all:", "--dest", folder.Path, "-r", pins)
		if err := folder.Run(ctx, pip, progress, "downloading the Darcy files"); err != nil {
			return err
		}
		wheel, err := zip.OpenReader(filepath.Join(folder.Path, darcyWheel))
		if err != nil {
			return err
		}
		defer func() { _ = wheel.Close() }()
		shipped, err := fs.Sub(wheel, "neuralop/datasets/data")
		if err != nil {
			return err
		}
		return copyDarcy(folder.Path, shipped)
	})
	if err == nil {
		_, err = arrays.Inspect(ctx, filepath.Join(folder.Path, darcyTest), progress)
	}
	return err
}

func copyDarcy(to string, from fs.FS) error {
	for _, name := range darcyFiles {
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
