package arrays

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// splitSpec parts FILE from the rest of FILE[:NAME][SLICE], which is empty or starts with a colon
// or a bracket. Any part may hold those: the longest FILE that exists wins.
func splitSpec(spec string) (path, rest string) {
	for end := len(spec); end > 0; end = strings.LastIndexAny(spec[:end], ":[") {
		path, rest = spec[:end], spec[end:]
		isSlice := strings.HasPrefix(rest, "[")
		info, err := os.Stat(path)
		if err != nil && isSlice {
			path = strings.TrimRight(path, " ")
			info, err = os.Stat(path)
		}
		if err == nil && (!isSlice || !info.IsDir()) {
			return path, rest
		}
	}
	return spec, ""
}

// splitName parts what splitSpec leaves. The longest real name wins, and then the longest pattern that matches.
func (f *file) splitName(rest string) (name, slice string) {
	rest, isNamed := strings.CutPrefix(rest, ":")
	if !isNamed {
		return "", rest
	}
	for _, exists := range []func(string) bool{f.has, func(pattern string) bool { return f.matching(pattern) != nil }} {
		for end := len(rest); end > 0; end = strings.LastIndexByte(rest[:end], '[') {
			for _, name := range []string{rest[:end], strings.TrimRight(rest[:end], " ")} {
				if exists(name) {
					return name, rest[end:]
				}
			}
		}
	}
	if end := strings.LastIndexByte(rest, '['); end >= 0 {
		if _, err := splitSlice(rest[end:]); err == nil {
			return rest[:end], rest[end:]
		}
	}
	return rest, ""
}

func (m member) isNamed(name string) bool {
	return name != "" && (m.name == name || "/"+m.name == name)
}

// has reports whether name is that of an array, or of a table's columns.
func (f *file) has(name string) bool {
	if f.table == nil {
		return slices.ContainsFunc(f.members, func(m member) bool { return m.isNamed(name) })
	}
	isAbsent := func(column string) bool { return f.table.named(strings.TrimSpace(column)) == nil }
	return name == f.members[0].name || f.table.named(name) != nil || !slices.ContainsFunc(strings.Split(name, ","), isAbsent)
}

// pick returns an array, a table's columns, or the stack of the arrays that a pattern matches.
func (f *file) pick(name string) (member, error) {
	if f.table != nil && name != "" && (name != f.members[0].name || f.table.named(name) != nil) {
		picked, err := f.table.pick(name)
		return picked.member(name), err
	}
	if name == "" && len(f.members) == 1 {
		return f.members[0], nil
	}
	for _, m := range f.members {
		if m.isNamed(name) {
			return m, nil
		}
	}
	if members := f.matching(name); members != nil {
		m, err := stackOf(name, members)
		m.err = err
		return m, nil
	}
	const shown = 30
	list := mapped(f.members[:min(len(f.members), shown)], func(m member) string {
		if m.err != nil {
			return fmt.Sprintf("%q (unreadable)", m.name)
		}
		return fmt.Sprintf("%q (%s)", m.name, FormatShape(m.layout.shape))
	})
	if len(f.members) > shown {
		list = append(list, fmt.Sprintf("and %d more that `oplab inspect` lists", len(f.members)-shown))
	}
	switch {
	case name == "":
		return member{}, fmt.Errorf("it holds %s: choose one, as in %s:%s", strings.Join(list, ", "), f.path, f.members[0].name)
	case strings.Contains(name, "*"):
		return member{}, fmt.Errorf("it has no array that matches %q, in which * does not cross a /, only %s", name, strings.Join(list, ", "))
	}
	return member{}, fmt.Errorf("it has no array %q, only %s", name, strings.Join(list, ", "))
}

// find returns the member and the slice that the rest of a spec names. Its errors name the file.
func (f *file) find(rest string) (m member, slice string, err error) {
	name, slice := f.splitName(rest)
	if _, err := splitSlice(slice); err != nil {
		return m, "", fmt.Errorf("%s%s: %w", f.path, rest, err)
	}
	if m, err = f.pick(name); err != nil {
		err = fmt.Errorf("%s: %w", f.path, err)
	}
	return m, slice, err
}
