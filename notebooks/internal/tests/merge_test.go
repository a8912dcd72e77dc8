package tests

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	bodyMark = regexp.MustCompile(`(?m)^%%[ \t]*$`)
	special  = regexp.MustCompile(`(?m)^[%!]`)
	word     = regexp.MustCompile(`[\pL\d_]+`)
)

// program is consecutive cells on their way to becoming one.
type program struct {
	imports, declarations, bodies string
	names, variables              []string
}

// merge joins cells into as few programs as give the same result, since XLA is linked and
// opened once a program. A new one starts where a name is declared again, so that earlier
// bodies keep the earlier meaning, and where a top-level variable is named, so that it has its
// first value. A cell with a special command or its own main stays alone.
func merge(cells []string) (merged []string) {
	var open program
	var declared, variables []string
	flush := func() {
		if open.bodies != "" {
			merged = append(merged, open.imports+open.declarations+"%%\n"+open.bodies)
		}
		open = program{}
	}
	for i, source := range cells {
		next, ok := parseCell(source, i+1)
		if !ok || overlap(next.names, declared) || overlap(word.FindAllString(source, -1), variables) {
			flush()
		}
		declared, variables = append(declared, next.names...), append(variables, next.variables...)
		if !ok {
			merged = append(merged, source)
			continue
		}
		open = program{imports: open.imports + next.imports, declarations: open.declarations + next.declarations, bodies: open.bodies + next.bodies}
	}
	flush()
	return merged
}

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(name string) bool { return slices.Contains(others, name) })
}

func parseCell(source string, number int) (p program, ok bool) {
	parts := append(bodyMark.Split(source, 2), "")
	head, body := "package main\n"+parts[0], parts[1]
	file, err := parser.ParseFile(token.NewFileSet(), "", head, parser.SkipObjectResolution)
	if err != nil || special.MatchString(body) {
		return p, false
	}
	for _, declaration := range file.Decls {
		code := head[declaration.Pos()-1:declaration.End()-1] + "\n"
		group, isGroup := declaration.(*ast.GenDecl)
		if isGroup && group.Tok == token.IMPORT {
			p.imports += code // GoNB drops repeated imports.
			continue
		}
		if isGroup && group.Tok == token.VAR {
			p.variables = append(p.variables, declaredNames(declaration)...)
		}
		p.declarations += code
		p.names = append(p.names, declaredNames(declaration)...)
	}
	p.bodies = fmt.Sprintf("fmt.Println(\"-- code cell %d\")\nfunc() {%s\n}()\n", number, body)
	return p, !slices.Contains(p.names, "main")
}

func declaredNames(declaration ast.Decl) (names []string) {
	ast.Inspect(declaration, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			name := node.Name.Name
			if node.Recv != nil {
				name = strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*") + "." + name
			}
			names = append(names, name)
		case *ast.TypeSpec:
			names = append(names, node.Name.Name)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names = append(names, name.Name)
			}
		default:
			return true
		}
		return false
	})
	return names
}

func TestMergedCellsPrintWhatSeparateCellsWould(t *testing.T) {
	merged := merge([]string{
		"func width() int { return 1 }\ntype model struct{}",
		"import \"math/rand\"\n%%\nx := width()\nfmt.Println(\"is\", x+rand.Intn(1))\nreturn",
		"import \"math/rand\"\nfunc (model) width() int { return 10 }\n%%\nx := model{}.width()\nfmt.Println(\"is\", x+rand.Intn(1))",
		"func width() int { return 2 }",
		"%%\nfmt.Println(\"is\", width()+model{}.width())",
		"!echo is alone",
		"var count = 5\n%%\ncount++\nfmt.Println(\"is\", count)",
		"%%\nfmt.Println(\"is\", count)",
		"%%\nfmt.Println(\"is\", width())",
		"func width() int { return 3 }\n%%\nfmt.Println(\"is\", width())",
	})
	if len(merged) != 6 {
		t.Errorf("%d programs, want 6: %q", len(merged), merged)
	}
	printed := regexp.MustCompile(`is \w+`).FindAllString(runCells(t, t.TempDir(), merged...).printed(), -1)
	if want := []string{"is 1", "is 10", "is 12", "is alone", "is 6", "is 5", "is 2", "is 3"}; !slices.Equal(printed, want) {
		t.Errorf("printed %q, want %q", printed, want)
	}
}
