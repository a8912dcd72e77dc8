package tests

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// layer says which of our packages those that match may import. A pattern
// that ends in /... takes in the folder and all below it, and a leading ! excludes.
type layer struct {
	match string
	may   []string
}

// layers is searched in order. A package may always import those in its own internal folder.
var layers = []layer{
	{".", []string{"kernelkit/cli"}},
	{"solvers/...", []string{"solvers/..."}},
	{"plotting/...", nil},
	{"operators/device/...", []string{"operators/device/disk"}},
	{"operators/internal/xlatest", []string{"operators/..."}},
	{"operators", []string{"operators/blocks"}},
	{"operators/...", []string{"!operators/device", "operators/..."}},
	{"kernelkit", []string{"plotting", "operators/device/disk", "kernelkit/internal/display"}},
	{"kernelkit/internal/store", storage},
	{"kernelkit/internal/arrays", storage},
	{"kernelkit/experiment/...", append([]string{"!operators/device", "solvers/...", "operators/..."}, storage...)},
	{"kernelkit/lab/...", []string{"!kernelkit/cli", "!kernelkit/cli/internal/command", "..."}},
	{"kernelkit/cli/internal/launcher", []string{"kernelkit/internal/tunables"}},
	{"kernelkit/cli/...", []string{"..."}},
	{"kernelkit/internal/...", []string{"..."}},
	{"notebooks/...", []string{"!kernelkit/internal/...", "..."}},
}

var storage = []string{"kernelkit/internal/store", "kernelkit/internal/arrays", "operators/device/disk", "kernelkit/internal/python"}

// mayLinkXLA lists the public packages that may: linking XLA doubles a cell's delay.
var mayLinkXLA = []string{".", "operators/device", "kernelkit/lab", "kernelkit/cli"}

func matches(pattern, name string) bool {
	folder, tree := strings.CutSuffix(pattern, "/...")
	return pattern == "..." || name == folder || tree && strings.HasPrefix(name, folder+"/")
}

func mayImport(name, imported string) bool {
	if name != "kernelkit" && matches(name+"/internal/...", imported) {
		return true
	}
	i := slices.IndexFunc(layers, func(l layer) bool { return matches(l.match, name) })
	if i < 0 {
		return false
	}
	for _, pattern := range layers[i].may {
		if pattern, excluded := strings.CutPrefix(pattern, "!"); matches(pattern, imported) {
			return !excluded
		}
	}
	return false
}

// ours returns an import path relative to the module's root.
func ours(importPath string) (string, bool) {
	rest, ok := strings.CutPrefix(importPath, module)
	return path.Clean("./" + rest), ok
}

func isXLA(importPath string) bool {
	return matches("github.com/gomlx/go-xla/pkg/pjrt/...", importPath) || matches("github.com/gomlx/gomlx/backends/xla/...", importPath) ||
		importPath == "github.com/gomlx/gomlx/backends/default"
}

func TestLayout(t *testing.T) {
	sourceFiles(t)
	listing := json.NewDecoder(bytes.NewReader(succeed(t, exec.Command("go", "list", "-json=ImportPath,Imports,Deps", module+"/..."))))
	deviceLinksXLA := false
	for listing.More() {
		var p struct {
			ImportPath    string
			Imports, Deps []string
		}
		if err := listing.Decode(&p); err != nil {
			t.Fatal(err)
		}
		name, _ := ours(p.ImportPath)
		if !slices.ContainsFunc(layers, func(l layer) bool { return matches(l.match, name) }) {
			t.Errorf("%s has no place in the layout", name)
		}
		for _, importPath := range p.Imports {
			if imported, ok := ours(importPath); ok && !mayImport(name, imported) {
				t.Errorf("%s may not import %s", name, imported)
			}
			if isXLA(importPath) && !matches("operators/device/...", name) {
				t.Errorf("%s imports %s, which only operators/device may", name, importPath)
			}
		}
		links := slices.ContainsFunc(p.Deps, isXLA)
		deviceLinksXLA = deviceLinksXLA || links && name == "operators/device"
		if links && !strings.Contains(name, "/internal/") && !slices.Contains(mayLinkXLA, name) {
			t.Errorf("the public package %s links XLA", name)
		}
	}
	if !deviceLinksXLA {
		t.Error("operators/device does not seem to link XLA, so isXLA is out of date")
	}
}
