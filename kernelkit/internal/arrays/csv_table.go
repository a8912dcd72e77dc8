package arrays

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// table is the block of numbers in a CSV file.
type table struct {
	rows  []row
	names []string
	above []row // titles and the header
}

var (
	startsLikeNumber = regexp.MustCompile(`^[-+−(]?[.,]?\d`)
	digitsOnly       = regexp.MustCompile(`^[-+]?\d+$`)
)

// isMissing reports whether a cell is what a spreadsheet or R writes for no value.
func isMissing(cell string) bool {
	return slices.Contains([]string{"NA", "N/A", "NULL", "NONE", "#N/A", "#NAME?"}, strings.ToUpper(cell)) ||
		strings.HasPrefix(cell, "#") && (strings.HasSuffix(cell, "!") && cell == strings.ToUpper(cell) && !strings.Contains(cell, " "))
}

func all(cells []string, is func(string) bool) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !is(cell) })
}

// isData reports whether a row could be numbers, some of them mistyped or missing.
// Such a row is never passed over as a title.
func (r row) isData() bool {
	return !r.isComment && (slices.ContainsFunc(r.cells, isNumber) || all(r.cells, func(cell string) bool {
		return cell == "" || isMissing(cell) || startsLikeNumber.MatchString(cell)
	}))
}

func (r row) isNumbers() bool {
	return !r.isComment && all(r.cells, func(cell string) bool { return cell == "" || isNumber(cell) })
}

// findTable parts titles and the header from the numbers, and checks that these form a rectangle.
func findTable(rows []row) (table, error) {
	first := slices.IndexFunc(rows, row.isNumbers)
	if first < 0 {
		first = slices.IndexFunc(rows, row.isData) // to name the cell at fault
	}
	if first < 0 {
		return table{}, errors.New("it has no rows of numbers")
	}
	// A lone cell above a wider table is a title, whatever it starts with.
	for first > 0 && rows[first-1].isData() && (len(rows[first-1].cells) > 1 || len(rows[first].cells) == 1) {
		first--
	}
	t := table{above: rows[:first], rows: slices.DeleteFunc(rows[first:], func(r row) bool { return r.isComment })}
	width := 0
	for _, r := range t.rows {
		width = max(width, len(r.cells))
	}
	for _, r := range t.above {
		isUnits := t.names != nil && strings.IndexAny(r.cells[0], "([") == 0
		if len(r.cells) == width && !isUnits {
			t.names = r.cells
		}
	}
	if t.names == nil && len(t.above) == 0 && len(t.rows) > 1 && t.rows[0].cells[0] == "" && t.counts(t.rows[1:]) && isCount(t.rows[0].cells[1:]) {
		t.names, t.rows = t.rows[0].cells, t.rows[1:] // pandas numbers the columns that have no names
	}
	for _, r := range t.rows {
		if top := t.rows[0]; len(r.cells) != len(top.cells) {
			if !r.isData() {
				return t, fmt.Errorf("line %d is text, %.40q, after the numbers began: remove it, or start it with #", r.line, strings.Join(r.cells, " "))
			}
			return t, fmt.Errorf("line %d has %d values and line %d has %d: fill every cell, and if the commas are decimal marks add the first line sep=;",
				r.line, len(r.cells), top.line, len(top.cells))
		}
	}
	t.dropUnusedColumns()
	return t, nil
}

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

func (table) counts(rows []row) bool {
	return isCount(mapped(rows, func(r row) string { return r.cells[0] }))
}

// dropUnusedColumns drops empty unnamed columns, and the unnamed row numbers of pandas and R.
func (t *table) dropUnusedColumns() {
	for column := len(t.rows[0].cells) - 1; column >= 0; column-- {
		if t.names != nil && t.names[column] != "" {
			continue
		}
		isIndex := column == 0 && len(t.names) > 1 && t.counts(t.rows)
		if !isIndex && slices.ContainsFunc(t.rows, func(r row) bool { return r.cells[column] != "" }) {
			continue
		}
		for i := range t.rows {
			t.rows[i].cells = slices.Delete(t.rows[i].cells, column, column+1)
		}
		if t.names != nil {
			t.names = slices.Delete(t.names, column, column+1)
		}
	}
}

// checkUnambiguous refuses the tables that have a second likely reading.
func (t table) checkUnambiguous(d dialect) error {
	top := t.rows[0]
	if t.names == nil && len(t.rows) > 1 && len(top.cells) > 2 && top.cells[0] == "0" && isCount(top.cells) &&
		!slices.ContainsFunc(t.rows[1].cells, digitsOnly.MatchString) {
		return fmt.Errorf("line %d, 0, 1, 2…, may be values or the column numbers that pandas writes: delete it (header=False), or write its 0 as 0.0", top.line)
	}
	// With commas for both purposes, 1,5 is one number or two.
	if d.separator != ',' || d.decimal != 0 || t.names != nil || len(top.cells)%2 != 0 {
		return nil
	}
	halved := len(t.above) > 0 && 2*len(t.above[len(t.above)-1].cells) == len(top.cells)
	for _, r := range t.rows {
		for i, cell := range r.cells {
			if !digitsOnly.MatchString(cell) || i%2 == 1 && cell[0] < '0' {
				return nil
			}
			halved = halved || i%2 == 1 && len(cell) > 1 && cell[0] == '0'
		}
	}
	if halved {
		return fmt.Errorf("line %d: %s,%s may be two numbers or one with a decimal comma: add the first line decimal=. for two, or sep=; for one",
			top.line, top.cells[0], top.cells[1])
	}
	return nil
}
