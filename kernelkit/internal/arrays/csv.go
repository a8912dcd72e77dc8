package arrays

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
)

const maxCSVBytes = 1 << 30

// row is a line of a table that is not blank.
type row struct {
	line      int
	cells     []string
	isComment bool
}

// cell returns the cell of column i, which is empty past the row's end.
func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// dialect is how a table is spelled.
type dialect struct {
	separator rune // ' ' is any run of white space
	decimal   byte // 0 if the file does not say
}

var (
	// directive is Excel's line "sep=;", or its like for the decimal mark.
	directive = regexp.MustCompile(`(?m)^"?#? ?(sep|decimal)=([,;|\t. :])"?[,;\t]*$`)
	quoted    = regexp.MustCompile(`"[^"]*"`)
	// numbersOnly matches a line with no words in it.
	numbersOnly = regexp.MustCompile(`^[-+−.,;|"'()\s\deEij]*\d[-+−.,;|"'()\s\deEij]*$`)
)

func readCSV(content *io.SectionReader) (*table, error) {
	if content.Size() > maxCSVBytes {
		return nil, fmt.Errorf("it has %d MiB, and the limit for CSV is %d MiB: save it as .npy", content.Size()>>20, maxCSVBytes>>20)
	}
	source := &text{content: content}
	t := &table{text: source, dialect: source.findDialect()}
	err := t.find()
	if err == nil {
		err = t.checkUnambiguous()
	}
	return t, cmp.Or(source.err, err)
}

// findDialect takes the separator from the lines of numbers, as titles may hold any character.
func (t *text) findDialect() dialect {
	var d dialect
	start, _ := io.ReadAll(io.LimitReader(t.lines(), 4096)) // its errors are kept in t
	for _, match := range directive.FindAllStringSubmatch(string(start), -1) {
		if match[1] == "sep" {
			d.separator = rune(match[2][0])
		} else if match[2] == "," || match[2] == "." {
			d.decimal = match[2][0]
		}
	}
	if d.separator != 0 {
		return d
	}
	var sample []string
	var last string
	for lines := t.lines(); len(sample) < 20 && lines.next(); {
		if line := bytes.TrimSpace(lines.line); len(line) > 0 && line[0] != '#' {
			last = string(line[:min(len(line), 1024)])
			if numbersOnly.MatchString(last) {
				sample = append(sample, last)
			}
		}
	}
	if sample == nil {
		sample = []string{last}
	}
	bare := quoted.ReplaceAllString(strings.ReplaceAll(strings.Join(sample, "\n"), ",\t", ","), "")
	for _, separator := range ";\t|," {
		if strings.ContainsRune(bare, separator) {
			d.separator = separator
			return d
		}
	}
	// A single column may have spaces in its name, and within quotes.
	d.separator = ';'
	if strings.Contains(bare, " ") {
		d.separator = ' '
	}
	return d
}

// split yields the rows that are not blank. The slice of a row's cells is used again for the next.
func (t *text) split(d dialect) iter.Seq[row] {
	return func(yield func(row) bool) {
		add := func(line int, cells []string) bool {
			if len(cells) == 0 || line <= 20 && directive.MatchString(strings.Join(cells, string(d.separator))) {
				return true
			}
			r := d.newRow(line, cells)
			return len(r.cells) == 0 || yield(r)
		}
		lines := t.lines()
		if d.separator == ' ' {
			for line := 1; lines.next() && add(line, strings.Fields(strings.ReplaceAll(string(lines.line), `"`, ""))); line++ {
			}
			return
		}
		reader := csv.NewReader(lines)
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = d.separator, -1, true, d.separator != '\t'
		reader.ReuseRecord = true
		for more := true; more; {
			cells, err := reader.Read()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					t.err = err
				}
				return
			}
			line, _ := reader.FieldPos(0)
			switch {
			case lines.ended && strings.Count(cells[len(cells)-1], "\n") > 1:
				t.err = cmp.Or(t.err, fmt.Errorf("line %d opens a quote that is never closed, which hides the rows below: close or remove it", line))
				return
			case len(cells) == 1 && cells[0] == "" && bytes.HasSuffix(lines.line, []byte("\"\"\n")):
				more = yield(row{line: line, cells: cells}) // how pandas writes a gap in a single column
			default:
				more = add(line, cells)
			}
		}
	}
}

// newRow trims the cells, and drops the empty ones at the end.
func (d dialect) newRow(line int, cells []string) row {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	r := row{line, cells, strings.HasPrefix(cells[0], "#") && !isMissing(cells[0])}
	if r.isComment { // np.savetxt writes its header as a comment
		if cells[0] = strings.TrimLeft(cells[0], "# "); cells[0] == "" && d.separator == ' ' {
			r.cells = cells[1:]
		}
	}
	for len(r.cells) > 0 && r.cells[len(r.cells)-1] == "" {
		r.cells = r.cells[:len(r.cells)-1]
	}
	return r
}
