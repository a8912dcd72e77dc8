package setup

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/oplab/oplab/kernelkit/internal/python"
)

// Finding is the state of one part of the installation.
type Finding struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Detail describes the part, or its fault and the remedy.
	Detail string `json:"detail"`
}

// NewFinding describes a part by err if there is one, and by detail otherwise.
func NewFinding(name, detail string, err error) Finding {
	if err != nil {
		return Finding{Name: name, Detail: err.Error()}
	}
	return Finding{Name: name, OK: true, Detail: detail}
}

// Check looks at the prerequisites and tools, and installs nothing.
func Check(ctx context.Context) []Finding {
	dir, inCheckout := findCheckout()
	source := "the copy in this binary"
	if inCheckout {
		source = "the checkout " + dir
	}
	compiler, compilerErr := findToolchain(ctx, dir)
	interpreter, pythonErr := python.Find(ctx)
	return []Finding{
		NewFinding("platform", runtime.GOOS+"/"+runtime.GOARCH, checkPlatform(runtime.GOOS, runtime.GOARCH)),
		NewFinding("compilers", fmt.Sprintf("%s in %s, and %s", compiler.Version, compiler.Root, compiler.CC), compilerErr),
		NewFinding("python", interpreter, pythonErr),
		checkJupyter(ctx),
		checkTools(compiler),
		NewFinding("source", source, nil),
	}
}

func checkJupyter(ctx context.Context) Finding {
	interpreter, ok := jupyterEnv.Installed()
	if !ok {
		// No fault: oplab install and oplab train do without it.
		return NewFinding("jupyter", "not set up yet: oplab lab will do that", nil)
	}
	version, err := python.Command(ctx, interpreter, "-c", "import jupyterlab; print(end=jupyterlab.__version__)").Output()
	if err != nil {
		err = fmt.Errorf("JupyterLab does not load: delete %s and run oplab setup", filepath.Dir(filepath.Dir(interpreter)))
	}
	return NewFinding("jupyter", fmt.Sprintf("JupyterLab %s on %s", version, interpreter), err)
}

func checkTools(compiler toolchain) Finding {
	folder, err := toolsFolder(compiler)
	if err == nil && !folder.Ready() {
		err = errors.New("GoNB, goimports and gopls are not built for this version of oplab and Go: run oplab setup")
	}
	return NewFinding("tools", "GoNB, goimports and gopls in "+folder.Path, err)
}
