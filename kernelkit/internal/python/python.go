// Package python keeps private Python environments under oplab's home.
package python

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/provision"
	"github.com/oplab/oplab/operators/device/disk"
)

// Env is a virtual environment that is made on first use.
type Env struct {
	// Name is one word for its purpose, such as "jupyter".
	Name string
	// Requirements is the text of a pip requirements file, with versions pinned.
	Requirements string
}

// Ensure returns the path of the environment's interpreter. The first call for
// these requirements installs them, and reports on progress, which may be nil.
// Later calls are instant and need no network.
func (e Env) Ensure(ctx context.Context, progress io.Writer) (interpreter string, err error) {
	if progress == nil {
		progress = io.Discard
	}
	folder, err := e.folder()
	if err != nil {
		return "", err
	}
	interpreter = filepath.Join(folder.Path, "bin", "python")
	if folder.Ready() {
		return interpreter, nil
	}
	base, err := Find(ctx)
	if err != nil {
		return "", err
	}
	err = folder.Ensure(ctx, progress, func() error {
		create := Command(ctx, base, "-m", "venv", folder.Path)
		if err := folder.Run(ctx, create, progress, "making the environment"); err != nil {
			return err
		}
		file := filepath.Join(folder.Path, "requirements.txt")
		if err := os.WriteFile(file, []byte(e.Requirements), 0o644); err != nil {
			return err
		}
		return folder.Run(ctx, PipInstall(ctx, interpreter, "-r", file), progress, "installing Python packages")
	})
	if err != nil {
		return "", err
	}
	return interpreter, nil
}

// Installed returns the interpreter's path and whether Ensure has nothing to do.
func (e Env) Installed() (interpreter string, ok bool) {
	folder, err := e.folder()
	return filepath.Join(folder.Path, "bin", "python"), err == nil && folder.Ready()
}

func (e Env) folder() (provision.Folder, error) {
	path, err := disk.Home("python", e.Name+"-"+provision.Key(e.Requirements))
	// The interpreter is a link, which dangles once the system's Python is replaced.
	return provision.Folder{Path: path, What: "Python for " + e.Name, Needs: []string{"bin/python"}}, err
}

// Command prepares a run of an interpreter that the user's own Python packages cannot shadow.
func Command(ctx context.Context, interpreter string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, interpreter, append([]string{"-I"}, args...)...)
	cmd.Env = os.Environ()
	return cmd
}

// PipInstall prepares "pip install args". The user's mirrors and certificates apply.
// Byte code is left to the first import, as most modules are never imported.
func PipInstall(ctx context.Context, interpreter string, args ...string) *exec.Cmd {
	pip := []string{"-m", "pip", "install", "--no-user", "--no-input", "--no-compile", "--disable-pip-version-check"}
	return Command(ctx, interpreter, append(pip, args...)...)
}

// probe prints an interpreter's minor version, and whether it can make an environment with pip.
const probe = `import importlib.util as u, sys
print(sys.version_info[1], bool(u.find_spec("venv") and u.find_spec("ensurepip")))`

const oldestMinor = 10

// Find returns the interpreter that environments are made from: OPLAB_PYTHON,
// else the first Python on PATH that is recent enough. Its error is one line with the remedy.
func Find(ctx context.Context) (string, error) {
	names := []string{"python3", "python3.13", "python3.12", "python3.11", "python3.10"}
	if chosen := os.Getenv("OPLAB_PYTHON"); chosen != "" {
		names = []string{chosen}
	}
	var faults []error
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if err = check(ctx, path); err == nil {
			return path, nil
		}
		faults = append(faults, err)
	}
	faults = append(faults, fmt.Errorf("%s is missing: %s", names[0], remedy))
	return "", faults[0]
}

const remedy = "install Python 3.10 or later (sudo apt install python3 python3-venv, or brew install python), or name one in OPLAB_PYTHON"

func check(ctx context.Context, path string) error {
	out, err := Command(ctx, path, "-c", probe).Output()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var minor int
	var hasVenv string
	if _, scanErr := fmt.Sscan(string(out), &minor, &hasVenv); errors.Join(err, scanErr) != nil {
		return fmt.Errorf("%s does not run as Python 3: %s", path, remedy)
	}
	if minor < oldestMinor {
		return fmt.Errorf("%s is Python 3.%d: %s", path, minor, remedy)
	}
	if !strings.EqualFold(hasVenv, "true") {
		return fmt.Errorf("%s lacks the venv module: sudo apt install python3.%d-venv", path, minor)
	}
	return nil
}
