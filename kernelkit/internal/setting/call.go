package setting

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
)

// Call is a call, in a cell, of a function that is given another function and the variables that it uses.
type Call struct {
	// Name is that of the function given, and empty for a literal.
	Name string
	// Code is a hash of the call and of the declarations that it reaches.
	Code string
	// Imports are the paths that those name.
	Imports []string
}

// ReadCall finds the call of callee on a line of a file. It fails if the function
// given could return something else with the same code and the same further arguments.
func ReadCall(file string, line int, callee string) (Call, error) {
	positions := token.NewFileSet()
	parsed, err := parser.ParseFile(positions, file, nil, 0)
	if err != nil {
		return Call{}, err
	}
	var calls []*ast.CallExpr
	for node := range ast.Preorder(parsed) {
		if call, ok := node.(*ast.CallExpr); ok && calleeOf(call.Fun) == callee && positions.Position(call.Lparen).Line == line {
			calls = append(calls, call)
		}
	}
	if len(calls) != 1 {
		return Call{}, errors.New("call it by its name, and once on a line")
	}
	call, found := calls[0], Call{}
	if id, ok := call.Args[0].(*ast.Ident); ok && isGlobal(parsed, id) && isFunction(id) {
		found.Name = id.Name
	} else if _, ok := call.Args[0].(*ast.FuncLit); !ok {
		return Call{}, errors.New("give it func() T { … } written in place, or the name of a func above %%")
	}
	reached, _ := reach(parsed, mentions(parsed, call.Args[0])...)
	if err := checkListed(parsed, call, reached); err != nil {
		return Call{}, err
	}
	for _, d := range reached {
		if spec, ok := d.node.(*ast.ImportSpec); ok {
			found.Imports = append(found.Imports, strings.Trim(spec.Path.Value, "\"`"))
		}
	}
	found.Code = hashOf(append(reached, declaration{node: call}))
	return found, nil
}

func calleeOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return calleeOf(e.X)
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.Ident:
		return e.Name
	}
	return ""
}

//nolint:staticcheck // as in isGlobal
func isFunction(id *ast.Ident) bool { return id.Obj.Kind == ast.Fun }

// checkListed wants among the further arguments each variable whose value the code does not fix.
func checkListed(file *ast.File, call *ast.CallExpr, reached []declaration) error {
	given := call.Args[0]
	isOuter := func(id *ast.Ident) bool {
		//nolint:staticcheck // as in isGlobal
		return id != nil && id.Obj != nil && (id.Obj.Pos() < given.Pos() || id.Obj.Pos() >= given.End())
	}
	for _, id := range assignedIn(given) {
		if isOuter(id) {
			return fmt.Errorf("the function may change %s, which would not happen once its result is kept: work on a copy", id.Name)
		}
	}
	var needed []string
	for node := range ast.Preorder(given) {
		if id, ok := node.(*ast.Ident); ok && isOuter(id) && !isGlobal(file, id) {
			needed = append(needed, id.Name)
		}
	}
	for _, d := range reached {
		if function, ok := d.node.(*ast.FuncDecl); ok {
			needed = append(needed, changedBy(file, function)...)
		}
	}
	needed = slices.DeleteFunc(needed, func(name string) bool {
		return slices.ContainsFunc(call.Args[1:], func(e ast.Expr) bool { id, ok := e.(*ast.Ident); return ok && id.Name == name })
	})
	if slices.Sort(needed); len(needed) > 0 {
		list := strings.Join(slices.Compact(needed), ", ")
		return fmt.Errorf("the result depends on %s, which the code does not fix: write %s(func() … { … }, %[1]s)", list, calleeOf(call.Fun))
	}
	return nil
}

// CellBody is a hash of what stands below this cell's %%.
func CellBody() (string, error) {
	if CellFolder() == "" {
		return "", errors.New("this program is no cell")
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join(CellFolder(), CellSource), nil, 0)
	if err != nil {
		return "", err
	}
	return hashOf(slices.DeleteFunc(declarationsOf(parsed), func(d declaration) bool { return !slices.Contains(d.names, "main") })), nil
}
