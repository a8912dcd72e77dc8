package arrays

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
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
// a.Columns is set. [Read] gives back the same names and values.
// Complex numbers are spelled 1.5-2j, which NumPy reads with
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
