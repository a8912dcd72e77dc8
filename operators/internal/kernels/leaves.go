package kernels

// view is a matrix in a tensor, for each group. It is the same for all of them if perGroup is 0.
type view struct {
	*tensor
	offset, perGroup      int
	rows, columns, stride int
}

// whole views a tensor as so many equal matrices, with its last axis for their columns.
func whole(t *tensor, groups int) view {
	width := t.dims[len(t.dims)-1]
	v := view{tensor: t, rows: size(t.dims) / width / groups, columns: width, stride: width}
	if groups > 1 {
		v.perGroup = v.rows * width
	}
	return v
}

// share is the i-th of count equal runs of columns.
func (v view) share(i, count int) view {
	v.columns /= count
	v.offset += i * v.columns
	return v
}

func (v view) in(at place) matrix {
	at.offset, at.perGroup = at.offset+v.offset, v.perGroup
	return matrix{at, v.rows, v.columns, v.stride}
}

// tiled is the tile's rows of a matrix.
func tiled(m matrix) matrix {
	m.rows, m.perRow = -1, m.stride
	return m
}

// tokens reads the tile's rows of a view.
func (t *tape) tokens(v view) *value {
	x := t.node(-1, v.columns, func() matrix { return tiled(v.in(t.pass.value(v.tensor))) }, func(g matrix) {
		if v.perGroup > 0 || t.groups == 1 {
			t.store(tiled(v.in(t.pass.gradient(v.tensor))), g)
			v.begun = true
			return
		}
		sum := tiled(t.total(v, false))
		t.copy(sum, g, sum)
		t.startsAnew(firstGroup)
	})
	if t.pass.backward && v.begun {
		x.gradient = tiled(v.in(t.pass.gradient(v.tensor)))
	}
	return x
}

// give writes the tile's rows of a view.
func (t *tape) give(to view, y *value) {
	if t.pass.backward {
		y.gradient = tiled(to.in(t.pass.gradient(to.tensor)))
	} else {
		t.store(tiled(to.in(to.at)), y.get())
	}
}

// giveProduct writes aᵀ·b, summed over the group's tiles.
func (t *tape) giveProduct(to view, a, b *value) {
	if !t.pass.backward {
		sum := to.in(to.at)
		t.product(sum, a.get(), true, b.get(), sum)
		t.startsAnew(firstOfGroup)
		return
	}
	t.undo = append(t.undo, func() {
		g := to.in(t.pass.gradient(to.tensor))
		b.gradient = t.product(t.register(b.rows, b.columns), a.get(), false, g, b.gradient)
		a.gradient = t.product(t.register(a.rows, a.columns), b.get(), false, t.transpose(t.register(g.columns, g.rows), g), a.gradient)
	})
}

// row is some entries of a vector, repeated for each token.
func (t *tape) row(vector *tensor, offset, columns int) matrix {
	return view{tensor: vector, offset: offset, rows: -1, columns: columns}.in(t.pass.value(vector))
}

// bias is row as a value. It is nil for a nil vector.
func (t *tape) bias(vector *tensor, offset, columns int) *value {
	if vector == nil {
		return nil
	}
	return t.node(-1, columns, func() matrix { return t.row(vector, offset, columns) }, func(g matrix) { t.addRows(vector, offset, g, matrix{}) })
}

// addRows adds the rows of g ⊙ factor to a vector's gradient.
func (t *tape) addRows(vector *tensor, offset int, g, factor matrix) {
	sum := t.total(view{tensor: vector, offset: offset, rows: 1, columns: g.columns, stride: g.columns}, false)
	t.emit(instruction{operation: opColumnSums, m: g.rows, n: g.columns, fresh: firstOfPart, operands: [6]matrix{sum, g, factor, sum}})
}

// weights is the right factor of a product.
type weights struct {
	view
	tape *tape
}

func (t *tape) weights(v view) weights { return weights{v, t} }

// packed is room whose rows start on whole vectors.
func (w weights) packed(rows, columns int) matrix {
	return matrix{w.tape.pass.room(rows * padded(columns)), rows, columns, padded(columns)}
}

func (w weights) plain() matrix {
	m := w.in(w.tape.pass.value(w.tensor))
	if w.perGroup > 0 || w.stride == padded(w.columns) {
		return m
	}
	return w.tape.packing.copy(w.packed(w.rows, w.columns), m, matrix{})
}

func (w weights) transposed() matrix {
	t, m := w.tape, w.in(w.tape.pass.value(w.tensor))
	if w.perGroup > 0 {
		return t.transpose(t.register(w.columns, w.rows), m)
	}
	return t.packing.transpose(w.packed(w.columns, w.rows), m)
}

// add puts xᵀ·g in the gradient.
func (w weights) add(x, g matrix) {
	t := w.tape
	if w.perGroup > 0 {
		sum := w.in(t.pass.gradient(w.tensor))
		t.product(sum, x, true, g, sum)
		t.startsAnew(firstOfGroup)
		return
	}
	// Vectors run along the columns, so the transpose may waste fewer lanes.
	transposed := w.columns*padded(w.rows) < w.rows*padded(w.columns)
	if transposed {
		x, g = g, x
	}
	sum := t.total(w.view, transposed)
	t.product(sum, x, true, g, sum)
	t.startsAnew(firstOfPart)
}

// total is a gradient to which each part adds in a matrix of its own. So no order of threads changes a bit.
type total struct {
	to         view
	terms      matrix
	transposed bool
}

func (t *tape) total(to view, transposed bool) matrix {
	terms := matrix{t.pass.room(t.parts * padded(to.rows*to.columns)), to.rows, to.columns, to.columns}
	if terms.perPart = padded(to.rows * to.columns); transposed {
		terms.rows, terms.columns, terms.stride = to.columns, to.rows, to.rows
	}
	t.totals = append(t.totals, total{to, terms, transposed})
	return terms
}

func (t *tape) addParts() {
	for i, sum := range t.totals {
		terms, to := tiled(sum.terms), sum.to.in(t.pass.gradient(sum.to.tensor))
		p := t.pass.phase(1, sum.terms.rows, ceiling(8192, terms.columns), false)
		p.early = i > 0
		terms.stride, terms.perPart = terms.perPart, 0
		added := p.emit(instruction{operation: opColumnSums, m: t.parts, n: -terms.columns, operands: [6]matrix{p.register(-1, terms.columns), terms}})
		if sum.transposed {
			to.perRow = 1
			p.transpose(to, added)
		} else {
			p.copy(tiled(to), added, matrix{})
		}
	}
}
