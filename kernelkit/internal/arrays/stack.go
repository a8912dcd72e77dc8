package arrays

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// matching returns the members whose names fit a pattern, in natural order. Its * stands for any text without a /.
func (f *file) matching(pattern string) []member {
	fits, err := regexp.Compile(`^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `[^/]*`) + `$`)
	if err != nil || f.table != nil || !strings.Contains(pattern, "*") {
		return nil
	}
	var found []member
	keys := map[string]string{}
	for _, m := range f.members {
		if _, seen := keys[m.name]; !seen && (fits.MatchString(m.name) || pattern[0] == '/' && fits.MatchString("/"+m.name)) {
			found, keys[m.name] = append(found, m), naturalKey(m.name)
		}
	}
	slices.SortFunc(found, func(a, b member) int {
		return cmp.Or(cmp.Compare(keys[a.name], keys[b.name]), cmp.Compare(a.name, b.name))
	})
	return found
}

var digits = regexp.MustCompile(`\d+`)

// naturalKey puts each number's length before it, so that 2 sorts before 10.
func naturalKey(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string {
		number = strings.TrimLeft(number, "0")
		return fmt.Sprintf("%06d%s", len(number), number)
	})
}

// stack is a source that has its members along a new first axis.
type stack struct {
	members []member
	dtype   dtype
	odd     *member // the first whose first axis differs from that of members[0], if any
}

func stackOf(name string, members []member) (member, error) {
	s := stack{members: members}
	whole, loaded := member{name: name}, 0.0
	for _, m := range members {
		if m.err != nil {
			return whole, fmt.Errorf("%q: %w", m.name, m.err)
		}
		if m.source == nil {
			size, _ := m.layout.size()
			loaded += float64(size)
		}
	}
	if loaded > sizeLimit() {
		return whole, fmt.Errorf("its arrays are loaded whole and would take %.4g GiB, and the limit on this machine is %.4g GiB: save them as HDF5",
			loaded/(1<<30), sizeLimit()/(1<<30))
	}
	var shape []int
	for i := range members {
		m, _, err := members[i].withSource()
		if err != nil {
			return whole, fmt.Errorf("%q: %w", m.name, err)
		}
		members[i], whole.medium = m, max(whole.medium, m.medium)
		switch first, own := members[0], m.layout.shape; {
		case i == 0:
			shape = slices.Clone(own)
		case m.layout.dtype != first.layout.dtype:
			return whole, fmt.Errorf("%q is %s and %q is %s: arrays that are stacked must have one type", first.name, first.layout.dtype, m.name, m.layout.dtype)
		case slices.Equal(own, first.layout.shape):
		case len(own) != len(shape) || !slices.Equal(own[1:], shape[1:]):
			return whole, shapesDiffer(first, m)
		default:
			shape[0], s.odd = max(shape[0], own[0]), cmp.Or(s.odd, &members[i])
		}
	}
	whole.layout = layout{shape: slices.Insert(shape, 0, len(members)), dtype: members[0].layout.dtype}
	if s.odd != nil && strings.IndexByte("bui", whole.layout.dtype.kind) >= 0 {
		whole.layout.dtype = dtype{'f', 8}
	}
	s.dtype = whole.layout.dtype.native()
	whole.source = s
	_, err := whole.layout.sizeWithin(maxFileBytes)
	return whole, err
}

func shapesDiffer(a, b member) error {
	return fmt.Errorf("%q is %s and %q is %s: arrays that are stacked must have one shape",
		a.name, FormatShape(a.layout.shape), b.name, FormatShape(b.layout.shape))
}

// entry returns the member at entry i of b's first axis, and as much of the rest of b as it has.
func (s stack) entry(b box, i int) (member, box) {
	m, rest := s.members[b[0].part(i, 1).start], b[1:]
	if s.odd != nil {
		rows := rest[0]
		rest = rest.part(0, 0, max(0, min(rows.count, (m.layout.shape[0]-rows.start+rows.step-1)/rows.step)))
	}
	return m, rest
}

func (s stack) read(b box) (Array, error) {
	whole, entry := Array{Shape: b.shape(), dtype: s.dtype}, b[1:].len()*s.dtype.size
	for i := range b[0].count {
		m, rest := s.entry(b, i)
		a, err := m.read(rest)
		if err != nil {
			return Array{}, fmt.Errorf("%q: %w", m.name, err)
		}
		if a.dtype != s.dtype {
			values, _ := a.Float64s()
			a = New(values)
		}
		if len(a.raw) == b[0].count*entry {
			whole.raw = a.raw
			break
		}
		if i == 0 {
			whole.raw = make([]byte, b[0].count*entry)
		}
		room := whole.raw[i*entry : (i+1)*entry]
		nan := nanOfSize[s.dtype.partSize()]
		for at := copy(room, a.raw); at < entry; {
			at += copy(room[at:], nan)
		}
	}
	return whole, nil
}

var nanOfSize = map[int][]byte{2: {0, 0x7e}, 4: New([]float32{float32(math.NaN())}).raw, 8: New([]float64{math.NaN()}).raw}

func (s stack) cost(b box) (cost float64) {
	for i := range b[0].count {
		m, rest := s.entry(b, i)
		if m.medium == inflation && b[0].count > 1 { // each is inflated from its start again
			rest = wholeBox(m.layout.shape)
		}
		if rest.len() > 0 {
			cost += m.source.cost(rest)
		}
	}
	return cost
}
