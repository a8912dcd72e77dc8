package setting

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Leaf is one setting, under the path that [Set] takes.
type Leaf struct {
	Path string `json:"name"`
	// Value is a json.Number, text, a bool, a list of those, or nil. For a part it is the name of the type.
	Value any `json:"value"`
	// Default says that the setting was left at zero, or at what that stands for.
	Default bool `json:"default,omitempty"`
}

// Spell lists every setting in the [Canonical] text of a value of like's type, with those that the text
// leaves out. Of a part that is not built in, declared or known, it can list only what the text has.
//
// A `means` tag says what a zero stands for, as `default` does, but only here: it leaves keys alone.
func Spell(canonical []byte, like any, known ...any) (leaves []Leaf, unknown []string, err error) {
	tree, err := parse(canonical)
	if err != nil {
		return nil, nil, fmt.Errorf("stored settings: %w", err)
	}
	s := speller{types: decoder{}}
	for _, example := range slices.Concat(builtIn, declaredParts(), known) {
		s.types[TypeName(example)] = reflect.TypeOf(example)
	}
	members, _ := tree.(object)
	delete(members, typeMember)
	s.spell("", members, reflect.TypeOf(like), false)
	slices.Sort(s.unknown)
	return s.leaves, slices.Compact(s.unknown), nil
}

// parse keeps every digit of a number.
func parse(text []byte) (tree any, err error) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	err = d.Decode(&tree)
	return tree, err
}

type speller struct {
	types   decoder
	leaves  []Leaf
	unknown []string
}

func below(path string, name any) string { return strings.TrimPrefix(fmt.Sprint(path, ".", name), ".") }

func holdsStructs(tree any) bool {
	list, _ := tree.([]any)
	return slices.ContainsFunc(list, func(item any) bool { _, is := item.(object); return is })
}

// spell lists a tree whose type is t, or nil where that is not known.
func (s *speller) spell(path string, tree any, t reflect.Type, unset bool) {
	if t != nil {
		t = pointee(t)
	}
	var element reflect.Type
	if t != nil && slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Map}, t.Kind()) {
		element = t.Elem()
	}
	if holdsStructs(tree) {
		for i, item := range tree.([]any) {
			s.spell(below(path, i), item, element, unset)
		}
		return
	}
	members, is := tree.(object)
	if !is {
		s.leaves = append(s.leaves, Leaf{path, byName(tree, t), unset})
		return
	}
	if name, typed := members[typeMember].(string); typed {
		s.leaves, t = append(s.leaves, Leaf{path, name, unset}), s.typeOf(name, members)
		delete(members, typeMember)
		if value, wrapped := members[valueMember]; wrapped { // a part that is no struct
			delete(members, valueMember)
			if holdsStructs(value) {
				s.spell(path, value, t, unset)
			} else {
				s.spell(below(path, valueMember), value, t, unset)
			}
		}
	}
	if t != nil && t.Kind() == reflect.Struct {
		s.spellFields(path, members, t, unset)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		s.spell(below(path, name), members[name], element, unset)
	}
}

// byName gives a number that stands for a choice, such as a solver's method, as the name that [Set] takes.
func byName(tree any, t reflect.Type) any {
	if number, is := tree.(json.Number); is && t != nil && t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		if v := reflect.New(t).Elem(); (decoder{}).decode([]byte(number), v, "") == nil {
			if name, err := v.Interface().(encoding.TextMarshaler).MarshalText(); err == nil {
				return string(name)
			}
		}
	}
	return tree
}

// typeOf is nil for a type that this program lacks, or has with other code, and so perhaps with other defaults.
func (s *speller) typeOf(name string, members object) reflect.Type {
	if t := s.types[name]; t != nil {
		t = pointee(t)
		zero, own := reflect.Zero(t), object{}
		if addRevision(own, zero); IsBuiltIn(zero.Interface()) {
			return t
		}
		if addCode(own, t, "") == nil && fmt.Sprint(own[codeMember], " ", own[revisionMember]) == fmt.Sprint(members[codeMember], " ", members[revisionMember]) {
			return t
		}
	}
	if strings.Contains(name, ".") {
		s.unknown = append(s.unknown, name)
	}
	return nil
}

// spellFields takes from members those that a struct has.
func (s *speller) spellFields(path string, members object, t reflect.Type, unset bool) {
	for field := range t.Fields() {
		if !isSetting(field) {
			continue
		}
		tree, set := members[memberName(field)]
		if delete(members, memberName(field)); !set {
			meant, has := defaultOf(field)
			if !has {
				meant = reflect.Zero(field.Type)
			}
			if text, tagged := field.Tag.Lookup("means"); tagged {
				meant, _ = convert(text, field.Type)
			}
			encoded, err := encode(meant, field.Name, 0)
			if err != nil {
				continue // a kind that can never be set
			}
			text, _ := json.Marshal(encoded)
			tree, _ = parse(text)
		}
		first, at := len(s.leaves), below(path, field.Name)
		s.spell(at, tree, field.Type, unset || !set)
		for i := first; field.Anonymous && i < len(s.leaves); i++ {
			rest := strings.TrimPrefix(s.leaves[i].Path, at+".")
			name, _, _ := strings.Cut(rest, ".")
			if promoted, _ := t.FieldByName(name); len(promoted.Index) > 1 && promoted.Index[0] == field.Index[0] {
				s.leaves[i].Path = below(path, rest)
			}
		}
	}
}

// Text is a leaf's value for people.
func Text(value any) string {
	list, is := value.([]any)
	switch {
	case value == nil, value == "", is && len(list) == 0:
		return "none"
	case !is:
		return fmt.Sprint(value)
	}
	items := make([]string, len(list))
	for i, item := range list {
		if items[i] = Text(item); reflect.TypeOf(item) == reflect.TypeOf(list) {
			items[i] = "[" + items[i] + "]"
		}
	}
	return strings.Join(items, ", ")
}

// Row is one path in several lists of leaves. A list that lacks it has nil.
type Row struct {
	Path   string
	Leaves []*Leaf
}

// Differs reports whether the lists disagree.
func (r Row) Differs() bool {
	first := r.Leaves[0]
	return slices.ContainsFunc(r.Leaves, func(l *Leaf) bool {
		return (l == nil) != (first == nil) || l != nil && !reflect.DeepEqual(l.Value, first.Value)
	})
}

// LineUp gives a row for each path, and keeps a part's settings together.
func LineUp(lists ...[]Leaf) (rows []Row) {
	for column, leaves := range lists {
		at := -1
		for i, leaf := range leaves {
			if found := slices.IndexFunc(rows, func(r Row) bool { return r.Path == leaf.Path }); found >= 0 {
				at = found
			} else {
				at++
				rows = slices.Insert(rows, at, Row{leaf.Path, make([]*Leaf, len(lists))})
			}
			rows[at].Leaves[column] = &leaves[i]
		}
	}
	return rows
}
