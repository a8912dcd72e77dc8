// Package keep stores a cell's values under the code that made them.
package keep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

// value is the key of a kept value.
type value struct {
	Code, Type, Given string
	Preset, Oplab     string
	Modules           []string
}

func init() { setting.Name(value{}, "kernelkit.Keep") }

// At is the entry for the call of Keep on a line of the cell.
func At[T any](line int, given []any) (store.Kept[T], error) {
	call, err := setting.ReadCall(filepath.Join(setting.CellFolder(), setting.CellSource), line, "Keep")
	if err != nil {
		return store.Kept[T]{}, err
	}
	given = slices.DeleteFunc(slices.Clone(given), func(v any) bool { _, ok := v.(context.Context); return ok })
	canonical, err := setting.Canonical(given)
	if err != nil {
		return store.Kept[T]{}, fmt.Errorf("one of its variables is no plain value, so make that one inside the function: %w", err)
	}
	kind := reflect.TypeFor[T]().String()
	key, err := store.NewKey(store.Analysis, value{call.Code, kind, fmt.Sprintf("%x", sha256.Sum256(canonical)),
		cmp.Or(os.Getenv("OPLAB_PRESET"), "quick"), ownSource(), versions(call.Imports)})
	return store.Kept[T]{Key: key, Label: "kept " + cmp.Or(call.Name, kind), File: "values"}, err
}

// ownSource is a hash of the oplab that the kernel compiles cells with, since a solver has no revision that a call would show.
var ownSource = sync.OnceValue(func() string {
	hash, source := sha256.New(), os.DirFS(os.Getenv("OPLAB_KERNEL_SOURCE"))
	for _, root := range []string{"go.mod", "solvers", "operators", "kernelkit"} {
		_ = fs.WalkDir(source, root, func(name string, _ fs.DirEntry, err error) error {
			if err == nil && (name == root || strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")) {
				code, _ := fs.ReadFile(source, name)
				hash.Write(code)
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil))[:16]
})

// versions lists the modules of these imports.
func versions(imports []string) (modules []string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if slices.ContainsFunc(imports, func(path string) bool { return strings.HasPrefix(path+"/", module.Path+"/") }) {
				modules = append(modules, module.Path+"@"+module.Version)
			}
		}
	}
	return modules
}
