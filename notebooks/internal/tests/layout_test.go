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

// layers is the table of docs/developing/packages.md, searched in order. A package may always
// import those in its own internal folder. A name that begins with ~ is under kernelkit/internal.
var layers = []layer{
	{".", []string{"kernelkit/cli"}},
	{"solvers/...", []string{"solvers/..."}},
	{"plotting", nil},
	{"operators/dataset", nil},
	{disk, nil},
	{"operators/device/internal/tiles", nil},
	{"operators/device", []string{disk, "operators/internal/kernels"}},
	{"operators/internal/xlatest", []string{"operators/..."}},
	{"operators/internal/...", []string{"operators/internal/..."}},
	{"operators/blocks", []string{"operators/internal/..."}},
	{"operators", []string{"operators/blocks"}},
	{"operators/optim", []string{"operators/blocks", "operators/dataset"}},
	{"operators/fit", append([]string{"!operators/analysis"}, models...)},
	{"operators/analysis", models},

	{"~display", nil}, {"~provision", nil}, {"~release", nil}, {"~setting", nil}, {"~tunables", nil},
	{"~plugintest", []string{"operators/device"}},
	{"~python", []string{"~provision", disk}},
	{"~arrays", []string{"~python", disk}},
	{"~store", []string{"~setting", disk}},
	{"~keep", []string{"~setting", "~store"}},
	{"kernelkit", []string{"plotting", "~display", "~keep", "~setting", "~store", disk}},
	{"~spec", and(models, "~setting")},
	{"~samples", and(models, "~spec")},
	{"~problems", and(specs, "solvers/...")},
	{"~datafiles", and(specs, "~arrays", disk)},
	{"~datastore", and(specs, "~datafiles", "~problems", "~store")},
	{"~catalogue", and(specs, "~problems", "~datafiles", "solvers/...", disk)},
	{"~runs", append([]string{"operators/device"}, and(specs, "~datastore", "~store")...)},
	{"~ledger", and(specs, "~runs", "~store")},
	{"~standalone", and(specs, "~datafiles", "~datastore", "~runs", "~store")},
	{"~study", and(specs, "~runs", "~problems", "~catalogue", "~store", "solvers/...")},
	{"~sweep", []string{"~setting", "~store", "~tunables", disk}},
	{"~jobs", append([]string{"operators/device"}, and(specs, "~catalogue", "~datafiles", "~datastore", "~runs", "~store", "~study", "~sweep")...)},
	{"~views", and(specs, "~arrays", "~catalogue", "~display", "~jobs", "~ledger", "~runs", "~study", "~sweep", "kernelkit", "plotting")},

	{"kernelkit/experiment", and(specs, "~arrays", "~catalogue", "~datafiles", "~datastore", "~problems", "~store")},
	{"kernelkit/trained", and(specs, "~catalogue", "~runs", "~store")},
	{"kernelkit/lab", and(specs, "~catalogue", "~jobs", "~ledger", "~runs", "~standalone", "~store", "~study", "~sweep", "~views", "kernelkit", "kernelkit/experiment")},
	{"kernelkit/cli/internal/launcher", []string{"~tunables"}},
	{"kernelkit/cli/...", []string{"..."}},
	{"notebooks/...", []string{"!kernelkit/internal/...", "..."}},
}

const disk = "operators/device/disk"

var (
	models = []string{"!operators/device", "operators/..."}
	specs  = and(models, "~setting", "~spec", "~samples")
)

func and(list []string, more ...string) []string { return slices.Concat(list, more) }

// mayLinkXLA lists the public packages that may: linking XLA doubles a cell's delay.
var mayLinkXLA = []string{".", "operators/device", "kernelkit/lab", "kernelkit/trained", "kernelkit/cli"}

func matches(pattern, name string) bool {
	folder, tree := strings.CutSuffix(strings.Replace(pattern, "~", "kernelkit/internal/", 1), "/...")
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
		if name == "kernelkit/trained" && slices.Contains(p.Deps, module+"/plotting") {
			t.Errorf("%s links display code", name)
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

func TestTheFacesAreThin(t *testing.T) {
	lines := map[string]int{}
	for _, name := range sourceFiles(t) {
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			lines[path.Dir(name)] += bytes.Count(readFile(t, "../"+name), []byte("\n"))
		}
	}
	for _, face := range []string{"kernelkit/experiment", "kernelkit/lab"} {
		if lines[face] == 0 || lines[face] >= 1200 {
			t.Errorf("%s has %d lines: its work belongs in a package under kernelkit/internal", face, lines[face])
		}
	}
}
