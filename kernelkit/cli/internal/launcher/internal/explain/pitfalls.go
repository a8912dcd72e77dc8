package explain

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
)

// Pitfalls warns, in the compiler's form, of code that compiles but will not do what a newcomer
// means by it. The advice follows a semicolon.
func Pitfalls(program []byte) (warnings string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "./main.go", program, parser.SkipObjectResolution)
	if err != nil {
		return ""
	}
	warn := func(at token.Pos, text string) {
		warnings += fmt.Sprintf("%s: %s%s\n", files.Position(at), warningPrefix, text)
	}
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.BinaryExpr:
			if node.Op == token.XOR && (isDecimal(node.X, "2", "10") || isDecimal(node.Y, "2", "3")) {
				warn(node.OpPos, "^ is the exclusive or of integers, so that 10^2 is 8; "+power+". If you mean the bits, write 0x2 for 2.")
			}
		case *ast.ExprStmt:
			// A figure's own Save cannot show anything, as package plotting knows nothing of notebooks.
			if call, ok := node.X.(*ast.CallExpr); ok && len(call.Args) == 1 {
				name, isText := call.Args[0].(*ast.BasicLit)
				if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Save" && isText && strings.Contains(name.Value, ".") {
					warn(method.Sel.Pos(), fmt.Sprintf("this line drops the error of Save; Write kernelkit.Save(%s, %s), which shows the file or the error.",
						name.Value, types.ExprString(method.X)))
				}
			}
		}
	}
	return warnings
}

func isDecimal(x ast.Expr, one, other string) bool {
	literal, ok := x.(*ast.BasicLit)
	return ok && (literal.Value == one || literal.Value == other)
}
