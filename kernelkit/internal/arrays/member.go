package arrays

import (
	"bytes"
	"io"
)

// member is one array of a file, not yet read. Unless it has err, it has source or loadWhole.
type member struct {
	name      string
	layout    layout
	err       error // why it cannot be read, if so
	source    source
	loadWhole func() (Array, error) // for a format that has no parts; only this tells the true type
	medium    medium
}

// medium is what stands between a member and its values, from the least to the most.
type medium int

const (
	plainFile medium = iota
	memory
	inflation
	pythonProcess
)

// source gives parts of an array. It is safe for concurrent use.
type source interface {
	// read takes a box that is not empty, and is within the array and the limits.
	read(box) (Array, error)
	// cost estimates the bytes that read would go through.
	cost(box) float64
}

func (m member) load() (Array, error) {
	switch {
	case m.err != nil:
		return Array{}, m.err
	case m.source == nil:
		return m.loadWhole()
	}
	return m.read(wholeBox(m.layout.shape))
}

// read returns a box of a member that has a source, if it fits in memory.
func (m member) read(b box) (Array, error) {
	size, err := layout{shape: b.shape(), dtype: m.layout.dtype}.size()
	if size == 0 {
		return Array{Shape: b.shape(), dtype: m.layout.dtype.native()}, err
	}
	return m.source.read(b)
}

// withSource loads a member that has no source, and also returns its columns' names.
func (m member) withSource() (member, []string, error) {
	if m.err != nil || m.source != nil {
		return m, nil, m.err
	}
	a, err := m.loadWhole()
	if m.layout.shape = a.Shape; m.layout.dtype.native() != a.dtype {
		m.layout.dtype = a.dtype
	}
	m.source, m.medium = packed(layout{shape: a.Shape, dtype: a.dtype}, bytes.NewReader(a.raw), 0), memory
	return m, a.Columns, err
}

// strided is a source whose elements lie at even distances in a file. All are in bytes.
type strided struct {
	layout  layout
	file    io.ReaderAt
	offset  int
	strides []int
}

// packed returns the source of an array that has no gaps.
func packed(l layout, file io.ReaderAt, offset int64) strided {
	return strided{l, file, int(offset), stridesOf(l.shape, l.dtype.size, l.columnMajor)}
}

func (s strided) plan(b box) (g gathering, offset int) {
	size := s.layout.dtype.size
	moves := movesOf(b.shape(), s.strides, stridesOf(b.shape(), size, false))
	for axis, along := range b {
		offset += along.start * s.strides[axis]
		moves[axis].from *= along.step
	}
	return planGathering(moves, size), s.offset + offset
}

func (s strided) read(b box) (Array, error) {
	g, offset := s.plan(b)
	raw := make([]byte, b.len()*s.layout.dtype.size)
	if err := g.run(raw, s.file, offset); err != nil {
		return Array{}, err
	}
	return s.layout.decode(raw, b.shape()), nil
}

func (s strided) cost(b box) float64 {
	g, _ := s.plan(b)
	return g.cost()
}
