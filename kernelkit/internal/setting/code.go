package setting

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

const ownModule = "github.com/oplab/oplab/"

// CellVariable names the folder of a cell's source file, CellSource.
const (
	CellVariable = "GONB_TMP_DIR"
	CellSource   = "main.go"
)

// addCode ties a user's model, loss or problem to its code: in a cell by the
// declarations that its type reaches, and elsewhere by a revision that they set.
func addCode(members object, kind reflect.Type, at string) error {
	if kind.PkgPath() == "" || strings.HasPrefix(kind.PkgPath(), ownModule) || reflect.PointerTo(kind).NumMethod() == 0 {
		return nil
	}
	if cell := CellFolder(); kind.PkgPath() == "main" && cell != "" {
		name, _, _ := strings.Cut(kind.Name(), "[")
		hash, err := hashReached(filepath.Join(cell, CellSource), name)
		if err != nil {
			return fmt.Errorf("%s: reading the code of %s: %w", at, name, err)
		}
		members[codeMember] = hash
		return nil
	}
	if members[revisionMember] == nil || inheritsRevision(kind) {
		return fmt.Errorf("%s is a %s, whose code the store cannot see: add `func (%s) Revision() int { return 1 }`, "+
			"and raise the number whenever its results change", at, kind, kind.Name())
	}
	return nil
}

// CellFolder holds the source of the cell that this program is, and is empty for any other program.
func CellFolder() string {
	if dir := os.Getenv(CellVariable); dir != "" && runsFrom(dir) {
		return dir
	}
	return ""
}

// runsFrom reports whether this program lies in dir, as a cell's does. A program
// that a cell merely starts inherits the kernel's environment, but has other code.
func runsFrom(dir string) bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	own, ownErr := os.Stat(filepath.Dir(self))
	other, otherErr := os.Stat(dir)
	return ownErr == nil && otherErr == nil && os.SameFile(own, other)
}

// declaration is one top-level piece of a file.
type declaration struct {
	node ast.Node
	// names are those whose meaning it gives: its own, its receiver's, and the variables that it changes.
	names []string
}

// hashReached hashes the declarations that a name depends on, whatever their order, layout and comments.
func hashReached(file, name string) (string, error) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		return "", err
	}
	reached, _ := reach(parsed, name)
	if len(reached) == 0 {
		return "", fmt.Errorf("it must be declared outside any function, above the cell's %%%%")
	}
	return hashOf(reached), nil
}

func hashOf(declarations []declaration) string {
	var texts []string
	for _, d := range declarations {
		var text bytes.Buffer
		_ = printer.Fprint(&text, token.NewFileSet(), d.node) // an empty file set forgets the layout
		texts = append(texts, text.String())
	}
	slices.Sort(texts)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(texts, "\n"))))[:16]
}

// reach splits a file into the declarations that some names depend on, and the others.
func reach(file *ast.File, names ...string) (reached, others []declaration) {
	others = declarationsOf(file)
	for ; len(names) > 0; names = names[1:] {
		others = slices.DeleteFunc(others, func(d declaration) bool {
			if !slices.Contains(d.names, names[0]) {
				return false
			}
			reached, names = append(reached, d), append(names, mentions(file, d.node)...)
			return true
		})
	}
	return reached, others
}

// StandsAlone reports whether a type in a cell's file behaves the same before the cell's
// body has run: no variable that it reaches is assigned to, or known to other code.
func StandsAlone(file, name string) bool {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		return false
	}
	reached, others := reach(parsed, name)
	var shared []string
	for _, d := range others {
		shared = append(shared, mentions(parsed, d.node)...)
	}
	return !slices.ContainsFunc(reached, func(d declaration) bool {
		switch node := d.node.(type) {
		case *ast.FuncDecl:
			return len(changedBy(parsed, node)) > 0
		case *ast.ValueSpec:
			return slices.ContainsFunc(d.names, func(name string) bool { return slices.Contains(shared, name) })
		}
		return false
	})
}

func declarationsOf(file *ast.File) (all []declaration) {
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			owner := decl.Name
			if decl.Recv != nil {
				owner = root(decl.Recv.List[0].Type)
			}
			all = append(all, declaration{decl, append(changedBy(file, decl), owner.Name)})
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				d := declaration{spec, namesOf(spec)}
				if decl.Tok == token.CONST {
					d.node = decl // iota makes a constant depend on its neighbours
				}
				all = append(all, d)
			}
		}
	}
	return all
}

func namesOf(spec ast.Spec) (names []string) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		return []string{spec.Name.Name}
	case *ast.ImportSpec:
		if spec.Name != nil {
			return []string{spec.Name.Name}
		}
		return []string{path.Base(strings.Trim(spec.Path.Value, "\"`"))}
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// isGlobal reports whether the parser resolved the identifier to a top-level declaration.
func isGlobal(file *ast.File, id *ast.Ident) bool {
	return id != nil && id.Obj != nil && file.Scope.Lookup(id.Name) == id.Obj //nolint:staticcheck // one file needs no type checker
}

// mentions lists the top-level names and the packages that a node uses.
func mentions(file *ast.File, node ast.Node) (names []string) {
	ast.Inspect(node, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && (isGlobal(file, id) || slices.Contains(file.Unresolved, id)) { //nolint:staticcheck // as in isGlobal
			names = append(names, id.Name)
		}
		return true
	})
	return names
}

// changedBy lists the top-level variables that a function may change.
func changedBy(file *ast.File, function *ast.FuncDecl) (names []string) {
	for _, id := range assignedIn(function) {
		if isGlobal(file, id) {
			names = append(names, id.Name)
		}
	}
	return names
}

// assignedIn lists the variables that a function assigns to, copies into, clears or takes the address of.
func assignedIn(function ast.Node) (ids []*ast.Ident) {
	ast.Inspect(function, func(n ast.Node) bool {
		var targets []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			targets = n.Lhs
		case *ast.RangeStmt:
			targets = []ast.Expr{n.Key, n.Value}
		case *ast.IncDecStmt:
			targets = []ast.Expr{n.X}
		case *ast.CallExpr:
			if id, ok := n.Fun.(*ast.Ident); ok && len(n.Args) > 0 && slices.Contains([]string{"copy", "clear", "delete"}, id.Name) {
				targets = n.Args[:1]
			}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				targets = []ast.Expr{n.X}
			}
		}
		for _, target := range targets {
			if id := root(target); id != nil {
				ids = append(ids, id)
			}
		}
		return true
	})
	return ids
}

// root is the x of x, *x, x.field, x[i] or x[i:j], and nil for anything else.
func root(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.StarExpr:
		return root(e.X)
	case *ast.SelectorExpr:
		return root(e.X)
	case *ast.IndexExpr:
		return root(e.X)
	case *ast.SliceExpr:
		return root(e.X)
	case *ast.IndexListExpr:
		return root(e.X)
	}
	return nil
}
