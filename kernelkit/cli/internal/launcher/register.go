package launcher

import (
	"fmt"
	"go/ast"
	"maps"
	"os"
	"slices"
	"strings"
)

// registerTypes appends a call of lab.Register with the cell's structs, so that a
// sweep's jobs and lab.Open can make their values by name. No other line moves.
func registerTypes(name string) error {
	f, err := readSource(name)
	if err != nil || f.fault != nil {
		return err
	}
	imported := f.imports()
	names := slices.Sorted(maps.Keys(imported))
	lab := slices.IndexFunc(names, func(name string) bool { return imported[name] == Module+"/kernelkit/lab" && name != "_" && name != "." })
	var examples []string
	for _, decl := range f.tree.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok && hasValues(spec) {
					examples = append(examples, "(*"+spec.Name.Name+")(nil)")
				}
			}
		}
	}
	if lab < 0 || len(examples) == 0 {
		return nil
	}
	return os.WriteFile(name, fmt.Appendf(f.code, "\nfunc init() { %s.Register(%s) }\n", names[lab], strings.Join(examples, ", ")), 0o644)
}

func hasValues(spec *ast.TypeSpec) bool {
	_, isStruct := spec.Type.(*ast.StructType) // Another name may stand for a constraint, which has no values.
	return spec.TypeParams == nil && !spec.Assign.IsValid() && isStruct && spec.Name.Name != "_"
}
