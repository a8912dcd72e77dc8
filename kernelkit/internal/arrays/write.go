package arrays

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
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
	err := a.checkFilled()
	if err == nil {
		err = disk.Replace(path, func(w io.Writer) error { return writers[strings.ToLower(filepath.Ext(path))](w, a) })
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// WriteParts is like [Write], but the values come in parts along the first axis, so that
// the whole is held only for CSV. fill calls add for each part in order, and all parts have
// one type. An error from fill is returned as it is, and leaves the old file as it was.
func WriteParts(path string, shape []int, fill func(add func(Array) error) error) error {
	if err := CheckOutput(path); err != nil {
		return err
	}
	var fillErr error
	err := disk.Replace(path, func(w io.Writer) (err error) {
		isCSV := strings.EqualFold(filepath.Ext(path), ".csv")
		whole, missing := Array{Shape: shape}, int64(0)
		add := func(part Array) (err error) {
			isFirst := whole.dtype == dtype{}
			if isFirst {
				whole.dtype, whole.Columns = part.dtype, part.Columns
				room := int64(maxFileBytes)
				if isCSV {
					room = 0
				}
				missing, err = layout{shape: shape, dtype: part.dtype}.sizeWithin(room)
			}
			missing -= int64(len(part.raw))
			switch err = cmp.Or(err, part.checkFilled()); {
			case err != nil:
			case part.dtype != whole.dtype:
				err = fmt.Errorf("a part of %s follows one of %s", part.dtype, whole.dtype)
			case missing < 0 || len(part.Shape) != len(shape) || len(shape) > 0 && !slices.Equal(part.Shape[1:], shape[1:]):
				err = fmt.Errorf("a part of %s does not fit in the shape %s", FormatShape(part.Shape), FormatShape(shape))
			case isCSV && len(shape) > 2:
				err = writeCSV(w, whole) // which refuses it before the other parts are made
			case isCSV:
				whole.raw = append(whole.raw, part.raw...)
			case isFirst:
				err = writeNPY(w, Array{Shape: shape, dtype: part.dtype, raw: part.raw})
			default:
				_, err = w.Write(part.raw)
			}
			return err
		}
		fillErr = fill(func(part Array) error {
			if err == nil {
				err = add(part)
			}
			return err
		})
		switch {
		case err != nil:
			fillErr = nil
		case fillErr != nil:
			err = fillErr
		case missing > 0 || whole.dtype == dtype{}:
			err = errors.New("its parts do not fill the shape " + FormatShape(shape))
		case isCSV:
			err = writeCSV(w, whole)
		}
		return err
	})
	if err != nil && fillErr == nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return fillErr
}

func (a Array) checkFilled() error {
	size, err := layout{shape: a.Shape, dtype: a.dtype}.size()
	if err == nil && (size != int64(len(a.raw)) || a.dtype == dtype{}) {
		err = fmt.Errorf("%d values do not fill the shape %s", a.Len(), FormatShape(a.Shape))
	}
	return err
}
