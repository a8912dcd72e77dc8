package arrays

import (
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/oplab/oplab/operators/device/disk"
)

var writers = map[string]func(io.Writer, Array) error{".npy": writeNPY, ".csv": writeCSV}

// CheckOutput reports whether path is fit for [Write], so that a command can fail before its work.
func CheckOutput(path string) error {
	if writers[strings.ToLower(filepath.Ext(path))] == nil {
		return fmt.Errorf("cannot write %s: end the name with .npy or .csv", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it exists and is not an ordinary file", path)
	}
	return nil
}

// Write saves a as .npy or CSV, by path's extension, with every digit. It
// replaces the file whole or not at all.
//
// CSV takes up to two axes, with a vector as one column, and has a header if
// a.Columns is set. Complex numbers are spelled 1.5-2j, which NumPy reads with
// np.loadtxt(path, dtype=complex, delimiter=",").
func Write(path string, a Array) error {
	if err := CheckOutput(path); err != nil {
		return err
	}
	size, err := layout{shape: a.Shape, dtype: a.dtype}.size()
	if err == nil && (size != int64(len(a.raw)) || a.dtype == dtype{}) {
		err = fmt.Errorf("%d values do not fill the shape %s", a.Len(), FormatShape(a.Shape))
	}
	if err == nil {
		err = disk.Replace(path, func(w io.Writer) error { return writers[strings.ToLower(filepath.Ext(path))](w, a) })
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func writeCSV(w io.Writer, a Array) error {
	width := 1
	if len(a.Shape) == 2 {
		width = a.Shape[1]
	}
	switch {
	case len(a.Shape) > 2:
		return fmt.Errorf("CSV holds two axes at most, and the array is %s: write .npy", FormatShape(a.Shape))
	case a.Columns != nil && len(a.Columns) != width:
		return fmt.Errorf("%d names for %d columns", len(a.Columns), width)
	}
	table := csv.NewWriter(w)
	if a.Columns != nil {
		if err := table.Write(mapped(a.Columns, asText)); err != nil {
			return err
		}
	}
	cell, row := cellFormatter(a), make([]string, width)
	for start := 0; start < a.Len(); start += width {
		for i := range row {
			row[i] = cell(start + i)
		}
		if err := table.Write(row); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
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
