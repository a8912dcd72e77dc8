package arrays

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Read returns the array that spec names, as FILE or FILE:NAME. NAME is needed
// if the file holds several arrays; for a CSV file it picks columns, as in
// "table.csv:t,f", in any letter case.
//
// A NAME with *, which does not cross a /, stacks the arrays that match along a new first
// axis, with 2 before 10. A slice in NumPy's basic indexing may follow, as in
// "runs.h5:*/u[:100, ::2]". A real name that holds such characters wins.
//
// Errors name the file. Warnings go to progress, which may be nil, as does word
// that the first MATLAB, HDF5 or PyTorch file installs Python packages.
func Read(ctx context.Context, spec string, progress io.Writer) (Array, error) {
	path, rest := splitSpec(spec)
	f, err := open(ctx, path, progress)
	if err != nil {
		return Array{}, err
	}
	defer f.close()
	m, slice, err := f.find(rest)
	if err != nil {
		return Array{}, err
	}
	if s, ok := m.source.(stack); ok && s.odd != nil {
		m.err = shapesDiffer(s.members[0], *s.odd)
	}
	if slice != "" {
		l, err := newLazy(ctx, spec, m, slice)
		if err != nil {
			return Array{}, err
		}
		return l.read(l.member, l.selection)
	}
	a, err := m.load()
	if err != nil {
		return Array{}, fmt.Errorf("%s: %w", spec, err)
	}
	a.source = spec
	return a, nil
}

// ReadJoined reads each spec as [Read] does, and joins the arrays along their
// first axis in the order given. Their other axes must agree. Differing element
// types become float64, or complex128 if one is complex.
func ReadJoined(ctx context.Context, specs []string, progress io.Writer) (Array, error) {
	switch len(specs) {
	case 0:
		return Array{}, errors.New("no file was named")
	case 1:
		return Read(ctx, specs[0], progress)
	}
	var parts []Array
	var joined layout
	for i, spec := range specs {
		a, err := Read(ctx, spec, progress)
		if err != nil {
			return Array{}, err
		}
		parts = append(parts, a)
		switch first := parts[0]; {
		case len(a.Shape) == 0:
			return Array{}, fmt.Errorf("%s is a scalar, so it has no first axis to be joined along", spec)
		case i == 0:
			joined = layout{shape: slices.Clone(a.Shape), dtype: a.dtype}
			continue
		case !slices.Equal(a.Shape[1:], first.Shape[1:]):
			return Array{}, fmt.Errorf("%s is %s and %s is %s: files that are joined may differ only in their first axis",
				first.source, FormatShape(first.Shape), spec, FormatShape(a.Shape))
		case !SameColumns(a.Columns, first.Columns):
			return Array{}, fmt.Errorf("%s has the columns %q and %s has %q: give them the same, or pick them as FILE:A,B",
				first.source, first.Columns, spec, a.Columns)
		case a.dtype == joined.dtype:
		case a.IsComplex() || joined.dtype.kind == 'c':
			joined.dtype = dtype{'c', 16}
		default:
			joined.dtype = dtype{'f', 8}
		}
		joined.shape[0] += a.Shape[0]
		if _, err := joined.size(); err != nil {
			return Array{}, fmt.Errorf("%s to %s joined: %w", specs[0], spec, err)
		}
	}
	raws := mapped(parts, func(a Array) []byte {
		switch {
		case a.dtype == joined.dtype:
			return a.raw
		case joined.dtype.kind == 'c':
			return New(a.Complex128s()).raw
		}
		values, _ := a.Float64s()
		return New(values).raw
	})
	return Array{joined.shape, parts[0].Columns, strings.Join(specs, " with "), joined.dtype, slices.Concat(raws...)}, nil
}
