package store

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Flatten spells a plain value as tensors, each named by its path, such as "Errors" or "Fits/0/Slope". Numbers, their
// lists, their rectangular tables and structs of Shape and Values are one tensor each, and text is its bytes.
func Flatten(value any) (Tensors, error) {
	tensors := Tensors{}
	return tensors, codec{tensors, true}.pass(reflect.ValueOf(value).Elem(), "", 0)
}

// Unflatten is its inverse. Both take a pointer.
func Unflatten(tensors Tensors, into any) error {
	v := reflect.ValueOf(into).Elem()
	v.SetZero()
	return codec{tensors, false}.pass(v, "", 0)
}

// codec goes the same way through a value to write it and to read it.
type codec struct {
	tensors Tensors
	writing bool
}

func (c codec) pass(v reflect.Value, path string, depth int) error {
	below := func(v reflect.Value, name any) error {
		return c.pass(v, strings.TrimPrefix(fmt.Sprint(path, "/", name), "/"), depth+1)
	}
	binary, isBinary := v.Addr().Interface().(interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	})
	switch kind := v.Kind(); {
	case depth > 64:
		return fmt.Errorf("%.60s… is nested too deep: a kept value cannot refer to itself", path)
	case isBinary: // as times and gonum's matrices are
		return c.converted(path, binary.MarshalBinary, binary.UnmarshalBinary)
	case kind == reflect.String:
		return c.converted(path, func() ([]byte, error) { return []byte(v.String()), nil }, func(text []byte) error { v.SetString(string(text)); return nil })
	case v.CanComplex():
		parts := [2]float64{real(v.Complex()), imag(v.Complex())}
		err := c.pass(reflect.ValueOf(&parts).Elem(), path, depth)
		v.SetComplex(complex(parts[0], parts[1]))
		return err
	case c.isTensor(v, path):
		return c.tensor(v, path)
	case kind == reflect.Struct:
		for field, member := range v.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "-" || !field.IsExported() && member.IsZero() {
				continue
			}
			if !field.IsExported() {
				return fmt.Errorf("the field %s of %s is unexported, so it cannot be kept: give it a capital letter", field.Name, v.Type())
			}
			if err := below(member, cmp.Or(name, field.Name)); err != nil {
				return err
			}
		}
		return nil
	case kind == reflect.Pointer:
		present := !v.IsNil()
		if err := below(reflect.ValueOf(&present).Elem(), "#present"); err != nil || !present {
			return err
		}
		if !c.writing {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return below(v.Elem(), "#value")
	case kind == reflect.Slice, kind == reflect.Array:
		length := v.Len()
		err := below(reflect.ValueOf(&length).Elem(), "#length")
		if !c.writing && kind == reflect.Slice && length > 0 {
			v.Set(reflect.MakeSlice(v.Type(), length, length))
		}
		for i := 0; i < v.Len() && err == nil; i++ {
			err = below(v.Index(i), i)
		}
		return err
	case kind == reflect.Map:
		keys := reflect.New(reflect.SliceOf(v.Type().Key())).Elem()
		keys.Set(reflect.Append(keys, slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })...))
		err := below(keys, "#keys")
		if !c.writing && keys.Len() > 0 {
			v.Set(reflect.MakeMap(v.Type()))
		}
		for i := 0; i < keys.Len() && err == nil; i++ {
			value := reflect.New(v.Type().Elem()).Elem()
			if c.writing {
				value.Set(v.MapIndex(keys.Index(i)))
			}
			if err = below(value, keys.Index(i)); !c.writing {
				v.SetMapIndex(keys.Index(i), value)
			}
		}
		return err
	}
	return fmt.Errorf("%s is a %s, which cannot be kept: use numbers, text, slices, maps and structs", cmp.Or(path, "the value"), v.Type())
}

func (c codec) converted(path string, write func() ([]byte, error), read func([]byte) error) (err error) {
	var data []byte
	if c.writing {
		data, err = write()
	}
	if err = cmp.Or(err, c.tensor(reflect.ValueOf(&data).Elem(), path)); err != nil || c.writing {
		return err
	}
	return read(data)
}
