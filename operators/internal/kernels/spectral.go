package kernels

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
)

// Transform is the truncated DFT of a field [columns, rows, batch, channels]. Its tables have the nodes up to
// the middle of an axis only: cosines meet the even part of a line, and sines the odd part, which halves the work.
type Transform struct {
	// Rows is 0 in 1D.
	Columns, Rows, Batch int
	// Along has cos and −sin, [2, modes, columns/2 + 1]. Back is the same, times the factors of the whole inverse.
	Along, Back *graph.Node
	// Across has cos, sin and −sin, [3, modes + 1, rows/2 + 1].
	Across *graph.Node
}

// spectralPass writes [norm or ReLU], spectral, [GELU] and [residual] with two passes over the field.
type spectralPass struct {
	*pass
	Transform
	chain
	modes, lines int
	// width is that of the input, and widest the larger of it and outputs.
	width, outputs, widest int
	weights                []*tensor
	// half is the field after the transform along columns: [modes, 2, lines·width].
	half place
	// spectrum is [modes, 2·modes or 1, 2, batch·width], and slope is the GELU's.
	spectrum, slope *tensor
}

func (c chain) spectral(p *pass) {
	at := c.spectralAt()
	s := spectralPass{pass: p, Transform: c.steps[at].Transform, chain: c, width: widthOf(c.from), outputs: widthOf(c.steps[at].Weights[0]),
		weights: append(slices.Clone(each(c.steps, p.inputs)[at]), nil, nil)}
	s.modes, s.lines, s.widest = s.Along.Shape().Dim(1), rowsOf(c.from)/s.Columns, max(s.width, s.outputs)
	s.half = p.room(2 * s.modes * s.lines * s.widest)
	if s.spectrum = p.keep("spectrum", size(s.weights[0].dims)/s.outputs*s.Batch); s.activated() {
		s.slope = p.spare("slope", p.output.dims...)
	}
	if p.backward {
		s.writeGradient()
	} else {
		s.write()
	}
}

// after is the pass for fields and spectra as wide as the result.
func (s spectralPass) after() spectralPass {
	s.width = s.outputs
	return s
}

func (s spectralPass) activated() bool { return s.steps[len(s.steps)-1].Kind == GELU }

func (s spectralPass) write() {
	t, field, o := s.strips(), s.strip(s.value(s.inputs[0])), s.after()
	if s.steps[0].Kind == Norm {
		field = s.across(s.input(t).get())
	}
	s.analyse(t, s.spectrum.at, s.Along, field, s.steps[0].Kind == ReLU)
	mixed := s.spectrumRoom()
	s.mix(mixed, s.spectrum.at)
	o.alongRows(mixed, true)

	t = s.strips()
	var direct, plus, slope matrix
	if y := s.pointwiseTerm(t, s.input(t)); y != nil {
		if direct = y.get(); direct.stride == 0 {
			direct = t.copy(t.register(direct.rows*s.Columns, o.width), direct, matrix{})
		}
		direct = o.across(direct)
	}
	out := o.strip(s.output.at)
	if !s.activated() && !s.residual {
		o.synthesise(t, out, s.Back, direct)
		return
	}
	y := o.synthesise(t, t.register(s.Columns, -o.width), s.Back, direct)
	if s.slope != nil {
		slope = o.strip(s.slope.at)
	}
	if s.activated() {
		y = t.entrywise(opGELU, y, matrix{}, matrix{}, slope)
	}
	if s.residual {
		plus = s.strip(s.value(s.inputs[0]))
	}
	t.copy(out, y, plus)
}

func (s spectralPass) writeGradient() {
	o := s.after()
	outer := o.strip(s.output.gradientAt)
	inner := func(t *tape) matrix { // the gradient before the activation, as tokens
		g := t.register(-s.Columns, o.width)
		if s.activated() {
			t.into(o.across(g), opMultiply, outer, o.strip(s.value(s.slope)))
		} else {
			t.copy(o.across(g), outer, matrix{})
		}
		return g
	}
	t, field, mixed, unmixed := o.strips(), outer, s.room(s.spectrumFloats()), s.spectrumRoom()
	if s.activated() {
		field = o.across(inner(t))
	}
	o.analyse(t, mixed, s.Back, field, false)
	s.mixGradient(unmixed, mixed, s.value(s.spectrum))
	s.alongRows(unmixed, true)

	t = s.strips()
	z := s.input(t)
	z.gradient = t.register(z.rows, s.width)
	s.synthesise(t, s.across(z.gradient), s.Along, matrix{})
	if y := s.pointwiseTerm(t, z); y != nil {
		y.gradient = inner(t)
	}
	t.finish()
}

// spectrumRoom is for a spectrum that is to be transformed back. In 1D it is half already.
func (s spectralPass) spectrumRoom() place {
	if s.Rows == 0 {
		return s.half
	}
	return s.room(s.spectrumFloats())
}

// spectrumFloats holds the spectrum before its modes are mixed, or after.
func (s spectralPass) spectrumFloats() int { return size(s.spectrum.dims) / s.width * s.widest }

// uncachedFloats is the size of a field that comes from main memory at each pass.
const uncachedFloats = 1 << 22

// stripFloats is the size of a strip: all columns of a few lines, a line being one row of one sample.
// Processors with AVX-512 mostly have a second-level cache of 1 MiB or more, and longer runs of memory are read faster.
func (s spectralPass) stripFloats() int {
	switch {
	case served.Load().wide:
		return 36_000
	case s.Columns*s.lines*s.widest > uncachedFloats:
		return 22_000
	}
	return 12_000
}

func (s spectralPass) strips() *tape {
	lines := max(1, min(s.stripFloats()/(s.Columns*s.width), ceiling(s.lines, s.threads)))
	for fewer := lines; 2*fewer > lines; fewer-- {
		if fewer*s.width%lanes == 0 {
			return s.tape(1, s.lines, fewer, false)
		}
	}
	return s.tape(1, s.lines, lines, false)
}

// strip is the tile's lines of a field, with a row for each of the grid's columns.
func (s spectralPass) strip(field place) matrix {
	field.perRow = s.width
	return matrix{field, s.Columns, -s.width, s.lines * s.width}
}

// across views a register of tokens as a strip.
func (s spectralPass) across(tokens matrix) matrix {
	return matrix{tokens.place, s.Columns, -s.width, -s.width}
}

// input is the strip's tokens, after the norm or the ReLU if there is one.
func (s spectralPass) input(t *tape) *value {
	field, there, back := s.strip(s.value(s.inputs[0])), opCopy, opCopy
	if s.steps[0].Kind == ReLU {
		there, back = opReLU, opReLUBack
	}
	x := t.node(-s.Columns, s.width, func() matrix {
		tokens := t.register(-s.Columns, s.width)
		t.into(s.across(tokens), there, field)
		return tokens
	}, func(g matrix) {
		var plus matrix
		if s.residual {
			plus = s.strip(s.output.gradientAt)
		}
		t.into(s.strip(s.gradient(s.inputs[0])), back, s.across(g), field, plus)
	})
	if s.steps[0].Kind != Norm {
		return x
	}
	return t.step(x, s.steps[0], each(s.steps, s.inputs)[0])
}

// pointwiseTerm is z·W + b, as far as the layer has them.
func (s spectralPass) pointwiseTerm(t *tape, z *value) *value {
	bias := t.bias(s.weights[1], 0, s.outputs)
	if s.weights[2] == nil {
		return bias
	}
	return t.times(z, t.weights(whole(s.weights[2], 1)), bias)
}
