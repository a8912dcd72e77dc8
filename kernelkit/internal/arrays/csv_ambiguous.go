package arrays

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// checkUnambiguous refuses the tables that have a second likely reading.
func (t *table) checkUnambiguous() error {
	if n := len(t.above); n > 0 && t.width() == 1 && !t.above[n-1].isComment {
		last := t.above[n-1]
		if slices.ContainsFunc(strings.Fields(last.cells[0]), func(word string) bool { return isNumber(word) && (n > 1 || !isWhole(word)) }) {
			return fmt.Errorf("line %d, %.40q, may be a heading or a mistyped value: correct it, or start it with #", last.line, last.cells[0])
		}
	}
	if t.names == nil && t.height > 1 && isColumnNumbers(t.top.cells) {
		doubt := fmt.Sprintf("line %d, %.20q, may be values or the column numbers that pandas writes: "+
			"delete it (header=False), or if it is values write its 0 as 0.0", t.top.line, strings.Join(t.top.cells, ","))
		if t.width() > 2 {
			return errors.New(doubt)
		}
		// Many a series starts with 0, or with 0,1, so this row is kept. It is surely values
		// if the first column counts on from it, or a column mixes 2 with 2.5, as pandas never does.
		isMixed := slices.ContainsFunc(t.tallies, func(c tally) bool { return 1 < c.whole && c.whole < t.height })
		if !isMixed && t.tallies[0].counted < t.height {
			t.warning = doubt + ". It is read as values"
		}
	}
	if err := t.checkNoSummary(); err != nil {
		return err
	}
	return t.checkCommas()
}

// isColumnNumbers reports whether cells read 0, 1, 2…, as pandas heads columns that have no names.
func isColumnNumbers(cells []string) bool { return len(cells) > 0 && cells[0] == "0" && isCount(cells) }

// checkCommas refuses a table with commas for both purposes, where 1,5 is one number or two.
func (t *table) checkCommas() error {
	if t.separator != ',' || t.decimal != 0 || t.names != nil || t.width()%2 != 0 {
		return nil
	}
	halved := len(t.above) > 0 && 2*len(t.above[len(t.above)-1].cells) == t.width()
	for r := range t.rows() {
		for i, cell := range r.cells {
			if !isWhole(cell) || i%2 == 1 && cell[0] < '0' {
				return nil
			}
			halved = halved || i%2 == 1 && len(cell) > 1 && cell[0] == '0'
		}
	}
	if halved {
		return fmt.Errorf("line %d: %s,%s may be two numbers or one with a decimal comma: add the first line decimal=. for two, or sep=; for one",
			t.top.line, t.top.cells[0], t.top.cells[1])
	}
	return nil
}

// The kinds of label that a spreadsheet gives to a row that sums up others.
const (
	noSummary = iota
	anyValue  // such as a total
	inRange   // such as a mean, which lies among the values above it
)

var (
	anyValueLabel = regexp.MustCompile(`(?i)^((grand|sub|all|overall)[ _-]?)?(totals?|sums?|totale|totaal|totaux|summe|gesamt|suma|soma|somme|итого|всего|合计|总计|合計|[Σ∑]|std|stdev|std\.? ?dev|standard deviation)[.:]?$`)
	inRangeLabel  = regexp.MustCompile(`(?i)^(mean|average|avg|median|min|max|minimum|maximum|mittelwert|moyenne|media|promedio|平均值?)[.:]?$`)
)

func summaryKind(cell string) int {
	switch {
	case cell < "A" || len(cell) > 24: // most cells are numbers
		return noSummary
	case anyValueLabel.MatchString(cell):
		return anyValue
	case inRangeLabel.MatchString(cell):
		return inRange
	}
	return noSummary
}

// span holds the range and sum of a column's numbers so far.
type span struct {
	count          int
	low, high, sum float64
}

// checkNoSummary refuses a row that may sum up others: one labelled as
// a total or a mean, or a last row with no label that holds their sums.
func (t *table) checkNoSummary() error {
	if !t.mayHaveTotal {
		return nil
	}
	spans, n := make([]span, t.width()), 0
	for r := range t.rows() {
		n++
		within, sums, compared := true, true, false
		for i := range spans {
			x, ok := t.roughValue(r.cell(i))
			if !ok {
				continue
			}
			s := spans[i]
			if s.count == 0 {
				spans[i] = span{1, x, x, x}
				continue
			}
			compared = true
			within = within && s.low <= x && x <= s.high
			sums = sums && s.count > 1 && math.Abs(x-s.sum) <= 1e-3*math.Abs(x) // a sheet rounds what it shows
			spans[i] = span{s.count + 1, min(s.low, x), max(s.high, x), s.sum + x}
		}
		for i, c := range t.tallies {
			// A column that starts with such a word, and has more, has them as categories.
			isCategory := summaryKind(t.top.cell(i)) != noSummary && (c.summaries > 1 || t.height < 3)
			if kind := summaryKind(r.cell(i)); !isCategory && (kind == anyValue || kind == inRange && within && compared) {
				return fmt.Errorf("line %d, %q, may sum up other rows: remove it or start it with #, or if it is a sample give it another label", r.line, r.cell(i))
			}
		}
		if n == t.height && sums && compared && t.lacksLabel(r) {
			return fmt.Errorf("line %d has an empty cell, and holds the sums of the rows above it: remove it or start it with #, or if it is a sample fill the cell", r.line)
		}
	}
	return nil
}

// roughValue reads a finite cell before the table's decimal mark is settled.
func (t *table) roughValue(cell string) (float64, bool) {
	marks := []byte{'.', ','}
	if t.decimal == ',' {
		marks = marks[1:]
	}
	for _, mark := range marks {
		if z, _, ok := parseNumber(cell, mark); ok {
			return real(z), !math.IsNaN(real(z)) && !math.IsInf(real(z), 0)
		}
	}
	return 0, false
}
