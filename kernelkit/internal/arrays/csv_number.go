package arrays

import (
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
	if _, _, withPoint := parseNumber(cell, '.'); withPoint {
		return true
	}
	_, _, withComma := parseNumber(cell, ',')
	return withComma
}
