package launcher

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// outside lists the packages of others that a cell may name without an import line.
// goimports would find most of the standard ones too, but only after a slow search.
var outside = []string{
	"github.com/gomlx/gomlx/pkg/core/graph",
	"gonum.org/v1/gonum/floats", "gonum.org/v1/gonum/mat", "gonum.org/v1/gonum/stat",
	"bytes", "cmp", "context", "errors", "flag", "fmt", "io", "log", "maps", "math", "math/cmplx", "math/rand/v2",
	"os", "path/filepath", "slices", "sort", "strconv", "strings", "sync", "testing", "time",
}

// roots are the folders of oplab's source that hold packages for cells.
var roots = []string{"solvers", "plotting", "operators", "kernelkit"}

// Packages maps each name that a cell may use without an import line to its
// import path: oplab's public packages in source, and a few of others.
func Packages(source fs.FS) map[string]string {
	packages := map[string]string{}
	for _, importPath := range outside {
		packages[assumedName(importPath)] = importPath
	}
	for _, root := range roots {
		_ = fs.WalkDir(source, root, func(file string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil // What cannot be read cannot be imported.
			}
			name := entry.Name()
			if entry.IsDir() && (name == "internal" || name == "testdata" || name[0] == '.' || name[0] == '_' || file == "kernelkit/cli" || file == "operators/device/disk") {
				return fs.SkipDir
			}
			if dir := path.Dir(file); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				packages[path.Base(dir)] = Module + "/" + dir
			}
			return nil
		})
	}
	return packages
}

// assumedName is the package name that an import path suggests.
func assumedName(importPath string) string {
	name := path.Base(importPath)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && name[0] == 'v' {
		name = path.Base(path.Dir(importPath))
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "go-"), ".")
	return name
}

// runGoimports stands in for goimports, and runs the real one only if a name or an import is left over.
func runGoimports(args []string) error {
	goimports := filepath.Join(os.Getenv(toolsVariable), "goimports")
	if len(args) != 2 || args[0] != "-w" || !inCellModule() {
		return become(goimports, args)
	}
	packages := Packages(os.DirFS(os.Getenv(sourceVariable)))
	settled, err := seedProgram(args[1], packages, false)
	if err == nil && !settled {
		err = settle(goimports, args[1], packages)
	}
	return err
}

// settle has goimports find the imports that are left.
func settle(goimports, name string, packages map[string]string) error {
	cmd := exec.Command(goimports, "-w", name)
	cmd.Env = append(os.Environ(), "GOPROXY=off") // Its search for an unknown name must not reach for the network.
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	// It drops the import of math for math.pow, and the compiler would then blame the package.
	_, err := seedProgram(name, packages, true)
	return err
}

// seedProgram imports the packages that a file uses. It is settled if no name is unknown, and no import unused.
func seedProgram(name string, packages map[string]string, anyStandard bool) (settled bool, err error) {
	f, err := readSource(name)
	if err != nil || f.fault != nil {
		return false, err
	}
	used, imported := f.unresolvedQualifiers(), f.imports()
	if anyStandard {
		addStandard(packages, used)
	}
	settled = true
	wanted := map[string]string{}
	for _, name := range used {
		if importPath, ok := packages[name]; ok {
			wanted[name] = importPath
		} else if imported[name] == "" {
			settled = false
		}
	}
	for name := range imported {
		settled = settled && (name == "_" || slices.Contains(used, name))
	}
	return settled, os.WriteFile(name, f.withImports(wanted), 0o644)
}

// seedDraft gives the files of a half-typed cell each other's imports, and all those that need no
// line. With a list that seldom changes, gopls seldom has to load packages.
func seedDraft(names []string) error {
	packages := Packages(os.DirFS(os.Getenv(sourceVariable)))
	var files []sourceFile
	for _, name := range slices.Backward(names) { // The cell is first, and has the last word.
		f, err := readSource(name)
		if err != nil {
			return err
		}
		addStandard(packages, qualifiers(f.code))
		maps.Copy(packages, f.imports())
		files = append(files, f)
	}
	for _, f := range files {
		maps.DeleteFunc(packages, func(name, _ string) bool { return f.declares(name) })
	}
	for _, f := range files {
		if err := os.WriteFile(f.name, f.withImports(packages), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// addStandard adds those of names that packages lacks and the standard library has.
func addStandard(packages map[string]string, names []string) {
	library := os.DirFS(filepath.Join(os.Getenv(goVariable), "..", "..", "src"))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		for _, parent := range []string{".", "encoding", "math", "os", "image", "container", "text", "unicode", "sync", "runtime"} {
			if files, _ := fs.Glob(library, path.Join(parent, name, "*.go")); packages[name] == "" && len(files) > 0 {
				packages[name] = path.Join(parent, name)
			}
		}
	}
}

// packageFolder returns the folder of a package that the cell imports, or "".
func packageFolder(importPath string) string {
	cmd := exec.Command(os.Getenv(goVariable), "list", "-find", "-f", "{{.Dir}}", "--", importPath)
	cmd.Env = append(os.Environ(), "GOPROXY=off")
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}
