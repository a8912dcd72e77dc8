package launcher

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"slices"
	"strconv"
)

// sourceFile is a file of the cell's package, parsed as far as it can be.
type sourceFile struct {
	name  string
	code  []byte
	tree  *ast.File
	fault error
}

func readSource(name string) (sourceFile, error) {
	code, err := os.ReadFile(name)
	f := sourceFile{name: name, code: code}
	f.tree, f.fault = parser.ParseFile(token.NewFileSet(), name, code, parser.AllErrors)
	return f, err
}

// imports maps the name of each import to its path.
func (f sourceFile) imports() map[string]string {
	imported := map[string]string{}
	for _, spec := range f.tree.Imports {
		importPath, err := strconv.Unquote(spec.Path.Value)
		switch {
		case err != nil || importPath == "":
		case spec.Name != nil:
			imported[spec.Name.Name] = importPath
		default:
			imported[assumedName(importPath)] = importPath
		}
	}
	return imported
}

//nolint:staticcheck // The parser's scopes need no types, and so no imports.
func (f sourceFile) declares(name string) bool {
	return f.tree.Scope != nil && f.tree.Scope.Lookup(name) != nil
}

// unresolvedQualifiers lists each x in x.y that the file does not declare, and which can thus only be a package.
func (f sourceFile) unresolvedQualifiers() (names []string) {
	for node := range ast.Preorder(f.tree) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if x, ok := selector.X.(*ast.Ident); ok && x.Obj == nil {
				names = append(names, x.Name)
			}
		}
	}
	return names
}

// withImports returns the code with those of packages whose names it does not import.
// They go on the package clause's line, so that no other line moves.
func (f sourceFile) withImports(packages map[string]string) []byte {
	if f.tree.Name.Name != "main" {
		return f.code
	}
	imported := f.imports()
	var added []byte
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		switch importPath := packages[name]; {
		case imported[name] != "":
		case name == assumedName(importPath):
			added = fmt.Appendf(added, "; import %q", importPath)
		default:
			added = fmt.Appendf(added, "; import %s %q", name, importPath)
		}
	}
	end := f.tree.Name.End() - f.tree.FileStart
	return slices.Concat(f.code[:end], added, f.code[end:])
}

// qualifiers lists the names that begin a selector, as x in x.y.z, in code that need not parse.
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
