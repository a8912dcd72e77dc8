package arrays

import (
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

// Inspect summarises each array of a file, or the one that FILE:NAME picks,
// holding one in memory at a time. It fails if the file is broken or none can be read.
func Inspect(ctx context.Context, spec string, progress io.Writer) ([]Summary, error) {
	path, name := splitSpec(spec)
	f, err := open(ctx, path, progress)
	if err != nil {
		return nil, err
	}
	defer f.close()
	members := f.members
	if name != "" {
		m, err := f.pick(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		members = []member{m}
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
		a, err := m.load()
		if err != nil {
			return nil, fmt.Errorf("%s:%s: %w", path, m.name, err)
		}
		s := summarize(a)
		s.Name = m.name
		if stored := m.layout.dtype; stored == bfloat16 || stored.partSize() == 16 {
			s.DType = stored.String()
		}
		summaries = append(summaries, s)
	}
	return summaries, nil
}

func summarize(a Array) Summary {
	s := Summary{Shape: append([]int{}, a.Shape...), DType: a.DType(), Columns: a.Columns}
	low, high := math.Inf(1), math.Inf(-1)
	for raw := range slices.Chunk(a.raw, 1<<16) { // so that no second copy is held
		part := Array{dtype: a.dtype, raw: raw}
		values, err := part.Float64s()
		if err != nil {
			values = mapped(part.Complex128s(), cmplx.Abs)
		}
		for _, x := range values {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				s.NonFinite++
			} else {
				low, high = min(low, x), max(high, x)
			}
		}
	}
	switch {
	case low > high:
	case a.dtype == dtype{'i', 8}:
		s.Min, s.Max = slices.Min(view[int64](a.raw)), slices.Max(view[int64](a.raw))
	case a.dtype == dtype{'u', 8}:
		s.Min, s.Max = slices.Min(view[uint64](a.raw)), slices.Max(view[uint64](a.raw))
	default:
		s.Min, s.Max = low, high
	}
	return s
}
