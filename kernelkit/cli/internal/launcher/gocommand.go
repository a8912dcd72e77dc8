package launcher

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/cli/internal/launcher/internal/explain"
)

var moduleLine = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(Module) + `\r?$`)

// runGo stands in for the go command.
func runGo(args []string) error {
	goPath := os.Getenv(goVariable)
	if len(args) == 0 || !inCellModule() {
		return become(goPath, args)
	}
	_, err := os.Stat("go.work")
	workspace := err == nil
	switch {
	case len(args) == 3 && args[0] == "mod" && args[1] == "init":
		return SeedModule(".", args[2], os.Getenv(sourceVariable), os.Getenv(xlaVariable))
	case !workspace && (slices.Equal(args, []string{"get"}) || slices.Equal(args, []string{"get", "-t"})):
		return nil // It would use the network in every cell. The build fetches what is missing.
	case len(args) > 1 && (args[0] == "build" && args[1] == "-o" || args[0] == "test" && args[1] == "-c"):
		return build(goPath, args, workspace)
	}
	return become(goPath, args)
}

// XLAModule is the module that cells get a lighter copy of.
const XLAModule = "github.com/gomlx/go-xla"

// CompileFlag leaves out debugging data, which the linker would read only to drop them.
const CompileFlag = "-gcflags=all=-dwarf=false"

type replacement struct{ module, folder string }

// replacements lists those of a cell's module. Xla is VERSION=FOLDER, or empty.
func replacements(source, xla string) []replacement {
	list := []replacement{{Module, source}}
	if version, folder, ok := strings.Cut(xla, "="); ok {
		list = append(list, replacement{XLAModule + " " + version, folder})
	}
	return list
}

// SeedModule writes a cell's go.mod and go.sum, with all of oplab's requirements, and oplab itself from source.
func SeedModule(dir, name, source, xla string) error {
	mod, err := os.ReadFile(filepath.Join(source, "go.mod"))
	if err != nil {
		return err
	}
	sum, err := os.ReadFile(filepath.Join(source, "go.sum"))
	if err != nil {
		return err
	}
	mod = moduleLine.ReplaceAllLiteral(mod, []byte("module "+name))
	// GoNB watches every file behind a one-line replace, and opens each in gopls.
	// It overlooks a block, and the comment keeps go from folding the block into a line.
	mod = fmt.Appendf(mod, "\nrequire %s v0.0.0\n\nreplace (\n", Module)
	for _, r := range replacements(source, xla) {
		mod = fmt.Appendf(mod, "\t%s => %q\n", r.module, r.folder)
	}
	mod = append(mod, "// set by oplab\n)\n"...)
	if err := os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o644); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "go.mod"), mod, 0o644)
}

// build makes a cell's program, by the shortcut if it can, and then warns of the cell's pitfalls.
func build(goPath string, args []string, workspace bool) (err error) {
	// GoNB writes the file anew after goimports, so this is the first moment that an addition stays.
	if err := registerTypes("main.go"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s, made := newShortcut(args), false
	if s != nil {
		made, err = s.take()
	}
	if !made && err == nil {
		_ = os.Remove(recordedFile)
		if err = buildWithGo(goPath, args, workspace, s != nil); err == nil && s != nil {
			s.learn()
		}
	}
	if code, _ := os.ReadFile("main.go"); err == nil {
		fmt.Fprint(os.Stderr, explain.Pitfalls(code))
	}
	return err
}

// toolEnvironment spares the compiler and the linker their garbage collections, unless the user has set otherwise.
func toolEnvironment() []string {
	return append([]string{"GOGC=off", "GOMEMLIMIT=500MiB"}, os.Environ()...)
}

// buildWithGo runs "go build" or "go test -c" with the quickest link. Linking is most of a cell's delay.
func buildWithGo(goPath string, args []string, workspace, record bool) error {
	run := func(ldflags string) ([]byte, error) {
		// Ours come first, so that flags from %goflags override them.
		flags := []string{args[0], "-buildvcs=false", CompileFlag, "-ldflags=" + ldflags}
		if !workspace {
			flags = append(flags, "-mod=mod")
		}
		if record {
			flags = append(flags, "-toolexec="+recordAlias)
		}
		cmd := exec.Command(goPath, append(flags, args[1:]...)...)
		cmd.Env = toolEnvironment()
		return cmd.CombinedOutput()
	}
	// Go's own linker handles go-xla's C code on this platform, but not all that a user may import.
	internal := runtime.GOOS == "linux" && runtime.GOARCH == "amd64"
	var output []byte
	var err error
	if internal {
		output, err = run("-s -w -linkmode=internal")
	}
	if !internal || err != nil && linkFailed(output) {
		output, err = run("-s -w")
	}
	_, _ = os.Stderr.Write(output)
	return err
}

// linkFailed reports whether a failed build blames a package but no line of Go.
func linkFailed(output []byte) bool {
	return bytes.Contains(output, []byte("# ")) && !bytes.Contains(output, []byte(".go:"))
}
