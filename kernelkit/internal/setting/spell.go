package setting

import "reflect"

// Spell gives settings as a tree for JSON in which nothing is left out: a zero has its default in its
// place, and each interface value has its type's name as "$type". The settings must be fit for [Canonical].
func Spell(settings any) any { return spell(reflect.ValueOf(&settings).Elem()) }

func spell(v reflect.Value) any {
	switch kind := v.Kind(); {
	case (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return nil
	case kind == reflect.Pointer:
		return spell(v.Elem())
	case kind == reflect.Interface:
		tree := spell(v.Elem())
		members, _ := tree.(object)
		if pointee(v.Elem().Type()).Kind() != reflect.Struct || members == nil {
			members = object{valueMember: tree}
		}
		members[typeMember] = TypeName(v.Interface())
		return members
	case kind == reflect.Struct:
		members := object{}
		for i := range v.NumField() {
			if field, value := v.Type().Field(i), v.Field(i); isSetting(field) {
				if meant, has := zeroMeans(field); has && value.IsZero() {
					value = meant
				}
				members[memberName(field)] = spell(value)
			}
		}
		return members
	case kind == reflect.Slice, kind == reflect.Array:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = spell(v.Index(i))
		}
		return list
	case kind == reflect.Map:
		members := object{}
		for key, value := range v.Seq2() {
			members[key.String()] = spell(value)
		}
		return members
	}
	plain, _ := encode(v, "", 0) // a nil func or channel, which a key leaves out, is null
	return plain
}

// zeroMeans also reads the tag `zero`. It serves a field whose default is already spelt out in ids, which a `default` tag would change.
func zeroMeans(field reflect.StructField) (meant reflect.Value, has bool) {
	if text, tagged := field.Tag.Lookup("zero"); tagged {
		meant, err := convert(text, field.Type)
		return meant, err == nil
	}
	return defaultOf(field)
}
