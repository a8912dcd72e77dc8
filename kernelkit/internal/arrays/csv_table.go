package arrays

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// table is the block of numbers in a CSV file.
type table struct {
	*text
	dialect
	survey
	above     []row // titles and the header
	start     int   // the line of the first row
	skipsGaps bool
	names     []string
	columns   []int // those that are read
	doubt     error // why these may be the wrong columns, until some are picked
	warning   string
}

// rows yields the rows of numbers, in one pass over the file.
func (t *table) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		for r := range t.split(t.dialect) {
			if r.line >= t.start && !r.isComment && !t.skips(r) && !yield(r) {
				return
			}
		}
	}
}

func (t *table) skips(r row) bool { return t.skipsGaps && r.isGap() }

func (t *table) width() int { return len(t.tallies) }

var (
	startsLikeNumber = regexp.MustCompile(`^[-+−(]?[.,]?\p{Nd}`)
	// unit matches a cell under a heading, such as "-", "[s]", "mV" or "m/s^2".
	unit = regexp.MustCompile(`^([-–%]?|[(\[].*|a\.u\.|(1/)?([nµμumckMG]?(s|m|g|V|A|K|N|W|J|Hz|Pa|Ω|mol|rad)|°C|sec|seconds|min|h)([/·*^²³].*)?)$`)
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

func (r row) isGap() bool { return len(r.cells) == 1 && r.cells[0] == "" }

// find parts titles and the header from the numbers, and checks that these form a rectangle.
func (t *table) find() error {
	if t.findStart(); t.start == 0 {
		return errors.New("it has no rows of numbers")
	}
	for r := range t.split(t.dialect) {
		if r.line >= t.start {
			break
		}
		if !t.skips(r) {
			t.above = append(t.above, r.clone())
		}
	}
	if err := t.takeSurvey(); err != nil {
		return err
	}
	if err := t.findNames(); err != nil {
		return err
	}
	if t.names == nil && t.ragged.line != 0 {
		return fmt.Errorf("line %d has %d values and line %d has %d: fill every cell, and if the commas are decimal marks add the first line sep=;",
			t.ragged.line, len(t.ragged.cells), t.top.line, len(t.top.cells))
	}
	t.names = slices.Clone(t.names)
	for i, name := range t.names {
		if bare := strings.TrimPrefix(name, "'"); asText(bare) == name {
			t.names[i] = bare
		}
	}
	t.tallies = append(t.tallies, make([]tally, max(0, len(t.names)-t.width()))...)
	if t.findColumns(); len(t.columns) == 0 {
		return errors.New("it has no columns of numbers")
	}
	return nil
}

// findStart finds the first row of numbers alone, and goes back over the rows
// of data just above it. With no such row, it takes the first that has data.
func (t *table) findStart() {
	// A gap is a missing value in a single column, and an empty row in a wider table.
	for r := range t.split(t.dialect) {
		if t.skipsGaps = len(r.cells) > 1 && r.isData(); t.skipsGaps {
			break
		}
	}
	run, widthAbove := 0, 0 // of the row above, if it is data
	for r := range t.split(t.dialect) {
		if t.skips(r) {
			continue
		}
		// A lone cell above a wider table is a title, whatever it starts with.
		if widthAbove == 0 || widthAbove == 1 && len(r.cells) > 1 {
			run = r.line
		}
		if r.isNumbers() && !r.isGap() {
			t.start = run
			return
		}
		if widthAbove = 0; r.isData() {
			t.start, widthAbove = cmp.Or(t.start, r.line), len(r.cells)
		}
	}
}

// findNames takes as the header the last row above the numbers that is as wide as they are, and is not its units.
func (t *table) findNames() error {
	var header row
	overrules := false
	for _, r := range t.above {
		isUnits := t.names != nil && (strings.IndexAny(r.cells[0], "([") == 0 || all(r.cells, unit.MatchString))
		if len(r.cells) == t.width() && !isUnits && !r.isGap() {
			header, overrules, t.names = r, t.names != nil, r.cells
		}
	}
	if overrules && t.width() > 1 && header.isData() {
		return fmt.Errorf("line %d, %.40q, may be a header or a sample, as text parts it from the numbers on line %d: remove the lines between, or start the titles with #",
			header.line, strings.Join(header.cells, " "), t.start)
	}
	if n := len(t.above); n > 0 {
		// A wider header has named a column that is empty.
		if last := t.above[n-1]; t.names == nil && len(last.cells) > t.width() && !last.isComment && t.separator != ' ' {
			t.names = last.cells
		}
	} else if top := t.top.cells; t.height > 1 && len(top) == t.width() && top[0] == "" && isCount(top[1:]) {
		// pandas numbers the rows and columns that have no names.
		if index := t.tallies[0]; index.counted == t.height-1 || index.whole == t.height-1 && isColumnNumbers(top[1:]) {
			t.names, t.start = top, t.top.line+1
			return t.takeSurvey()
		}
	}
	return nil
}
