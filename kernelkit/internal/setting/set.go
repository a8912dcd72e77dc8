package setting

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// ErrEmpty is the cause of a path through a list that has no elements.
var ErrEmpty = errors.New("is empty")

// Set changes the setting at a path, such as "Recipe.0.Batch", in what into points to.
func Set(into any, path string, value any) error {
	return assign(reflect.ValueOf(into).Elem(), strings.Split(path, "."), value)
}

// As gives a value, or its text, as a T.
func As[T any](value any) (T, error) {
	converted, err := convert(value, reflect.TypeFor[T]())
	return converted.Interface().(T), err
}

// assign sets what lies at path in v. It copies whatever it passes through, which other experiments may share.
func assign(v reflect.Value, path []string, value any) error {
	if len(path) == 0 {
		converted, err := convert(value, v.Type())
		v.Set(converted)
		return err
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() {
			return fmt.Errorf("the %s is not set, so it has no %s: set it first", v.Type(), path[0])
		}
		inner := reflect.New(v.Elem().Type())
		inner.Elem().Set(v.Elem())
		err := assign(inner.Elem(), path, value)
		if v.Kind() == reflect.Interface {
			inner = inner.Elem()
		}
		v.Set(inner)
		return err
	case reflect.Slice:
		return assignElements(v, path, value)
	case reflect.Struct:
		return assignField(v, path, value)
	}
	return fmt.Errorf("a %s has no field %s", v.Type(), path[0])
}

func assignElements(list reflect.Value, path []string, value any) (err error) {
	list.Set(reflect.AppendSlice(reflect.Zero(list.Type()), list))
	if i, fault := strconv.Atoi(path[0]); fault == nil {
		if i < 0 || i >= list.Len() {
			return fmt.Errorf("the list has %d elements, counted from 0", list.Len())
		}
		return assign(list.Index(i), path[1:], value)
	}
	if list.Len() == 0 {
		return fmt.Errorf("the %s %w", list.Type(), ErrEmpty)
	}
	if path[0] == "*" {
		path = path[1:]
	}
	for i := 0; i < list.Len() && err == nil; i++ {
		err = assign(list.Index(i), path, value)
	}
	return err
}

func assignField(v reflect.Value, path []string, value any) error {
	var names []string
	for _, field := range visible(v.Type()) {
		if names = append(names, field.Name); field.Name != path[0] {
			continue
		}
		if len(field.Index) > 1 && v.Type().Field(field.Index[0]).IsExported() { // promoted
			return assign(v.Field(field.Index[0]), path, value)
		}
		member, err := v.FieldByIndexErr(field.Index)
		if err != nil {
			return err
		}
		// An empty list stands for its default.
		if meant, has := defaultOf(field); has && member.Kind() == reflect.Slice && member.Len() == 0 {
			member.Set(meant)
		}
		return assign(member, path[1:], value)
	}
	return fmt.Errorf("%s has no field %q, only [%s]", storedName(v.Type()), path[0], strings.Join(names, ", "))
}

// convert gives the value as a t, or else t's zero and an error.
func convert(value any, t reflect.Type) (reflect.Value, error) {
	result := reflect.New(t)
	text, isText := value.(string)
	switch given := reflect.ValueOf(value); {
	case given.IsValid() && given.Type().AssignableTo(t):
		result.Elem().Set(given)
		return result.Elem(), nil
	case value == nil && t.Kind() == reflect.Interface:
		return result.Elem(), nil
	case isText && t.Kind() == reflect.String:
		return given.Convert(t), nil
	case isText && t.Kind() == reflect.Interface:
		return partNamed(text, t)
	case !isText:
		encoded, _ := json.Marshal(value) // nothing, for what JSON cannot hold
		text = string(encoded)
	}
	if choice, named := result.Interface().(encoding.TextUnmarshaler); named && choice.UnmarshalText([]byte(text)) == nil {
		return result.Elem(), nil
	}
	if err := json.Unmarshal([]byte(text), result.Interface()); err != nil {
		return reflect.Zero(t), fmt.Errorf("it needs a value of type %s", t)
	}
	return result.Elem(), nil
}

// partNamed is the zero value of the built-in type of that name which implements t.
func partNamed(name string, t reflect.Type) (reflect.Value, error) {
	var names []string
	for _, part := range builtIn {
		if kind := reflect.TypeOf(part); kind.Implements(t) {
			if names = append(names, kind.Name()); strings.EqualFold(kind.Name(), name) {
				return reflect.ValueOf(part), nil
			}
		}
	}
	return reflect.Zero(t), Unknown(t.Name(), name, names)
}

// Unknown is the error for a name that is not among names.
func Unknown(kind, name string, names []string) error {
	return fmt.Errorf("there is no %s %q: choose from %s", kind, name, strings.Join(names, ", "))
}
