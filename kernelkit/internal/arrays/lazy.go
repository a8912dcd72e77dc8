package arrays

import (
	"context"
	"io"
	"slices"
)

// Lazy is an array that stays in its file until parts of it are asked for.
type Lazy struct {
	Shape   []int
	Columns []string
	Ragged  string

	whole Array
}

// Open finds the array that spec names.
func Open(ctx context.Context, spec string, progress io.Writer) (*Lazy, error) {
	a, err := Read(ctx, spec, progress)
	if err != nil {
		return nil, err
	}
	return &Lazy{Shape: a.Shape, Columns: a.Columns, whole: a}, nil
}

// DType returns NumPy's name for the element type.
func (l *Lazy) DType() string { return l.whole.DType() }

// IsComplex reports whether the elements are complex.
func (l *Lazy) IsComplex() bool { return l.whole.IsComplex() }

// Slab reads entries first … first+count−1 of one axis.
func (l *Lazy) Slab(axis, first, count int) (Array, error) {
	a, entry := l.whole, l.whole.dtype.size
	for _, n := range l.Shape[axis+1:] {
		entry *= n
	}
	a.Shape, a.raw = slices.Clone(l.Shape), nil
	a.Shape[axis] = count
	for run := range slices.Chunk(l.whole.raw, max(1, entry*l.Shape[axis])) {
		a.raw = append(a.raw, run[first*entry:(first+count)*entry]...)
	}
	return a, nil
}

// Direct reports that single entries of the axis can be read cheaply in any order.
func (l *Lazy) Direct(axis int) bool { return false }

// Close releases the file.
func (l *Lazy) Close() {}

// SameColumns reports whether two tables' names agree.
func SameColumns(a, b []string) bool { return a == nil || b == nil || sameNames(a, b) }

// WriteParts is like [Write], but the values come in parts along the first axis.
func WriteParts(path string, shape []int, fill func(add func(Array) error) error) error {
	whole := Array{Shape: shape}
	if err := fill(func(a Array) error {
		whole.dtype, whole.Columns, whole.raw = a.dtype, a.Columns, append(whole.raw, a.raw...)
		return nil
	}); err != nil {
		return err
	}
	return Write(path, whole)
}
