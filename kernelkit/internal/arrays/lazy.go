package arrays

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
)

// Lazy is an array that stays in its file until parts of it are asked for.
// CSV, MATLAB before 7.3, PyTorch before 1.6 and pipes are held in memory instead.
type Lazy struct {
	// Shape is that after any stack and slice.
	Shape []int
	// Columns is as in [Array].
	Columns []string
	// Ragged is empty, or words such as `"0/x" has 120 rows and "1/x" has 98` if a stack was padded with NaN.
	Ragged string

	ctx       context.Context
	spec      string
	closeFile func()
	member    member
	columns   []string // of member
	selection selection

	mutex  sync.Mutex
	copies map[int]*regrouped // by the member's axis: nil if it needs none. Close drops the map.
}

// Open finds the array that spec names, as [Read] does. Stacked arrays may differ in the length of their
// first axis: they are padded with NaN to the longest, and so integers become float64.
// ctx must outlive the slabs of any axis that is not [Lazy.Direct].
func Open(ctx context.Context, spec string, progress io.Writer) (*Lazy, error) {
	path, rest := splitSpec(spec)
	f, err := open(ctx, path, progress)
	if err != nil {
		return nil, err
	}
	var l *Lazy
	m, slice, err := f.find(rest)
	if err == nil {
		l, err = newLazy(ctx, spec, m, slice)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	if f.reader != nil && l.member.medium != pythonProcess {
		_ = f.reader.stop()
	}
	l.closeFile = f.close
	return l, nil
}

func newLazy(ctx context.Context, spec string, m member, slice string) (*Lazy, error) {
	l := &Lazy{ctx: ctx, spec: spec, copies: map[int]*regrouped{}}
	var err error
	if l.member, l.columns, err = m.withSource(); err == nil {
		l.selection, err = parseSlice(slice, l.member.layout.shape)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec, err)
	}
	l.Shape, l.Columns = l.selection.shape(), l.selection.columns(l.columns)
	if s, ok := m.source.(stack); ok && s.odd != nil {
		first := s.members[0]
		l.Ragged = fmt.Sprintf("%q has %d rows and %q has %d", first.name, first.layout.shape[0], s.odd.name, s.odd.layout.shape[0])
	}
	return l, nil
}

// DType returns NumPy's name for the element type of the slabs, such as "float32".
func (l *Lazy) DType() string { return l.member.layout.dtype.native().String() }

// IsComplex reports whether the elements are complex.
func (l *Lazy) IsComplex() bool { return l.member.layout.dtype.kind == 'c' }

// Slab reads entries first … first+count−1 of one axis, whole along the others, in row-major order.
// It is safe for concurrent use, and the caller owns the values.
//
// If the axis is not [Lazy.Direct], walk it in rising order, in slabs of about 64 MB. Where each of those
// would go through much of the file, the first call makes a temporary copy of the array in oplab's home.
func (l *Lazy) Slab(axis, first, count int) (Array, error) {
	s, m := l.selection, l.member
	shape := s.shape()
	if axis < 0 || axis >= len(shape) || first < 0 || count < 0 || count > shape[axis]-first {
		return Array{}, fmt.Errorf("%s is %s, so it has no %d entries from %d along axis %d", l.spec, FormatShape(shape), count, first, axis)
	}
	if count == 0 && s.axes[axis] == newAxis {
		shape[axis] = 0
		return Array{Shape: shape, source: l.spec, dtype: m.layout.dtype.native()}, nil
	}
	if stored := s.axes[axis]; stored != newAxis {
		if s.reversed[stored] {
			first = shape[axis] - first - count
		}
		s.box = s.box.part(stored, first, count)
		if copied, err := l.copyFor(axis); err != nil {
			return Array{}, fmt.Errorf("%s: %w", l.spec, err)
		} else if copied != nil {
			m.source = copied
		}
	}
	return l.read(m, s)
}

func (l *Lazy) read(m member, s selection) (Array, error) {
	a, err := m.read(s.box)
	if err != nil {
		return Array{}, fmt.Errorf("%s: %w", l.spec, err)
	}
	a.source = l.spec
	return s.arrange(a, l.columns), nil
}

// copyFor returns the copy from which slabs of an axis are read, or nil if the file serves.
func (l *Lazy) copyFor(axis int) (copied *regrouped, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.copies == nil {
		return nil, os.ErrClosed
	}
	stored := l.selection.axes[axis]
	copied, known := l.copies[stored]
	if !known && l.member.medium != memory && !l.Direct(axis) && l.member.isInterleaved(l.selection.box, stored) {
		if copied, err = l.member.regroup(l.ctx, l.selection.box, stored); err != nil {
			return nil, err
		}
	}
	l.copies[stored] = copied
	return copied, nil
}

// Direct reports that single entries of the axis can be read in any order at about the cost of their own bytes, by plain
// file reads that need no Python process and no live ctx. The caller then keeps the Lazy open for as long as it likes.
func (l *Lazy) Direct(axis int) bool {
	s := l.selection
	if l.member.medium != plainFile || axis < 0 || axis >= len(s.axes) {
		return false
	}
	entry := s.box
	if s.axes[axis] != newAxis {
		entry = entry.part(s.axes[axis], 0, 1)
	}
	// Four times its bytes lets every second point of a plane through.
	return s.box.len() == 0 || l.member.source.cost(entry) <= 4*float64(entry.len()*l.member.layout.dtype.size+readCost)
}

// Close releases the file, and any Python process or temporary copy. It may be called again.
func (l *Lazy) Close() {
	l.closeFile()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, copied := range l.copies {
		if copied != nil {
			_ = copied.spool.Close()
		}
	}
	l.copies = nil
}
