package kernels

import "github.com/gomlx/gomlx/pkg/core/graph"

// table is one of a Transform's, [frequencies, nodes].
func (s spectralPass) table(node *graph.Node, i int) matrix {
	rows, columns := node.Shape().Dim(1), widthOf(node)
	return matrix{s.argument(node), 0, 0, columns}.block(i*rows, 0, rows, columns)
}

// frequencies is the real or imaginary part of the tile's lines, in an array like half.
func (s spectralPass) frequencies(half place, part int) matrix {
	half.offset, half.perRow = half.offset+part*s.lines*s.width, s.width
	return matrix{half, s.modes, -s.width, 2 * s.lines * s.width}
}

// analyse transforms each strip along the columns, and then in a later phase along the rows.
func (s spectralPass) analyse(t *tape, spectrum place, tables *graph.Node, strip matrix, rectify bool) {
	half := s.half
	if s.Rows == 0 {
		half = spectrum
	}
	even, odd := t.fold(strip, 0, rectify)
	for part, x := range []matrix{even, odd} {
		t.product(s.frequencies(half, part), s.table(tables, part), false, x, matrix{})
	}
	s.alongRows(spectrum, false)
}

// synthesise makes a strip from half, and adds plus.
func (s spectralPass) synthesise(t *tape, to matrix, tables *graph.Node, plus matrix) matrix {
	var parts [2]matrix
	for part := range parts {
		near := t.entrywise(opCopy, s.frequencies(s.half, part)) // Rows that lie far apart may compete for a place in the cache.
		parts[part] = t.product(t.register(s.Columns/2+1, -s.width), s.table(tables, part), true, near, matrix{})
	}
	return t.unfold(to, 0, parts[re], parts[im], plus)
}

// alongRows transforms half to a spectrum, or back by the adjoint. For a line a + ib, the
// frequencies ±k have the real part cos·even(a) ± sin·odd(b), and the imaginary part cos·even(b) ∓ sin·odd(a).
func (s spectralPass) alongRows(spectrum place, back bool) {
	if s.Rows == 0 {
		return
	}
	type side struct {
		matrix
		gap, centre int // from the real part to the imaginary one; the row of node or frequency 0
	}
	half, across := s.half, s.Batch*s.width
	half.perGroup, half.perRow, spectrum.perGroup, spectrum.perRow = 2*s.Rows*across, 1, 4*s.modes*across, 1
	from := side{matrix{half, s.Rows, -1, across}, s.Rows * across, 0}
	to := side{matrix{spectrum, 2 * s.modes, -1, 2 * across}, across, s.modes}
	if back {
		from, to = to, from
	}
	tiles := ceiling(2*s.Rows*across, 2*s.stripFloats())
	p := s.phase(s.modes, across, padded(ceiling(across, tiles)), false)
	var even, odd [2]matrix
	for part := range 2 {
		even[part], odd[part] = p.fold(from.block(0, part*from.gap, from.rows, -1), from.centre, false)
	}
	times := func(table int, x matrix) matrix {
		return p.product(p.register(to.rows/2+1, -1), s.table(s.Across, table), back, x, matrix{})
	}
	for part := range 2 {
		p.unfold(to.block(0, part*to.gap, to.rows, -1), to.centre, times(0, even[part]), times(1+(part^bit(back)), odd[1-part]), matrix{})
	}
}

// eachMode is a phase with a group for each frequency. It gives that frequency's weight [in, 2·out].
func (s spectralPass) eachMode() (p *phase, weight view) {
	each := 2 * s.width * s.outputs
	return s.phase(size(s.weights[0].dims)/each, 1, 1, false), view{s.weights[0], 0, each, s.width, 2 * s.outputs, 2 * s.outputs}
}

// mode is the group's [2·batch, channels] of a spectrum.
func (s spectralPass) mode(spectrum place) matrix {
	spectrum.perGroup = 2 * s.Batch * s.width
	return matrix{spectrum, 2 * s.Batch, s.width, s.width}
}

const re, im = 0, 1

// part is the real or imaginary rows of m, and of those the columns for that part of the weight.
func (s spectralPass) part(m matrix, ofRows, ofWeight int) matrix {
	return m.block(ofRows*s.Batch, ofWeight*s.outputs, s.Batch, s.outputs)
}

func (s spectralPass) mix(to, from place) {
	p, weight := s.eachMode()
	y, products := s.after().mode(to), p.register(2*s.Batch, 2*s.outputs)
	p.product(products, s.mode(from), false, weight.in(s.value(weight.tensor)), matrix{})
	p.into(s.part(y, re, 0), opSubtract, s.part(products, re, re), s.part(products, im, im))
	p.copy(s.part(y, im, 0), s.part(products, re, im), s.part(products, im, re))
}

func (s spectralPass) mixGradient(to, from, spectrum place) {
	p, weight := s.eachMode()
	g, products := s.after().mode(from), p.register(2*s.Batch, 2*s.outputs)
	p.copy(s.part(products, re, re), s.part(g, re, 0), matrix{})
	p.copy(s.part(products, re, im), s.part(g, im, 0), matrix{})
	p.copy(s.part(products, im, re), s.part(g, im, 0), matrix{})
	p.into(s.part(products, im, im), opSubtract, matrix{}, s.part(g, re, 0))
	p.product(weight.in(s.gradient(weight.tensor)), s.mode(spectrum), true, products, matrix{})
	p.product(s.mode(to), products, false, p.transpose(p.register(2*s.outputs, s.width), weight.in(s.value(weight.tensor))), matrix{})
}
