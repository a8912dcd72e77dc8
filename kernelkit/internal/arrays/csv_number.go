package arrays

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// respell turns other typography into Go's, and Fortran's exponent letter.
	respell = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "D", "e", "d", "e", "j", "i", "J", "i", "+-", "-")
	// grouped matches thousands separators, for each decimal mark.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,' ])\d{3}(?:[,' ]\d{3})*(?:\.\d*)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.' ])\d{3}(?:[.' ]\d{3})*(?:,\d*)?$`),
	}
	spacedSign = regexp.MustCompile(` ?([-+]) ?`)
)

// parseNumber reads a cell that has the given decimal mark.
func parseNumber(cell string, decimal byte) (z complex128, isComplex, ok bool) {
	if strings.ContainsAny(cell, "_xX") { // Go's syntax, not a table's
		return 0, false, false
	}
	if decimal == '.' || !strings.Contains(cell, ".") {
		plain := cell
		if decimal == ',' {
			plain = strings.Replace(cell, ",", ".", 1)
		}
		if x, err := strconv.ParseFloat(plain, 64); err == nil {
			return complex(x, 0), false, true
		}
	}
	cell = respell.Replace(cell)
	if match := grouped[decimal].FindStringSubmatch(cell); match != nil {
		cell = strings.ReplaceAll(cell, match[1], "")
	}
	if decimal == ',' {
		if strings.Contains(cell, ".") {
			return 0, false, false
		}
		cell = strings.ReplaceAll(cell, ",", ".")
	}
	if strings.EqualFold(cell, "-nan") { // as C prints it
		cell = cell[1:]
	}
	if isComplex = strings.HasSuffix(strings.TrimSuffix(cell, ")"), "i"); !isComplex {
		x, err := strconv.ParseFloat(cell, 64) // not (1.5), which is negative in accounts
		return complex(x, 0), false, err == nil
	}
	if strings.Contains(cell, " ") {
		cell = spacedSign.ReplaceAllString(cell, "$1")
	}
	z, err := strconv.ParseComplex(cell, 128)
	return z, true, err == nil
}

func isNumber(cell string) bool {
	_, _, withPoint := parseNumber(cell, '.')
	_, _, withComma := parseNumber(cell, ',')
	return withPoint || withComma
}

// reading is a table's values under one decimal mark, as far as the first cell that does not fit.
type reading struct {
	values    []complex128
	isComplex bool
}

func (t *table) readCells(decimal byte) reading {
	var r reading
	for _, row := range t.rows {
		for _, i := range t.columns {
			z, isComplex, ok := parseNumber(row.cells[i], decimal)
			if !ok {
				return r
			}
			r.values, r.isComplex = append(r.values, z), r.isComplex || isComplex
		}
	}
	return r
}

// parse reads the cells with the one decimal mark that fits them all.
func (t *table) parse() (Array, error) {
	rows, width := t.rows, len(t.columns)
	count := len(rows) * width
	at := func(i int) (line, column int, cell string) {
		return rows[i/width].line, t.columns[i%width] + 1, rows[i/width].cells[t.columns[i%width]]
	}
	var best reading
	if t.decimal != ',' {
		best = t.readCells('.')
	}
	if t.decimal != '.' {
		comma := t.readCells(',')
		for i := 0; len(best.values) == count && len(comma.values) == count && i < count; i++ {
			// Only where semicolons are usual might 1.500 mean 1500.
			line, _, cell := at(i)
			if best.values[i] != comma.values[i] && (strings.Contains(cell, ",") || strings.Contains(cell, ".") && t.separator == ';' && len(rows[0].cells) > 1) {
				return Array{}, fmt.Errorf("line %d: %q may be %v or %v: add the first line decimal=. or decimal=, to say which mark is decimal",
					line, cell, real(best.values[i]), real(comma.values[i]))
			}
		}
		if len(comma.values) > len(best.values) {
			best = comma
		}
	}
	if len(best.values) < count {
		switch line, column, cell := at(len(best.values)); {
		case cell == "" || isMissing(cell):
			return Array{}, fmt.Errorf("line %d, column %d has no value (%q): fill it in, or write nan", line, column, cell)
		case isNumber(cell):
			return Array{}, fmt.Errorf("line %d, column %d: %q has another decimal mark than the rest: use points or commas throughout", line, column, cell)
		default:
			return Array{}, fmt.Errorf("line %d, column %d: %.40q is not a number: write it like -1.5e3, start a line of notes with #, or pick columns as FILE:A,B", line, column, cell)
		}
	}
	if best.isComplex {
		return New(best.values, len(rows), width), nil
	}
	return New(mapped(best.values, func(z complex128) float64 { return real(z) }), len(rows), width), nil
}
