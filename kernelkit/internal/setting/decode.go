package setting

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// ErrUnknownType is wrapped by [Decode]'s error for a type that it was not given.
var ErrUnknownType = errors.New("a type that this program does not define")

// Decode is the inverse of [Canonical]: it overwrites the value that into points
// to. Interface fields may hold the registered and the declared types, and those of known.
//
// Revisions are ignored, so that superseded entries still open. An entry is
// superseded when its decoded settings have another key.
func Decode(canonical []byte, into any, known ...any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("settings decode into a pointer, not a %T", into)
	}
	types := decoder{}
	for _, example := range slices.Concat([]any{false, 0, int64(0), 0.0, "", []int{}, []float64{}, []string{}, object{}}, builtIn, declaredParts(), known) {
		if t := reflect.TypeOf(example); t != nil {
			types[storedName(pointee(t))] = t
		}
	}
	v := target.Elem()
	v.SetZero()
	if kind := pointee(v.Type()).Kind(); kind != reflect.Interface && kind != reflect.Struct {
		var members map[string]json.RawMessage
		if err := unmarshal(canonical, &members, "settings"); err != nil {
			return err
		}
		canonical = members[valueMember]
	}
	return types.decode(canonical, v, "settings")
}

// decoder holds the known concrete types by name.
type decoder map[string]reflect.Type

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func unmarshal(data []byte, into any, path string) error {
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("stored %s: %w", path, err)
	}
	return nil
}

func (d decoder) decode(data []byte, v reflect.Value, path string) error {
	if string(data) == "null" {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(data, v.Elem(), path)
	case reflect.Slice, reflect.Array:
		return d.decodeList(data, v, path)
	case reflect.Struct, reflect.Map, reflect.Interface:
		var members map[string]json.RawMessage
		if err := unmarshal(data, &members, path); err != nil {
			return err
		}
		switch v.Kind() {
		case reflect.Struct:
			return d.decodeStruct(members, v, path)
		case reflect.Map:
			return d.decodeMap(members, v, path)
		}
		return d.decodeTyped(data, members, v, path)
	case reflect.Complex64, reflect.Complex128:
		var parts [2]float64
		err := unmarshal(data, &parts, path)
		v.SetComplex(complex(parts[0], parts[1]))
		return err
	}
	// Going through the predeclared type bypasses UnmarshalText methods, as Canonical does.
	for _, example := range []any{false, "", 0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), float32(0), 0.0} {
		if t := reflect.TypeOf(example); t.Kind() == v.Kind() {
			plain := reflect.New(t)
			err := unmarshal(data, plain.Interface(), path)
			v.Set(plain.Elem().Convert(v.Type()))
			return err
		}
	}
	return fmt.Errorf("stored %s cannot fill a %s", path, v.Type())
}

func (d decoder) decodeList(data []byte, v reflect.Value, path string) error {
	var list []json.RawMessage
	if err := unmarshal(data, &list, path); err != nil {
		return err
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(list), len(list)))
	}
	if v.Len() != len(list) {
		return fmt.Errorf("stored %s has %d values, and a %s holds %d", path, len(list), v.Type(), v.Len())
	}
	for i, item := range list {
		if err := d.decode(item, v.Index(i), fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) decodeMap(members map[string]json.RawMessage, v reflect.Value, path string) error {
	if v.Type().Key().Kind() != reflect.String {
		return fmt.Errorf("stored %s cannot fill a %s", path, v.Type())
	}
	v.Set(reflect.MakeMap(v.Type()))
	for name, member := range members {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(member, value, fmt.Sprintf("%s[%q]", path, name)); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(name).Convert(v.Type().Key()), value)
	}
	return nil
}

func (d decoder) decodeStruct(members map[string]json.RawMessage, v reflect.Value, path string) error {
	delete(members, typeMember)
	delete(members, revisionMember)
	delete(members, codeMember)
	for i := range v.NumField() {
		field := v.Type().Field(i)
		member, ok := members[memberName(field)]
		if !ok || !field.IsExported() {
			continue
		}
		if err := d.decode(member, v.Field(i), path+"."+field.Name); err != nil {
			return err
		}
		delete(members, memberName(field))
	}
	for name := range members {
		return fmt.Errorf("stored %s sets %s, which %s lacks: open it with the version of the code that made it", path, name, v.Type())
	}
	return nil
}

func (d decoder) decodeTyped(data []byte, members map[string]json.RawMessage, v reflect.Value, path string) error {
	name := "struct {…}"
	if member, ok := members[typeMember]; ok {
		if err := unmarshal(member, &name, path); err != nil {
			return err
		}
	}
	t, ok := d[name]
	if !ok {
		return fmt.Errorf("stored %s is a %s, %w: where that type is declared, lab.Train of the same experiment returns the run", path, name, ErrUnknownType)
	}
	if !t.AssignableTo(v.Type()) && reflect.PointerTo(t).AssignableTo(v.Type()) {
		t = reflect.PointerTo(t)
	}
	if !t.AssignableTo(v.Type()) {
		return fmt.Errorf("stored %s is a %s, which is not a %s", path, t, v.Type())
	}
	if pointee(t).Kind() != reflect.Struct {
		data = members[valueMember]
	}
	value := reflect.New(t).Elem()
	if err := d.decode(data, value, path); err != nil {
		return err
	}
	v.Set(value)
	return nil
}

// Holds reports whether stored settings have a part as this program would spell it: with the same code and revision.
func Holds(stored []byte, part any) bool {
	var compact bytes.Buffer
	own, err := Canonical(part)
	return err == nil && json.Compact(&compact, stored) == nil && bytes.Contains(compact.Bytes(), own)
}
