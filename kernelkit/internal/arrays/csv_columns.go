package arrays

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// isCount reports whether cells read 0, 1, 2… or 1, 2, 3….
func isCount(cells []string) bool {
	for i, cell := range cells {
		if cells[0] == "1" {
			i++
		}
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// isWhole reports whether a cell is digits alone, perhaps with a sign.
func isWhole(cell string) bool {
	if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		cell = cell[1:]
	}
	return cell != "" && !strings.ContainsFunc(cell, func(r rune) bool { return r < '0' || r > '9' })
}

// sampleName matches "A12", "shot 1-2" and "run_07.npy", but no cell with a sign or a decimal, as "x=3" or "pH 7.5".
var sampleName = regexp.MustCompile(`^\pL+([ _/-]?(\pL|\d)+|\.\pL)*$`)

// isWords reports whether a cell is a note or label, not a value in some other spelling.
func isWords(cell string) bool {
	return (!strings.ContainsFunc(cell, unicode.IsDigit) || sampleName.MatchString(cell)) && !isMissing(cell) && !isNumber(cell) &&
		!strings.EqualFold(cell, "true") && !strings.EqualFold(cell, "false")
}

// findColumns passes over unnamed columns that are empty, the unnamed row
// numbers of pandas and R, and named columns of words or names.
func (t *table) findColumns() {
	for i, c := range t.tallies {
		isNamed := t.names != nil && t.names[i] != ""
		// pandas gives this name to an index that it has read as a column.
		mayBeIndex := i == 0 && len(t.names) > 1 && (!isNamed || t.names[0] == "Unnamed: 0")
		switch {
		case mayBeIndex && c.counted == t.height, isNamed && c.isNotes(), !isNamed && c.filled == 0:
			continue
		case mayBeIndex && c.whole == t.height:
			t.doubt = errors.New("column 1 has no name, and may be values or the row numbers that pandas writes: " +
				"delete it (index=False), name it, or pick the other columns as FILE:A,B")
		}
		t.columns = append(t.columns, i)
	}
}

// named returns the columns that have a name: in its own letter case if any do, else in any.
func (t *table) named(name string) []int {
	var exact, folded []int
	for i, heading := range t.names {
		if heading == name {
			exact = append(exact, i)
		} else if strings.EqualFold(heading, strings.TrimSpace(name)) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// pick narrows the table to one column, or to several with commas between their names.
func (t table) pick(spec string) (*table, error) {
	names := []string{spec}
	if t.named(spec) == nil {
		names = mapped(strings.Split(spec, ","), strings.TrimSpace)
	}
	t.columns, t.doubt = nil, nil
	for _, name := range names {
		found := t.named(name)
		switch {
		case t.names == nil:
			return &t, fmt.Errorf("it has no column %q: it is a table of %d×%d with no header", name, t.height, t.width())
		case found == nil:
			return &t, fmt.Errorf("it has no column %q, only %q, of %d rows each", name, t.names, t.height)
		case len(found) > 1 && t.names[found[0]] == t.names[found[1]]:
			return &t, fmt.Errorf("two of its columns are named %q: rename one", t.names[found[0]])
		case len(found) > 1:
			return &t, fmt.Errorf("%q may be the column %q or %q: write it in the same letter case", name, t.names[found[0]], t.names[found[1]])
		}
		if i := slices.Index(t.columns, found[0]); i >= 0 && names[i] != name {
			return &t, fmt.Errorf("%q and %q both name the column %q: it has only %q", names[i], name, t.names[found[0]], t.names)
		}
		t.columns = append(t.columns, found[0])
	}
	return &t, nil
}

// SameColumns reports whether two tables' names agree, as [ReadJoined] demands: they name the
// same columns in the same order, as FILE:A,B matches names, or either has none.
func SameColumns(a, b []string) bool { return a == nil || b == nil || sameNames(a, b) }

// sameNames reports whether two headers name the same columns in the same order, as pick matches names.
func sameNames(a, b []string) bool {
	return slices.EqualFunc(a, b, func(x, y string) bool {
		return x == y || strings.EqualFold(x, y) && !slices.Contains(b, x) && !slices.Contains(a, y)
	})
}

func (t *table) member(name string) member {
	return member{name: name, layout: layout{shape: []int{t.height, len(t.columns)}}, loadWhole: func() (Array, error) {
		if t.doubt != nil {
			return Array{}, t.doubt
		}
		a, err := t.parse()
		if t.names != nil {
			a.Columns = mapped(t.columns, func(i int) string { return t.names[i] })
		}
		return a, err
	}}
}
