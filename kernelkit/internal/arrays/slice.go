package arrays

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// selection is what NumPy's basic indexing takes from an array.
type selection struct {
	box      box
	reversed []bool // for each axis of box
	axes     []int  // for each axis of the result, that of box or newAxis
}

const newAxis = -1

func (s selection) shape() []int {
	return mapped(s.axes, func(axis int) int {
		if axis == newAxis {
			return 1
		}
		return s.box[axis].count
	})
}

const indexBound = `\s*([-+]?\s*\d+|None|)\s*`

var (
	indexInteger = regexp.MustCompile(`^[-+]?\s*\d+$`)
	indexRange   = regexp.MustCompile(`^` + indexBound + `:` + indexBound + `(?::` + indexBound + `)?$`)
)

// splitSlice returns the indices of a slice such as "[:, 0]", and none for "".
func splitSlice(slice string) ([]string, error) {
	if slice == "" {
		return nil, nil
	}
	inside, after, closed := strings.Cut(slice[1:], "]")
	switch {
	case strings.ContainsAny(inside, "[("):
		return nil, errors.New("its slice has a list (fancy indexing), which is not read: use integers and ranges such as 2:10:2")
	case !closed:
		return nil, errors.New("its slice has a [ that is never closed: end it with ], and quote it in a shell")
	case strings.TrimSpace(after) != "":
		return nil, fmt.Errorf("%q follows its slice: write one slice, at the end, as in FILE:NAME[0, :10]", after)
	}
	indices := mapped(strings.Split(strings.TrimSuffix(strings.TrimSpace(inside), ","), ","), strings.TrimSpace)
	for _, index := range indices {
		if index != "..." && index != "None" && !indexInteger.MatchString(index) && !indexRange.MatchString(index) {
			return nil, fmt.Errorf("its slice has %q, and an index must be an integer, a range such as 2:10:2, ... or None", index)
		}
	}
	return indices, nil
}

// parseSlice applies a slice to a shape. With no slice it selects everything.
func parseSlice(slice string, shape []int) (selection, error) {
	s := selection{box: wholeBox(shape), reversed: make([]bool, len(shape))}
	indices, err := splitSlice(slice)
	if err != nil {
		return s, err
	}
	if !slices.Contains(indices, "...") {
		indices = append(indices, "...")
	}
	ellipsis := slices.Index(indices, "...")
	given := len(slices.DeleteFunc(slices.Clone(indices), func(index string) bool { return index == "None" })) - 1
	switch {
	case slices.Contains(indices[ellipsis+1:], "..."):
		return s, errors.New("its slice has ... twice, and may have it once")
	case given > len(shape):
		return s, fmt.Errorf("its slice has too many indices: %d, for the shape %s", given, FormatShape(shape))
	}
	axis := 0
	for _, index := range slices.Replace(indices, ellipsis, ellipsis+1, slices.Repeat([]string{":"}, len(shape)-given)...) {
		if index == "None" {
			s.axes = append(s.axes, newAxis)
			continue
		}
		n := shape[axis]
		if bounds := indexRange.FindStringSubmatch(index); bounds != nil {
			step := integerOr(bounds[3], 1)
			if step == 0 {
				return s, fmt.Errorf("its slice has %s, and a step cannot be 0", index)
			}
			s.box[axis], s.reversed[axis], s.axes = rangeOf(bounds[1], bounds[2], step, n), step < 0, append(s.axes, axis)
		} else if i := integerOr(index, 0); -n <= i && i < n {
			s.box[axis] = series{(i + n) % n, 1, 1}
		} else {
			return s, fmt.Errorf("index %s is out of range for axis %d of the shape %s, counting from 0", index, axis, FormatShape(shape))
		}
		if slice != "" && s.box[axis].count == 0 {
			return s, fmt.Errorf("its slice is empty: %s selects nothing from axis %d of the shape %s", index, axis, FormatShape(shape))
		}
		axis++
	}
	_, err = layout{shape: s.shape()}.size() // with no type, this limits the axes alone
	return s, err
}

// integerOr reads a matched integer, clipped so that sums cannot overflow.
func integerOr(text string, absent int) int {
	n, err := strconv.Atoi(strings.Join(strings.Fields(text), ""))
	if errors.Is(err, strconv.ErrSyntax) {
		return absent
	}
	return max(-1<<60, min(n, 1<<60))
}

// rangeOf returns the entries of Python's range(n)[start:stop:step], in rising order.
func rangeOf(start, stop string, step, n int) series {
	bound := func(text string, absent, low int) int {
		i := integerOr(text, absent)
		if i < 0 {
			i += n
		}
		return max(low, min(i, n+low))
	}
	var s series
	if step > 0 {
		first := bound(start, 0, 0)
		s = series{first, step, (bound(stop, n, 0) - first + step - 1) / step}
	} else {
		last := bound(start, n, -1)
		count := (last - bound(stop, -n-1, -1) - step - 1) / -step
		s = series{last + (count-1)*step, -step, count}
	}
	if s.count <= 1 {
		s.step, s.count = 1, max(s.count, 0)
	}
	return s
}

// arrange turns the values of s.box into the result.
func (s selection) arrange(a Array, columns []string) Array {
	if slices.Contains(s.reversed, true) && len(a.raw) > 0 {
		strides := stridesOf(a.Shape, a.dtype.size, false)
		moves, from, raw := movesOf(a.Shape, strides, strides), 0, make([]byte, len(a.raw))
		for axis, m := range moves {
			if s.reversed[axis] {
				from, moves[axis].from = from+(m.count-1)*m.from, -m.from
			}
		}
		copyStrided(raw, 0, a.raw, from, moves, a.dtype.size)
		a.raw = raw
	}
	a.Shape, a.Columns = s.shape(), s.columns(columns)
	return a
}

// columns returns the names that are left of a table's, if the result is still a table.
func (s selection) columns(all []string) (names []string) {
	if all == nil || len(s.axes) != 2 || s.axes[1] != 1 {
		return nil
	}
	for i := range s.box[1].count {
		names = append(names, all[s.box[1].part(i, 1).start])
	}
	if s.reversed[1] {
		slices.Reverse(names)
	}
	return names
}
