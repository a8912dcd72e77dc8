package setting

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
)

var (
	// builtIn and storedNames are filled as the program starts.
	builtIn     []any
	storedNames = map[reflect.Type]string{}
	declared    sync.Map // a user's types, each with its zero value
)

// Name fixes the name under which a type is stored, which is part of ids, wherever the type moves. Call it from init.
func Name(example any, name string) { storedNames[reflect.TypeOf(example)] = name }

// Register is Name for a built-in part: a type that a setting may hold in an interface.
func Register(example any, name string) {
	Name(example, name)
	builtIn = append(builtIn, example)
}

// BuiltIn lists a value of each registered part.
func BuiltIn() []any { return slices.Clone(builtIn) }

// IsBuiltIn reports whether a part's type is registered.
func IsBuiltIn(part any) bool {
	return slices.ContainsFunc(builtIn, func(known any) bool { return reflect.TypeOf(known) == pointee(reflect.TypeOf(part)) })
}

// Declare makes the type of a user's part, or of what it points to, known to [Decode].
func Declare(example any) {
	if t := reflect.TypeOf(example); t != nil && pointee(t).Kind() != reflect.Interface {
		declared.Store(pointee(t), reflect.Zero(pointee(t)).Interface())
	}
}

func declaredParts() (parts []any) {
	for _, example := range declared.Range {
		parts = append(parts, example)
	}
	return parts
}

func storedName(t reflect.Type) string { return cmp.Or(storedNames[t], t.String()) }

// TypeName is a part's type as users and the store know it.
func TypeName(part any) string {
	if part == nil {
		return "nil"
	}
	return storedName(pointee(reflect.TypeOf(part)))
}
