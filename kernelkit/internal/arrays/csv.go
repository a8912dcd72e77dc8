package arrays

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxCSVBytes = 1 << 30

// row is a line of a table that is not blank.
type row struct {
	line      int
	cells     []string
	isComment bool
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
	data, err := io.ReadAll(transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is neither UTF-8 text nor one of the formats .npy, .npz, .mat, HDF5, .pt and safetensors: save it as one of these")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\ufeff", "").Replace(string(data))
	d := findDialect(text)
	rows, err := d.split(text)
	if err != nil {
		return nil, err
	}
	t, err := findTable(rows, d)
	if err != nil {
		return nil, err
	}
	return t, t.checkUnambiguous()
}

// findDialect takes the separator from the lines of numbers, as titles may hold any character.
func findDialect(text string) dialect {
	var d dialect
	for _, match := range directive.FindAllStringSubmatch(text[:min(len(text), 4096)], -1) {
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
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			last = line[:min(len(line), 1024)]
			if numbersOnly.MatchString(last) {
				sample = append(sample, last)
			}
		}
		if len(sample) == 20 {
			break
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

func (d dialect) split(text string) ([]row, error) {
	var rows []row
	add := func(line int, cells []string) {
		if len(cells) > 0 && (line > 20 || !directive.MatchString(strings.Join(cells, string(d.separator)))) {
			if r := d.newRow(line, cells); len(r.cells) > 0 {
				rows = append(rows, r)
			}
		}
	}
	if d.separator == ' ' {
		for i, line := range strings.Split(text, "\n") {
			add(i+1, strings.Fields(strings.ReplaceAll(line, `"`, "")))
		}
		return rows, nil
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = d.separator, -1, true, d.separator != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if len(cells) == 1 && cells[0] == "" && strings.HasSuffix(text[:reader.InputOffset()], "\"\"\n") {
			rows = append(rows, row{line: line, cells: cells}) // how pandas writes a gap in a single column
		}
		add(line, cells)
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
