package kernelkit

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/oplab/oplab/kernelkit/internal/display"
)

// Table is rows of text and numbers. Text is never read as markup. The numbers
// of a column share one notation and are aligned to the right; nil is an empty cell.
type Table struct {
	Title   string
	Columns []string // the headings; nil for none
	Rows    [][]any
	Note    string // small print under the table
	Digits  int    // significant digits shown; 0 is 3. CSV keeps them all.
	Best    Best   // which numbers are in bold
	Label   string // LaTeX's \label, such as "tab:errors"

	// A [Paper] sets these, for LaTeX.
	wide    bool
	comment string
}

// Add appends a row.
func (t *Table) Add(cells ...any) { t.Rows = append(t.Rows, cells) }

// A notebook shows no more rows than this, half from each end. Files hold them all.
const maxShownRows = 200

func (t Table) width() int {
	if len(t.Columns) == 0 && len(t.Rows) > 0 {
		return len(t.Rows[0])
	}
	return len(t.Columns)
}

func (t Table) check() error {
	if t.width() == 0 {
		return errors.New("the Table is empty: give it Columns or Rows")
	}
	if t.Digits < 0 || t.Digits > 17 {
		return fmt.Errorf("the Table's Digits is %d: it must be from 1 to 17, or 0 for 3", t.Digits)
	}
	for i, row := range t.Rows {
		if len(row) != t.width() {
			return fmt.Errorf("the Table's Rows[%d] has %d cells for %d columns: use nil for an empty cell", i, len(row), t.width())
		}
	}
	return t.Best.check(t.Columns)
}

// cell is a formatted entry.
type cell struct {
	text     string
	isNumber bool
	bold     bool
}

// marked is the cell's spelling, between two marks if it is bold.
func (c cell) marked(before, spelling, after string) string {
	return choose(c.bold, before+spelling+after, spelling)
}

// format returns the cells, and for each column whether it holds a number.
func (t Table) format() (cells [][]cell, numeric []bool) {
	cells, numeric = make([][]cell, len(t.Rows)), make([]bool, t.width())
	for j := range numeric {
		notation := t.notation(j)
		for i, row := range t.Rows {
			c := formatCell(row[j], notation)
			cells[i], numeric[j] = append(cells[i], c), numeric[j] || c.isNumber
		}
	}
	for _, at := range t.bestCells() {
		cells[at[0]][at[1]].bold = true
	}
	return cells, numeric
}

func asFloat(value any) (float64, bool) {
	if v, ok := value.(PlusMinus); ok {
		return v.Mean, true
	}
	if _, named := value.(fmt.Stringer); named || !reflect.ValueOf(value).CanFloat() {
		return 0, false
	}
	// By way of its shortest decimal form, so that a float32 0.1 stays 0.1.
	v, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	return v, err == nil
}

// notation chooses how to write the floats of a column: exactly if they are
// short, such as 0.1 and 0.25; with exponents if any is very small or large.
func (t Table) notation(column int) func(float64) string {
	digits, exponents, short, decimals := cmp.Or(t.Digits, 3), false, true, 0
	for _, row := range t.Rows {
		if v, ok := asFloat(row[column]); ok && v != 0 && math.Abs(v) <= math.MaxFloat64 {
			exponents = exponents || math.Abs(v) < 1e-3 || math.Abs(v) >= 1e7
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
			short = short && (math.Abs(rounded-v) <= 1e-15*math.Abs(v) || v == math.Trunc(v))
			_, fraction, _ := strings.Cut(strconv.FormatFloat(rounded, 'f', -1, 64), ".")
			decimals = max(decimals, len(fraction))
		}
	}
	return func(v float64) string {
		switch {
		case math.IsNaN(v) || math.IsInf(v, 0) || v == 0 && !short:
			return strconv.FormatFloat(v, 'g', -1, 64)
		case exponents && v != 0:
			return scientific(v, digits)
		case exponents:
			return "0"
		case short:
			return groupThousands(strconv.FormatFloat(v, 'f', decimals, 64))
		}
		_, exponent, _ := strings.Cut(scientific(v, digits), "e")
		leading, _ := strconv.Atoi(exponent)
		return groupThousands(strconv.FormatFloat(v, 'f', max(digits-1-leading, 0), 64))
	}
}

func formatCell(value any, notation func(float64) string) cell {
	if v, ok := value.(PlusMinus); ok {
		return cell{text: v.text(notation(v.Mean)), isNumber: true}
	}
	if v, ok := asFloat(value); ok {
		return cell{text: notation(v), isNumber: true}
	}
	switch v := value.(type) {
	case nil:
		return cell{}
	case time.Duration:
		if v >= time.Minute {
			return cell{text: clock(v), isNumber: true}
		}
		if v >= time.Second {
			return cell{text: shortNumber(v.Seconds(), 3) + " s", isNumber: true}
		}
		return cell{text: shortNumber(1000*v.Seconds(), 3) + " ms", isNumber: true}
	case fmt.Stringer:
	default:
		if r := reflect.ValueOf(v); r.CanInt() || r.CanUint() {
			return cell{text: groupThousands(fmt.Sprint(v)), isNumber: true}
		}
	}
	return cell{text: fmt.Sprint(value)}
}

// lines returns the headings, if any, and the rows, as text.
func (t Table) lines(cells [][]cell, write func(cell) string) [][]string {
	var lines [][]string
	if len(t.Columns) > 0 {
		headings := make([]cell, len(t.Columns))
		for j, heading := range t.Columns {
			headings[j].text = heading
		}
		cells = append([][]cell{headings}, cells...)
	}
	for _, row := range cells {
		line := make([]string, len(row))
		for j, c := range row {
			line[j] = write(c)
		}
		lines = append(lines, line)
	}
	return lines
}

// shown is format with the middle of a long table left out.
func (t Table) shown() (cells [][]cell, numeric []bool) {
	cells, numeric = t.format()
	if hidden := len(cells) - maxShownRows; hidden > 1 {
		gap := make([]cell, t.width())
		gap[0].text = fmt.Sprintf("… %d more rows", hidden)
		cells = append(append(cells[:maxShownRows/2], gap), cells[maxShownRows/2+hidden:]...)
	}
	return cells, numeric
}

// String returns the table as aligned plain text.
func (t Table) String() string {
	if err := t.check(); err != nil {
		return err.Error()
	}
	cells, numeric := t.shown()
	lines, widths := t.lines(cells, func(c cell) string { return display.OneLine(c.text) }), make([]int, t.width())
	for _, line := range lines {
		for j, text := range line {
			widths[j] = max(widths[j], utf8.RuneCountInString(text))
		}
	}
	out := []string{t.Title}
	for i, line := range lines {
		rule := make([]string, len(line))
		for j, text := range line {
			line[j], rule[j] = fmt.Sprintf("%-*s", widths[j], text), strings.Repeat("─", widths[j])
			if numeric[j] {
				line[j] = fmt.Sprintf("%*s", widths[j], text)
			}
		}
		out = append(out, strings.TrimRight(strings.Join(line, "  "), " "))
		if i == 0 && len(t.Columns) > 0 {
			out = append(out, strings.Join(rule, "  "))
		}
	}
	return strings.Trim(strings.Join(append(out, t.Note), "\n"), "\n")
}

func (t Table) html() string {
	cells, numeric := t.shown()
	var out strings.Builder
	fmt.Fprintf(&out, `<div class="oplab-table %s">`, display.Verbatim)
	if t.Title != "" {
		fmt.Fprintf(&out, `<div style="font-weight:600;margin:0.4em 0">%s</div>`, html.EscapeString(t.Title))
	}
	out.WriteString(`<table style="margin:0 0 0.4em 0;table-layout:auto;font-variant-numeric:tabular-nums">`)
	for i, line := range t.lines(cells, func(c cell) string { return c.marked("<b>", html.EscapeString(c.text), "</b>") }) {
		tag, before, after := "td", "<tr>", "</tr>"
		if i == 0 && len(t.Columns) > 0 {
			tag, before, after = "th", "<thead><tr>", "</tr></thead>"
		}
		out.WriteString(before)
		for j, text := range line {
			fmt.Fprintf(&out, `<%s style="text-align:%s">%s</%[1]s>`, tag, choose(numeric[j], "right", "left"), text)
		}
		out.WriteString(after)
	}
	out.WriteString("</table>")
	if t.Note != "" {
		fmt.Fprintf(&out, `<div style="font-size:90%%;opacity:0.7;max-width:60em">%s</div>`, html.EscapeString(t.Note))
	}
	return out.String() + "</div>"
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
