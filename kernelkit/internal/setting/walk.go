// Package setting reads, sets, copies and spells out plain settings. A setting is an exported
// field that is not tagged `json:"-"`, and a `default` tag says what its zero means.
package setting

import (
	"reflect"
	"slices"
	"strings"
)

func isSetting(f reflect.StructField) bool { return f.IsExported() && memberName(f) != "" }

// visible lists a struct's settings, with those of the structs that it embeds.
func visible(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return !isSetting(f) })
}

func defaultOf(field reflect.StructField) (meant reflect.Value, has bool) {
	text, tagged := field.Tag.Lookup("default")
	if !tagged || !field.IsExported() {
		return meant, false
	}
	meant, err := convert(text, field.Type)
	return meant, err == nil
}

// Field is one setting of a part.
type Field struct {
	Name string
	// Value has the default in place of a zero, and Zero tells whether it was left so.
	Value any
	Zero  bool
	// HasDefault is false where zero means itself.
	HasDefault bool
}

// Fields lists a part's settings. Those of an embedded struct stand among its own.
func Fields(part any) (fields []Field) {
	v := reflect.Indirect(reflect.ValueOf(part))
	if v.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range visible(v.Type()) {
		value, err := v.FieldByIndexErr(field.Index)
		if err != nil || field.Anonymous && pointee(field.Type).Kind() == reflect.Struct {
			continue
		}
		meant, has := defaultOf(field)
		zero := value.IsZero()
		if zero && has {
			value = meant
		}
		fields = append(fields, Field{field.Name, value.Interface(), zero, has})
	}
	return fields
}

// Clone is a copy of a value that shares none of its settings.
func Clone[T any](value T) T {
	walker{}.copy(reflect.ValueOf(&value).Elem(), func(any) {})
	return value
}

// Parts lists whatever the interfaces in a value hold, at any depth.
func Parts(value any) (parts []any) {
	walker{}.copy(reflect.ValueOf(&value).Elem(), func(part any) { parts = append(parts, part) })
	return parts[min(1, len(parts)):] // the first is the value itself
}

// walker has the copy of each pointer that it has passed, so that it ends on a cycle.
type walker map[any]reflect.Value

// copy replaces all that v refers to by copies, and visits the contents of each interface.
func (w walker) copy(v reflect.Value, visit func(part any)) {
	copied := func(from reflect.Value) reflect.Value {
		fresh := reflect.New(from.Type()).Elem()
		fresh.Set(from)
		w.copy(fresh, visit)
		return fresh
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if isSetting(v.Type().Field(i)) {
				w.copy(v.Field(i), visit)
			}
		}
	case v.IsZero():
	case kind == reflect.Interface:
		visit(v.Interface())
		v.Set(copied(v.Elem()))
	case kind == reflect.Pointer:
		fresh, passed := w[v.Interface()]
		if !passed {
			fresh = reflect.New(v.Type().Elem())
			w[v.Interface()] = fresh
			fresh.Elem().Set(copied(v.Elem()))
		}
		v.Set(fresh)
	case kind == reflect.Map:
		fresh := reflect.MakeMap(v.Type())
		for _, key := range slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			fresh.SetMapIndex(key, copied(v.MapIndex(key)))
		}
		v.Set(fresh)
	case kind == reflect.Slice, kind == reflect.Array:
		if kind == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := 0; i < v.Len() && v.Type().Elem().Kind() > reflect.Complex128; i++ { // numbers refer to nothing
			w.copy(v.Index(i), visit)
		}
	}
}
