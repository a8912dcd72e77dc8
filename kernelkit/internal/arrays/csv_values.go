package arrays

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
)

// place is a cell of the columns that are read.
type place struct {
	index        int // in the array
	line, column int // from 1
	cell         string
}

func (t *table) cells() iter.Seq[place] {
	return func(yield func(place) bool) {
		index := 0
		for r := range t.rows() {
			for _, i := range t.columns {
				if !yield(place{index, r.line, i + 1, r.cell(i)}) {
					return
				}
				index++
			}
		}
	}
}

// parse reads the cells with the one decimal mark that fits them all.
func (t *table) parse() (Array, error) {
	a := Array{Shape: []int{t.height, len(t.columns)}}
	misfit, err := t.fill(&a, cmp.Or(t.decimal, '.'))
	switch {
	case err != nil || t.decimal != 0:
	case misfit == nil:
		err = t.checkOneReading(a)
	default:
		withPoint := misfit
		if misfit, err = t.fill(&a, ','); misfit != nil && misfit.index <= withPoint.index {
			misfit = withPoint
		}
	}
	if err = cmp.Or(t.err, err); err == nil && misfit != nil {
		err = misfit.explain()
	}
	if err != nil {
		return Array{}, err
	}
	return a, nil
}

// fill sets a's values under one decimal mark, as far as the first cell that does not fit.
func (t *table) fill(a *Array, decimal byte) (misfit *place, err error) {
	allocate := func(kind dtype) error {
		size, err := layout{shape: a.Shape, dtype: kind}.size()
		if err == nil {
			a.dtype, a.raw = kind, make([]byte, size)
		}
		return err
	}
	if a.raw == nil {
		if err := allocate(dtype{'f', 8}); err != nil {
			return nil, err
		}
	}
	changed := errors.New("it changed while it was read: try again once it is written")
	count, values, filled := a.Len(), view[float64](a.raw), 0
	for p := range t.cells() {
		z, isComplex, ok := parseNumber(p.cell, decimal)
		switch {
		case !ok:
			return new(p), nil
		case p.index >= count:
			return nil, changed
		case a.IsComplex():
			values[2*p.index], values[2*p.index+1] = real(z), imag(z)
		case isComplex:
			if err := allocate(dtype{'c', 16}); err != nil {
				return nil, err
			}
			return t.fill(a, decimal)
		default:
			values[p.index] = real(z)
		}
		// Left alone, Go lets the spent lines grow as large as the array before it frees them.
		if filled++; filled%max(1<<18, count/64) == 0 {
			runtime.GC()
		}
	}
	if filled < count {
		return nil, changed
	}
	return nil, nil
}

// checkOneReading refuses a table that gave a with decimal points, and gives other values with decimal commas.
func (t *table) checkOneReading(a Array) (err error) {
	values, step := view[float64](a.raw), a.dtype.size/8
	// Only where semicolons are usual might 1.500 mean 1500.
	marks := ","
	if t.separator == ';' && t.width() > 1 {
		marks = ",."
	}
	for p := range t.cells() {
		z, _, ok := parseNumber(p.cell, ',')
		if !ok || p.index >= a.Len() {
			return nil
		}
		if x := values[step*p.index]; err == nil && x != real(z) && strings.ContainsAny(p.cell, marks) {
			err = fmt.Errorf("line %d: %q may be %v or %v: add the first line decimal=. or decimal=, to say which mark is decimal", p.line, p.cell, x, real(z))
		}
	}
	return err
}

func (p place) explain() error {
	switch {
	case p.cell == "" || isMissing(p.cell):
		return fmt.Errorf("line %d, column %d has no value (%q): fill it in, or write nan", p.line, p.column, p.cell)
	case isNumber(p.cell):
		return fmt.Errorf("line %d, column %d: %q has another decimal mark than the rest: use points or commas throughout", p.line, p.column, p.cell)
	}
	return fmt.Errorf("line %d, column %d: %.40q is not a number: write it like -1.5e3, start a line of notes with #, or pick columns as FILE:A,B", p.line, p.column, p.cell)
}
