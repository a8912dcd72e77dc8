package release

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/oplab/oplab"

// apidiff takes a type that moved behind an alias for a new one, and does not look inside it.
// This listing calls each type by its public name, wherever it is defined.
func TestTheReleasedAPIStands(t *testing.T) {
	out, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}",
		module+"/kernelkit/...", module+"/operators/...", module+"/plotting", module+"/solvers/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	l := listing{public: map[string]string{}, seen: map[*types.Named]bool{}}
	var objects []types.Object
	for path := range exports {
		if !strings.HasPrefix(path, module) || strings.Contains(path, "/internal") {
			continue
		}
		p, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
				l.noteName(object)
			}
		}
	}
	for _, object := range objects {
		l.describe(object)
	}
	Keeps(t, "testdata/api.txt", l.lines)
}

type listing struct {
	public map[string]string // the public name of each type that is defined in an internal package
	seen   map[*types.Named]bool
	lines  []string
}

func qualified(o types.Object) string { return o.Pkg().Name() + "." + o.Name() }

func (l *listing) noteName(object types.Object) {
	if alias, is := object.Type().(*types.Alias); is && alias.Obj() == object {
		if named, is := types.Unalias(alias).(*types.Named); is && strings.Contains(named.Obj().Pkg().Path(), "/internal") {
			l.public[qualified(named.Obj())] = qualified(object)
		}
	}
}

var typeName = regexp.MustCompile(`\w+\.[A-Z]\w*`)

func (l *listing) add(format string, arguments ...any) {
	for i, argument := range arguments {
		if t, is := argument.(types.Type); is {
			arguments[i] = spell(t)
		}
	}
	l.lines = append(l.lines, typeName.ReplaceAllStringFunc(fmt.Sprintf(format, arguments...), func(name string) string {
		if public, has := l.public[name]; has {
			return public
		}
		return name
	}))
}

// spell leaves out the names of a function's parameters, which callers cannot see.
func spell(t types.Type) string {
	if f, is := t.(*types.Signature); is {
		list := func(tuple *types.Tuple) (all []string) {
			for v := range tuple.Variables() {
				all = append(all, spell(v.Type()))
			}
			return all
		}
		return fmt.Sprintf("func%v%v variadic=%v", list(f.Params()), list(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func (l *listing) describe(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		l.add("%s const %s %s", qualified(object), object.Type(), object.Val().ExactString())
	case *types.TypeName:
		l.describeType(types.Unalias(object.Type()))
	default:
		l.add("%s %s", qualified(object), object.Type())
	}
}

// describeType also follows fields to types that have no public name.
func (l *listing) describeType(t types.Type) {
	if list, is := t.(*types.Slice); is {
		t = list.Elem()
	}
	named, is := t.(*types.Named)
	if !is || l.seen[named] || named.Obj().Pkg() == nil || !strings.HasPrefix(named.Obj().Pkg().Path(), module) {
		return
	}
	l.seen[named] = true
	name := qualified(named.Obj())
	if types.Comparable(named) {
		l.add("%s is comparable", name)
	}
	switch u := named.Underlying().(type) {
	case *types.Struct:
		l.add("%s is a struct", name)
		for field := range u.Fields() {
			if field.Exported() {
				l.add("%s field %s %s embedded=%v", name, field.Name(), field.Type(), field.Embedded())
				l.describeType(field.Type())
			}
		}
	case *types.Interface:
		l.add("%s is an interface of %d methods", name, u.NumMethods())
	default:
		l.add("%s is %s", name, u)
	}
	for receiver, t := range map[string]types.Type{"value": named, "pointer": types.NewPointer(named)} {
		for method := range types.NewMethodSet(t).Methods() {
			if method.Obj().Exported() {
				l.add("%s %s method %s %s", name, receiver, method.Obj().Name(), method.Obj().Type())
			}
		}
	}
}
