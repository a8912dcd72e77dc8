package arrays

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"slices"
)

// Summary describes one array of a file.
type Summary struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
	DType string `json:"dtype"`
	// Min and Max span the finite elements, or their moduli if they are complex.
	// They are float64, or exact for int64 and uint64, and nil if there are none.
	Min any `json:"min"`
	Max any `json:"max"`
	// NonFinite counts NaNs and infinities.
	NonFinite int      `json:"non_finite,omitempty"`
	Columns   []string `json:"columns,omitempty"`
	// Error says why this part of the file cannot be read, as when it is text.
	Error string `json:"error,omitempty"`
}

// Inspect summarises each array of a file, or the one that spec picks as in [Open], holding
// a part of one in memory at a time. It fails if the file is broken or none can be read.
func Inspect(ctx context.Context, spec string, progress io.Writer) ([]Summary, error) {
	path, rest := splitSpec(spec)
	f, err := open(ctx, path, progress)
	if err != nil {
		return nil, err
	}
	defer f.close()
	members, slice := f.members, ""
	if rest != "" && rest != ":" {
		members = make([]member, 1)
		if members[0], slice, err = f.find(rest); err != nil {
			return nil, err
		}
	}
	anyReadable := slices.ContainsFunc(members, func(m member) bool { return m.err == nil })
	var summaries []Summary
	for _, m := range members {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if m.err != nil && anyReadable {
			summaries = append(summaries, Summary{Name: m.name, Shape: []int{}, Error: m.err.Error()})
			continue
		}
		if slice == "" {
			spec = path + ":" + m.name
		}
		l, err := newLazy(ctx, spec, m, slice)
		if err != nil {
			return nil, err
		}
		s := Summary{Name: m.name + slice, Shape: l.Shape, DType: l.member.layout.dtype.String(), Columns: l.Columns}
		for _, tile := range l.member.tiles(l.selection.box) {
			a, err := l.member.read(tile)
			if err = cmp.Or(ctx.Err(), err); err != nil {
				return nil, fmt.Errorf("%s: %w", spec, err)
			}
			s.include(a)
		}
		summaries = append(summaries, s)
	}
	return summaries, nil
}

// include adds more of the array's values to s.
func (s *Summary) include(a Array) {
	for raw := range slices.Chunk(a.raw, 1<<16) { // so that no second copy is held
		switch a.dtype {
		case dtype{'i', 8}:
			widen(s, view[int64](raw))
		case dtype{'u', 8}:
			widen(s, view[uint64](raw))
		default:
			part := Array{dtype: a.dtype, raw: raw}
			values, err := part.Float64s()
			if err != nil {
				values = mapped(part.Complex128s(), cmplx.Abs)
			}
			widen(s, values)
		}
	}
}

func widen[T int64 | uint64 | float64](s *Summary, values []T) {
	low, found := s.Min.(T)
	high, _ := s.Max.(T)
	for _, x := range values {
		switch {
		case math.IsNaN(float64(x)) || math.IsInf(float64(x), 0):
			s.NonFinite++
		case found:
			low, high = min(low, x), max(high, x)
		default:
			low, high, found = x, x, true
		}
	}
	if found {
		s.Min, s.Max = low, high
	}
}
