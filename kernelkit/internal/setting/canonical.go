package setting

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxDepth = 64

	// Members of canonical JSON that are not settings.
	typeMember     = "$type"
	revisionMember = "$revision"
	codeMember     = "$code"
	valueMember    = "$value"
)

// Canonical returns the one JSON text that stands for plain settings.
//
//   - Members are sorted, and floats have the shortest digits that give their bits.
//   - A field that is zero, empty or equal to its `default` tag is left out, so
//     that a setting added later keeps old keys. So is one tagged `json:"-"`;
//     another json name renames it.
//   - The settings themselves and each interface value carry their type's name as
//     "$type". A pointer counts as what it points to.
//   - They, and any other struct, carry "$revision" if they have a method
//     `Revision() int` that does not return 0.
//   - A type declared in a cell carries "$code", a hash of the declarations that
//     it reaches. One from another module must have a revision, and not by embedding alone.
//
// NaN, infinities, funcs, channels and unexported fields that are set are refused,
// as nothing would notice a change in them. MarshalJSON methods are not called.
func Canonical(settings any) ([]byte, error) {
	tree, err := encode(reflect.ValueOf(&settings).Elem(), "settings", 0)
	if err != nil {
		return nil, err
	}
	return json.Marshal(tree) // sorts the members
}

type object = map[string]any

func encode(v reflect.Value, path string, depth int) (any, error) {
	if depth++; depth > maxDepth {
		return nil, fmt.Errorf("%.60s… is nested over %d deep: settings cannot refer to themselves", path, maxDepth)
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return v.Bool(), nil
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint():
		return v.Uint(), nil
	case v.CanFloat():
		return encodeFloat(v.Float(), v.Type().Bits(), path)
	case v.CanComplex():
		return encode(reflect.ValueOf([]float64{real(v.Complex()), imag(v.Complex())}), path, depth)
	case kind == reflect.String:
		if !utf8.ValidString(v.String()) {
			return nil, fmt.Errorf("%s is %q, which is not UTF-8 text: use a []byte", path, v.String())
		}
		return v.String(), nil
	case kind == reflect.Slice, kind == reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			var err error
			if list[i], err = encode(v.Index(i), path+"["+strconv.Itoa(i)+"]", depth); err != nil {
				return nil, err
			}
		}
		return list, nil
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return encodeMap(v, path, depth)
	case kind == reflect.Struct:
		return encodeStruct(v, path, depth)
	case (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return nil, nil
	case kind == reflect.Pointer:
		return encode(v.Elem(), path, depth)
	case kind == reflect.Interface:
		return encodeTyped(v.Elem(), path, depth)
	}
	return nil, fmt.Errorf("%s is a %s, which cannot be part of a stored result's key: use numbers, text, slices, "+
		"maps by string and named structs, or tag the field `json:\"-\"` if it never changes the result", path, v.Type())
}

func encodeFloat(x float64, bits int, path string) (any, error) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil, fmt.Errorf("%s is %v: a setting must be a finite number", path, x)
	}
	if x == 0 {
		return 0, nil // −0 too
	}
	if bits == 32 {
		return float32(x), nil
	}
	return x, nil
}

func encodeMap(v reflect.Value, path string, depth int) (object, error) {
	members := object{}
	for key, value := range v.Seq2() {
		_, err := encode(key, "a key of "+path, depth)
		if err == nil {
			members[key.String()], err = encode(value, path+"["+strconv.Quote(key.String())+"]", depth)
		}
		if err != nil {
			return nil, err
		}
	}
	return members, nil
}

func encodeStruct(v reflect.Value, path string, depth int) (object, error) {
	members := object{}
	for i := range v.NumField() {
		field, value := v.Type().Field(i), v.Field(i)
		name, kind := memberName(field), value.Kind()
		isEmpty := value.IsZero() || isDefault(field, value) || (kind == reflect.Slice || kind == reflect.Map) && value.Len() == 0
		// A zero struct is still visited, for its revision.
		if name == "" || isEmpty && (kind != reflect.Struct || !field.IsExported()) {
			continue
		}
		if !field.IsExported() {
			return nil, fmt.Errorf("%s.%s is set but unexported, so it cannot be part of a stored result's key: "+
				"export it, or tag it `json:\"-\"` if it never changes the result", path, field.Name)
		}
		member, err := encode(value, path+"."+field.Name, depth)
		if err != nil {
			return nil, err
		}
		if _, taken := members[name]; taken {
			return nil, fmt.Errorf("%s has two fields with the json name %q: rename one", path, name)
		}
		if inner, _ := member.(object); kind != reflect.Struct || len(inner) > 0 {
			members[name] = member
		}
	}
	addRevision(members, v)
	return members, nil
}

// isDefault reports whether a field holds what its `default` tag says that zero means.
func isDefault(field reflect.StructField, value reflect.Value) bool {
	meant, has := defaultOf(field)
	return has && reflect.DeepEqual(meant.Interface(), value.Interface())
}

// encodeTyped encodes the value in an interface: a struct's members beside its
// type's name, and anything else under "$value".
func encodeTyped(v reflect.Value, path string, depth int) (object, error) {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return nil, fmt.Errorf("%s is a nil %s: give a value, or leave it unset", path, v.Type())
		}
		v = v.Elem()
	}
	tree, err := encode(v, path, depth)
	if err != nil {
		return nil, err
	}
	members, _ := tree.(object)
	if v.Kind() != reflect.Struct {
		members = object{valueMember: tree}
		addRevision(members, v)
	}
	// An unnamed struct's name would list its fields, and change when one is added.
	if v.Kind() != reflect.Struct || v.Type().Name() != "" {
		members[typeMember] = storedName(v.Type())
	}
	return members, addCode(members, v.Type(), path)
}

func addRevision(members object, v reflect.Value) {
	pointer := reflect.New(v.Type()) // has the methods of both receivers
	pointer.Elem().Set(v)
	if part, ok := pointer.Interface().(interface{ Revision() int }); ok && !embedsNil(v) && part.Revision() != 0 {
		members[revisionMember] = part.Revision()
	}
}

// embedsNil reports whether v's Revision may be promoted from a nil field, and so panic.
func embedsNil(v reflect.Value) bool {
	for i := 0; v.Kind() == reflect.Struct && i < v.NumField(); i++ {
		field, kind := v.Type().Field(i), v.Field(i).Kind()
		if field.Anonymous && (kind == reflect.Interface || kind == reflect.Pointer) && v.Field(i).IsNil() &&
			field.Type.Implements(reflect.TypeFor[interface{ Revision() int }]()) {
			return true
		}
	}
	return false
}

// memberName returns a field's name in JSON, or "" if it is left out.
func memberName(field reflect.StructField) string {
	tag := field.Tag.Get("json")
	if tag == "-" {
		return ""
	}
	name, _, _ := strings.Cut(tag, ",")
	return cmp.Or(name, field.Name)
}
