package launcher

import (
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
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

// Packages maps each name that a cell may use without an import line to its
// import path: oplab's public packages in source, and a few of others.
func Packages(source fs.FS) map[string]string {
	packages := map[string]string{}
	for _, importPath := range outside {
		packages[assumedName(importPath)] = importPath
	}
	for _, root := range []string{"solvers", "plotting", "operators", "kernelkit"} {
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

// runGoimports stands in for goimports. The real one then drops the imports
// that were added in vain, such as one for a variable that is named like a package.
func runGoimports(args []string) error {
	if len(args) == 2 && args[0] == "-w" && inCellModule() {
		if err := seedFile(args[1]); err != nil {
			return err
		}
		// Its search for an unknown name must not reach for the network.
		if err := os.Setenv("GOPROXY", "off"); err != nil {
			return err
		}
	}
	return become(filepath.Join(os.Getenv(toolsVariable), "goimports"), args)
}

func seedFile(file string) error {
	code, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return os.WriteFile(file, seedImports(code, Packages(os.DirFS(os.Getenv(sourceVariable)))), 0o644)
}

// seedImports imports each of packages that code names before a dot and does not import.
// The imports go on the package clause's line, so that no other line moves.
// Code need not parse: completion asks about half-written cells.
func seedImports(code []byte, packages map[string]string) []byte {
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, "", code, parser.ImportsOnly)
	if file == nil || file.Name.Name != "main" {
		return code
	}
	taken := map[string]bool{}
	for _, spec := range file.Imports {
		if spec.Name != nil {
			taken[spec.Name.Name] = true
		} else if importPath, err := strconv.Unquote(spec.Path.Value); err == nil {
			taken[assumedName(importPath)] = true
		}
	}
	var added []byte
	for _, name := range qualifiers(code) {
		if importPath, ok := packages[name]; ok && !taken[name] {
			added = fmt.Appendf(added, "; import %q", importPath)
			taken[name] = true
		}
	}
	end := files.Position(file.Name.End()).Offset
	return slices.Concat(code[:end], added, code[end:])
}

// qualifiers lists the names that begin a selector, as x in x.y.z.
func qualifiers(code []byte) (names []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	var previous token.Token
	var candidate string
	for {
		_, tok, text := s.Scan()
		if tok == token.EOF {
			return names
		}
		if tok == token.PERIOD && candidate != "" {
			names = append(names, candidate)
		}
		candidate = ""
		if tok == token.IDENT && previous != token.PERIOD {
			candidate = text
		}
		previous = tok
	}
}
