package launcher

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	gobuild "go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// shortcut builds a plain cell without the go command, for as long as nothing that go would look at has changed.
type shortcut struct {
	output  string
	files   []string
	imports []string
	id      string // of the cell's files and their surroundings
	memory
}

// memory lasts from one cell to the next, in memoryFile.
type memory struct {
	Surroundings string
	Recipes      []recipe
	Built        string // the id and the stamp of the last program
}

const memoryFile = ".oplab-recipes.json"

// Only go knows what these ask for: directives, and files of other languages.
var (
	directive = regexp.MustCompile(`(?m)^\s*//(go:(embed|debug|build|linkname)| \+build)`)
	otherCode = regexp.MustCompile(`\.(s|S|c|cc|cpp|syso|pgo)$|^vendor$|^go\.work$`)
)

// newShortcut returns nil if the build is for the go command alone.
func newShortcut(args []string) *shortcut {
	entries, err := os.ReadDir(".")
	if err != nil || len(args) != 3 || args[0] != "build" {
		return nil
	}
	around, ok := surroundings()
	if !ok {
		return nil
	}
	s, hash := &shortcut{output: args[2]}, sha256.New()
	for _, entry := range entries {
		name := entry.Name()
		if otherCode.MatchString(name) {
			return nil
		}
		if filepath.Ext(name) != ".go" {
			continue
		}
		f, err := readSource(name)
		if err != nil || f.fault != nil || directive.Match(f.code) || f.imports()["C"] != "" || !everyPlatform(name) {
			return nil
		}
		for _, spec := range f.tree.Imports {
			s.imports = append(s.imports, strings.Trim(spec.Path.Value, "\"`"))
		}
		s.files = append(s.files, "./"+name)
		fmt.Fprintf(hash, "%q %q\n", name, f.code)
	}
	if readJSON(memoryFile, &s.memory) != nil || s.Surroundings != around {
		s.memory = memory{Surroundings: around}
	}
	fmt.Fprint(hash, around)
	s.id = fmt.Sprintf("%x", hash.Sum(nil))
	return s
}

// everyPlatform reports whether go compiles a file of this name in any build.
func everyPlatform(name string) bool {
	anywhere := gobuild.Context{GOOS: "none", GOARCH: "none"}
	matches, _ := anywhere.MatchFile(".", name)
	return matches && !strings.HasSuffix(name, "_test.go")
}

// surroundings hashes all else that decides a build. It fails if the module has a
// replacement of the user's own, since files anywhere may then have changed.
func surroundings() (string, bool) {
	source := os.Getenv(sourceVariable)
	mod, err := os.ReadFile("go.mod")
	ours := replacements(source, os.Getenv(xlaVariable))
	if err != nil || bytes.Count(mod, []byte("=>")) != len(ours) || os.Getenv("GOWORK") != "" && os.Getenv("GOWORK") != "off" ||
		slices.ContainsFunc(ours, func(r replacement) bool { return !bytes.Contains(mod, []byte(r.folder)) }) {
		return "", false
	}
	hash := sha256.New()
	config, _ := os.UserConfigDir()
	fmt.Fprintf(hash, "%q %s %s\n", mod, stamp(os.Getenv(goVariable)), stamp(filepath.Join(config, "go", "env")))
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		if strings.HasPrefix(variable, "GO") && !strings.HasPrefix(variable, "GONB_") || strings.HasPrefix(variable, "CGO_") || strings.HasPrefix(variable, "CC=") {
			fmt.Fprintf(hash, "%q\n", variable)
		}
	}
	for _, root := range roots {
		_ = filepath.WalkDir(filepath.Join(source, root), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				fmt.Fprintf(hash, "%q %s\n", file, stamp(file))
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), true
}

func stamp(file string) string {
	info, err := os.Stat(file)
	if err != nil {
		return "absent"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// take reports whether the program is now made.
func (s *shortcut) take() (bool, error) {
	if s.Built == s.id+stamp(s.output) {
		return true, nil
	}
	// The smallest first, as a program lists the modules of its recipe as its own.
	i := slices.IndexFunc(s.Recipes, s.fits)
	if i < 0 {
		return false, nil
	}
	err := s.Recipes[i].follow(s.files, s.id, s.output)
	if err == nil {
		s.remember()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		return false, err // Stop was pressed.
	}
	return err == nil, nil
}

func (s *shortcut) fits(r recipe) bool {
	return !slices.ContainsFunc(s.imports, func(importPath string) bool { return !r.has(importPath) || isInternal(importPath) })
}

// isInternal reports whether go must decide if a cell may import the package.
func isInternal(importPath string) bool {
	return slices.Contains(strings.Split(importPath, "/"), "internal") || strings.HasPrefix(importPath, "vendor/")
}

// learn keeps the recipe of the build that go has just made.
func (s *shortcut) learn() {
	if r, ok := takeRecorded(); ok && watched(r) {
		// An older one that fits has failed, as when Go has trimmed its cache.
		s.Recipes = append(slices.DeleteFunc(s.Recipes, s.fits), r)
		slices.SortFunc(s.Recipes, func(a, b recipe) int { return len(a.Packages) - len(b.Packages) })
	} else if ok || !slices.ContainsFunc(s.Recipes, s.fits) {
		return
	}
	s.remember()
}

func (s *shortcut) remember() {
	s.Built = s.id + stamp(s.output)
	_ = writeJSON(memoryFile, s.memory) // Without it the next cell is only slower.
}

// watched reports whether surroundings would notice a change to any of the recipe's packages.
func watched(r recipe) bool {
	for line := range strings.Lines(r.Packages) {
		importPath, _, _ := strings.Cut(strings.TrimPrefix(line, "packagefile "), "=")
		inside, ours := strings.CutPrefix(importPath, Module+"/")
		root, _, _ := strings.Cut(inside, "/")
		if ours && !slices.Contains(roots, root) || strings.HasPrefix(importPath, "gonb_") && strings.Contains(importPath, "/") {
			return false
		}
	}
	return true
}
