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
	base, minor, err := find(ctx)
	if err != nil {
		return "", err
	}
	if minor > newestMinor {
		fmt.Fprintf(progress, "Warning: OPLAB_PYTHON is Python 3.%d, and the pinned packages have wheels up to 3.%d: pip may fail to build them.\n", minor, newestMinor)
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

// The pinned h5py, NumPy and SciPy have wheels for these minor versions of Python 3.
const oldestMinor, newestMinor = 10, 14

// Find returns the interpreter that environments are made from: OPLAB_PYTHON, else
// python3, else the newest python3.N on PATH that the pinned packages support. Only
// OPLAB_PYTHON may be newer than that. Its error is one line with the remedy.
func Find(ctx context.Context) (string, error) {
	path, _, err := find(ctx)
	return path, err
}

func find(ctx context.Context) (path string, minor int, err error) {
	names := []string{"python3"}
	for minor := newestMinor; minor >= oldestMinor; minor-- {
		names = append(names, fmt.Sprintf("python3.%d", minor))
	}
	chosen := os.Getenv("OPLAB_PYTHON")
	if chosen != "" {
		names = []string{chosen}
	}
	var faults []error
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if minor, err = check(ctx, path, chosen != ""); err == nil {
			return path, minor, nil
		}
		faults = append(faults, err)
	}
	faults = append(faults, fmt.Errorf("%s is missing: %s", names[0], remedy))
	return "", 0, faults[0]
}

var remedy = fmt.Sprintf("install Python 3.%d to 3.%d (sudo apt install python3 python3-venv, or brew install python@3.%[2]d), or name one in OPLAB_PYTHON",
	oldestMinor, newestMinor)

func check(ctx context.Context, path string, mayBeNewer bool) (minor int, err error) {
	out, err := Command(ctx, path, "-c", probe).Output()
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	var hasVenv string
	switch _, scanErr := fmt.Sscan(string(out), &minor, &hasVenv); {
	case errors.Join(err, scanErr) != nil:
		return 0, fmt.Errorf("%s does not run as Python 3: %s", path, remedy)
	case minor < oldestMinor:
		return 0, fmt.Errorf("%s is Python 3.%d: %s", path, minor, remedy)
	case minor > newestMinor && !mayBeNewer:
		return 0, fmt.Errorf("%s is Python 3.%d, and the pinned packages have wheels for 3.%d to 3.%d: "+
			"install one of those beside it (uv python install 3.%[4]d, or brew install python@3.%[4]d), or name one in OPLAB_PYTHON", path, minor, oldestMinor, newestMinor)
	case !strings.EqualFold(hasVenv, "true"):
		return 0, fmt.Errorf("%s lacks the venv module: sudo apt install python3.%d-venv", path, minor)
	}
	return minor, nil
}
