// Package launcher makes GoNB into oplab's kernel. For every cell GoNB runs
// goimports, "go get" and "go build" from PATH. The launcher puts links to itself
// first on PATH under those names, and so supplies go.mod, imports and link flags.
//
// It runs several times a cell, so it imports next to nothing.
package launcher

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/oplab/oplab/kernelkit/cli/internal/launcher/internal/explain"
	"github.com/oplab/oplab/kernelkit/internal/tunables"
)

// Module is oplab's module path.
const Module = "github.com/oplab/oplab"

// Aliases are the names under which the launcher must be linked, beside itself.
var Aliases = []string{"go", "goimports", importsAlias, explainAlias, recordAlias}

const (
	importsAlias = "oplab-imports"
	explainAlias = "oplab-explain"
	recordAlias  = "oplab-record"
)

// goplsSettings leave out diagnostics, which nobody reads, and searches that make Tab slow and its list long.
const goplsSettings = `{"diagnosticsTrigger": "Save", "staticcheck": false, "deepCompletion": false, "completeUnimported": false}`

// The kernel passes its settings to the aliases in these variables.
const (
	goVariable     = "OPLAB_KERNEL_GO"
	toolsVariable  = "OPLAB_KERNEL_TOOLS"
	sourceVariable = "OPLAB_KERNEL_SOURCE"
	xlaVariable    = "OPLAB_KERNEL_XLA"
)

// Main acts as the program that args[0] names, and returns its exit status.
func Main(args []string) int {
	var err error
	switch filepath.Base(args[0]) {
	case "go":
		err = runGo(args[1:])
	case "goimports":
		err = runGoimports(args[1:])
	case importsAlias:
		err = seedDraft(args[1:])
	case explainAlias:
		err = explain.Filter(os.Stdin, os.Stdout, packageFolder)
	case recordAlias:
		err = runRecorded(args[1:])
	default:
		err = runKernel(args[1:])
	}
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(1, exit.ExitCode())
	}
	fmt.Fprintln(os.Stderr, "oplab kernel:", err)
	return 1
}

// runKernel replaces this process with GoNB, which gets the arguments after "--".
func runKernel(args []string) error {
	flags := flag.NewFlagSet("oplab-kernel", flag.ContinueOnError)
	goPath := flags.String("go", "", "the go command")
	tools := flags.String("tools", "", "the folder of gonb, goimports and gopls")
	home := flags.String("home", "", "oplab's home, unless OPLAB_HOME is set")
	source := flags.String("source", "", "oplab's source")
	spare := flags.String("spare-source", "", "a copy of the source, for when the first is gone")
	xla := flags.String("go-xla", "", "VERSION=FOLDER of the copy of go-xla that cells use")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if !IsSource(*source) {
		if !IsSource(*spare) {
			return fmt.Errorf("oplab's source is no longer in %s: run oplab install again", *source)
		}
		source = spare
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if *goPath, err = findGo(*goPath, filepath.Dir(self)); err != nil {
		return err
	}
	env := tunables.Environment(os.Getenv)
	env[goVariable], env[toolsVariable], env[sourceVariable], env[xlaVariable] = *goPath, *tools, *source, *xla
	env["PATH"] = strings.Join([]string{filepath.Dir(self), *tools, os.Getenv("PATH")}, string(os.PathListSeparator))
	env["CGO_ENABLED"] = "1"
	env["GONB_IMPORTER"], env["GONB_ERROR_FILTER"], env["GONB_GOPLS_SETTINGS"] = importsAlias, explainAlias, goplsSettings
	if os.Getenv("OPLAB_HOME") == "" {
		env["OPLAB_HOME"] = *home
	}
	// gopls listens on a socket under TMPDIR, and a socket's path holds about 100 bytes.
	if len(os.TempDir()) > 70 {
		env["TMPDIR"] = "/tmp"
	}
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	gonb := flags.Args()
	if os.Getenv("OPLAB_KERNEL_LOG") == "" {
		gonb = append(gonb, "-logtostderr=false", "-log_file="+os.DevNull, "-stderrthreshold=FATAL")
	}
	return become(filepath.Join(*tools, "gonb"), gonb)
}

// findGo returns preferred or, if an upgrade of Go has moved that, the first go on PATH that is not our alias.
func findGo(preferred, aliasDir string) (string, error) {
	candidates := []string{preferred}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if dir != aliasDir && filepath.IsAbs(dir) {
			candidates = append(candidates, filepath.Join(dir, "go"))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is gone: install Go from https://go.dev/dl, then run oplab install again", preferred)
}

// IsSource reports whether dir is the root of oplab's module.
func IsSource(dir string) bool {
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if dir == "" || err != nil {
		return false
	}
	return moduleLine.Match(text)
}

// become replaces this process with a program.
func become(path string, args []string) error {
	err := syscall.Exec(path, append([]string{path}, args...), os.Environ())
	return fmt.Errorf("starting %s: %w; run oplab setup", path, err)
}

// inCellModule reports whether the working folder is the kernel's temporary module.
// Elsewhere, as in a "!go build" line, the aliases behave as the real tools.
func inCellModule() bool {
	here, hereErr := os.Stat(".")
	cell, cellErr := os.Stat(os.Getenv("GONB_TMP_DIR"))
	return hereErr == nil && cellErr == nil && os.SameFile(here, cell)
}
