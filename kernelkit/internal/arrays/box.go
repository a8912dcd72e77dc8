package arrays

import "slices"

// series is count entries of one axis, rising from start by step.
type series struct{ start, step, count int }

// part returns count of s's own entries, from its entry first.
func (s series) part(first, count int) series { return series{s.start + first*s.step, s.step, count} }

// box selects from an array, with a series for each of its axes.
type box []series

func wholeBox(shape []int) box { return mapped(shape, func(n int) series { return series{0, 1, n} }) }

func (b box) shape() []int { return mapped(b, func(s series) int { return s.count }) }

func (b box) len() int {
	n := 1
	for _, s := range b {
		n *= s.count
	}
	return n
}

// part narrows one axis, as [series.part] does.
func (b box) part(axis, first, count int) box {
	b = slices.Clone(b)
	b[axis] = b[axis].part(first, count)
	return b
}

// stridesOf returns the bytes from one entry of each axis to the next, for packed elements of the given size.
func stridesOf(shape []int, size int, columnMajor bool) []int {
	strides := make([]int, len(shape))
	for axis := range shape {
		if !columnMajor {
			axis = len(shape) - 1 - axis
		}
		strides[axis] = size
		size *= shape[axis]
	}
	return strides
}
