package arrays

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

func writeCSV(w io.Writer, a Array) error {
	width := 1
	if len(a.Shape) == 2 {
		width = a.Shape[1]
	}
	switch {
	case len(a.Shape) > 2:
		return fmt.Errorf("CSV holds two axes at most, and the array is %s: write .npy", FormatShape(a.Shape))
	case a.Len() == 0:
		return fmt.Errorf("CSV cannot hold an empty array, and this is %s: write .npy", FormatShape(a.Shape))
	case a.Columns != nil && len(a.Columns) != width:
		return fmt.Errorf("%d names for %d columns", len(a.Columns), width)
	}
	height, cell, cells := a.Len()/width, cellFormatter(a), make([]string, width)
	line := func(n int) string { // numbers need no quotes
		for i := range cells {
			cells[i] = cell(n*width + i)
		}
		if n == 0 && a.Columns == nil && height > 1 && isColumnNumbers(cells) {
			cells[0] = "0.0" // or the row would look like a header from pandas
		}
		return strings.Join(cells, ",") + "\n"
	}
	if a.Columns != nil {
		var sample strings.Builder
		for n := range min(height, 20) {
			sample.WriteString(line(n))
		}
		header, err := headerLine(a.Columns, sample.String())
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, header); err != nil {
			return err
		}
	}
	for n := range height {
		if _, err := io.WriteString(w, line(n)); err != nil {
			return err
		}
	}
	return nil
}

// headerLine returns the plainest spelling of names that is read back as such above the sample's rows.
// Names that look like values go in a comment, as np.savetxt writes a header.
func headerLine(names []string, sample string) (string, error) {
	for _, prefix := range []string{"", "# "} {
		cells := mapped(names, asText)
		cells[0] = prefix + cells[0]
		var plain strings.Builder
		_ = csv.NewWriter(&plain).WriteAll([][]string{cells}) // a Builder never fails
		quoted := mapped(cells, func(cell string) string { return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` })
		for _, header := range []string{plain.String(), strings.Join(quoted, ",") + "\n"} {
			t, err := readCSV(io.NewSectionReader(strings.NewReader(header+sample), 0, int64(len(header)+len(sample))))
			if err == nil && t.doubt == nil && slices.Equal(t.names, names) && len(t.columns) == len(names) && t.height == strings.Count(sample, "\n") {
				return header, nil
			}
		}
	}
	return "", fmt.Errorf("the column names %.40q would not be read back from CSV: rename them, or write .npy", names)
}

// asText keeps a spreadsheet from running a name as a formula.
func asText(name string) string {
	if strings.IndexAny(name, "=+-@\t\r") == 0 {
		return "'" + name
	}
	return name
}

// cellFormatter spells element i so that reading it as float64 gives its exact value.
func cellFormatter(a Array) func(i int) string {
	float := func(x float64) string {
		if x > -1e15 && x < 1e15 && x == float64(int64(x)) {
			return strconv.FormatFloat(x, 'f', -1, 64)
		}
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(x, 'g', -1, 64)), "+")
	}
	switch {
	case a.IsComplex():
		values := a.Complex128s()
		return func(i int) string {
			return strings.Replace(float(real(values[i]))+"+"+float(imag(values[i]))+"j", "+-", "-", 1)
		}
	case a.dtype == dtype{'i', 8}:
		return func(i int) string { return strconv.FormatInt(view[int64](a.raw)[i], 10) }
	case a.dtype == dtype{'u', 8}:
		return func(i int) string { return strconv.FormatUint(view[uint64](a.raw)[i], 10) }
	}
	values, _ := a.Float64s()
	return func(i int) string { return float(values[i]) }
}
