package launcher

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// recipe is how the go command compiled and linked a cell. Following it for a later cell
// spares go's look at some 350 packages, which takes a third as long as the link.
type recipe struct {
	Compile, Link []string
	// Packages is the linker's -importcfg file, which names the compiled form of every package.
	Packages string
}

// recordedFile is where the alias that go runs its tools through writes the recipe.
const recordedFile = ".oplab-recorded.json"

// runRecorded runs one of go's tools, and notes its arguments if it is at work on the cell itself.
func runRecorded(args []string) error {
	var r recipe
	file := filepath.Join(os.Getenv("GONB_TMP_DIR"), recordedFile)
	switch tool := filepath.Base(args[0]); {
	case tool == "compile" && valueOf(args, "-p") == "main":
		r.Compile = args
	case tool == "link" && valueOf(args, "-importcfg") != "" && readJSON(file, &r) == nil:
		packages, _ := os.ReadFile(valueOf(args, "-importcfg"))
		r.Link, r.Packages = args, string(packages)
	}
	if r.Compile != nil {
		_ = writeJSON(file, r) // Without it the next cell is only slower.
	}
	return become(args[0], args[1:])
}

// takeRecorded returns the recipe of the last build, if that both compiled and linked.
func takeRecorded() (r recipe, ok bool) {
	err := errors.Join(readJSON(recordedFile, &r), os.Remove(recordedFile))
	return r, err == nil && r.Packages != ""
}

func (r recipe) has(importPath string) bool {
	return importPath == "unsafe" || strings.Contains(r.Packages, "packagefile "+importPath+"=")
}

// follow builds the Go files into a program with the build id given. It is silent: after a failure go has the word.
func (r recipe) follow(files []string, id, output string) error {
	work, err := os.MkdirTemp(".", ".oplab-build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	packages, object, program := filepath.Join(work, "importcfg"), filepath.Join(work, "main.a"), filepath.Join(work, "program")
	if err := os.WriteFile(packages+".link", []byte(r.Packages), 0o644); err != nil {
		return err
	}
	// The compiler does not know the line that lists the modules.
	forCompiler := slices.DeleteFunc(strings.Split(r.Packages, "\n"), func(line string) bool { return strings.HasPrefix(line, "modinfo ") })
	if err := os.WriteFile(packages, []byte(strings.Join(forCompiler, "\n")), 0o644); err != nil {
		return err
	}
	compile := slices.DeleteFunc(slices.Clone(r.Compile), func(arg string) bool { return strings.HasSuffix(arg, ".go") })
	compile = append(withValue(withValue(compile, "-o", object), "-importcfg", packages), files...)
	// With the recorded id, go would take this program for the one that it made.
	link := slices.DeleteFunc(slices.Clone(r.Link[:len(r.Link)-1]), func(arg string) bool { return strings.HasPrefix(arg, "-buildid=") })
	link = append(withValue(withValue(link, "-o", program), "-importcfg", packages+".link"), "-buildid="+id, object)
	for _, args := range [][]string{compile, link} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env = append(toolEnvironment(), "GOROOT="+filepath.Join(args[0], "..", "..", "..", ".."))
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	_ = os.Remove(output) // ext4 starts to write a file out when it is renamed over another.
	return os.Rename(program, output)
}

// valueOf returns the argument after a flag, or "".
func valueOf(args []string, flag string) string {
	if i := slices.Index(args, flag); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

func withValue(args []string, flag, value string) []string {
	if i := slices.Index(args, flag); i >= 0 && i+1 < len(args) {
		args[i+1] = value
	}
	return args
}

func readJSON(file string, into any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func writeJSON(file string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}
