package arrays

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// survey is what one pass learns of a table's rows.
type survey struct {
	height       int
	top, ragged  row // the first row, and the first of another width
	tallies      []tally
	mayHaveTotal bool // a row is labelled like a total, or the last lacks a cell that the others have
}

// tally counts the kinds of cell in a column. Words, whole and counted stop at the first cell of another kind.
type tally struct {
	filled, words, whole, counted int
	countsFrom                    int // 0 or 1
	summaries                     int // labels such as Total
	hasLetter                     bool
}

func (c *tally) add(cell string) {
	if c.filled == 0 && cell == "1" {
		c.countsFrom = 1
	}
	if c.words == c.filled && isWords(cell) {
		c.words++
		c.hasLetter = c.hasLetter || strings.ContainsFunc(cell, unicode.IsLetter)
	}
	if c.whole == c.filled && isWhole(cell) {
		c.whole++
	}
	if c.counted == c.filled && cell == strconv.Itoa(c.countsFrom+c.filled) {
		c.counted++
	}
	if summaryKind(cell) != noSummary {
		c.summaries++
	}
	c.filled++
}

func (c tally) isNotes() bool { return c.words == c.filled && c.hasLetter }

func (t *table) takeSurvey() error {
	var s survey
	var last row
	for r := range t.rows() {
		switch {
		case s.height == 0:
			s.top = r.clone()
		case len(r.cells) == len(s.top.cells):
		case !r.isData():
			return fmt.Errorf("line %d is text, %.40q, after the numbers began: remove it, or start it with #", r.line, strings.Join(r.cells, " "))
		case s.ragged.line == 0:
			s.ragged = r.clone()
		}
		s.tallies = append(s.tallies, make([]tally, max(0, len(r.cells)-len(s.tallies)))...)
		for i, cell := range r.cells {
			if cell != "" {
				s.tallies[i].add(cell)
			}
		}
		s.height++
		last.cells = append(last.cells[:0], r.cells...)
	}
	t.survey = s
	t.mayHaveTotal = s.lacksLabel(last) || slices.ContainsFunc(s.tallies, func(c tally) bool { return c.summaries > 0 })
	return nil
}

// lacksLabel reports whether r is alone in having no cell in some column.
func (s survey) lacksLabel(r row) bool {
	for i, c := range s.tallies {
		if c.filled == s.height-1 && r.cell(i) == "" {
			return true
		}
	}
	return false
}

func (r row) clone() row {
	r.cells = slices.Clone(r.cells)
	return r
}
