package kernels

import (
	"math"
	"slices"
)

// tape describes a phase as arithmetic on tiles, and writes either it or its gradient. A value is
// computed when it is first needed, so the gradient computes again only what it uses and was not kept.
type tape struct {
	*phase
	pass *pass
	// packing runs before the phase, on one thread.
	packing *phase
	// undo has each operation's rule, and totals each sum that has a term from every part.
	undo   []func()
	totals []total
	// stage and spares tell apart what the pass keeps for the gradient.
	stage, spares int
}

// value is a tile: a row for each token, and a column for each channel.
type value struct {
	rows, columns  int
	compute        func() matrix
	made, gradient matrix
	// costly marks a product that is slower to make again than to read from memory.
	costly bool
}

func (v *value) get() matrix {
	if !v.made.exists() {
		v.made = v.compute()
	}
	return v.made
}

func (c *pass) tape(groups, rows, tile int, whole bool) *tape {
	packing := c.phase(1, 1, 1, false)
	return &tape{phase: c.phase(groups, rows, tile, whole), pass: c, packing: packing}
}

// node records an operation. Back is given the gradient at its result.
func (t *tape) node(rows, columns int, compute func() matrix, back func(g matrix)) *value {
	v := &value{rows: rows, columns: columns, compute: compute}
	t.undo = append(t.undo, func() {
		if v.gradient.exists() {
			back(v.gradient)
		}
	})
	return v
}

// finish writes the gradient, from the seeds that have been set.
func (t *tape) finish() {
	if t.pass.backward {
		for _, undo := range slices.Backward(t.undo) {
			undo()
		}
		t.addParts()
	}
}

// spare is the tile's rows of a matrix that is kept for the gradient. It does not exist where none follows.
func (t *tape) spare(columns int) matrix {
	t.spares++
	kept := t.pass.spare([2]int{t.stage, t.spares}, t.groups, t.rows, columns)
	if kept == nil {
		return matrix{}
	}
	return tiled(whole(kept, t.groups).in(t.pass.value(kept)))
}

// kept has the gradient read v, not compute it.
func (t *tape) kept(v *value) *value {
	room, compute := t.spare(v.columns), v.compute
	v.costly, v.compute = false, func() matrix {
		if !t.pass.backward {
			made := compute()
			if !room.exists() {
				return made
			}
			t.store(room, made)
		}
		return room
	}
	return v
}

func (t *tape) contribute(v *value, g matrix) { v.gradient = t.sum(g, v.gradient) }

// plus is a + b, where b may be one row.
func (t *tape) plus(a, b *value) *value {
	return t.node(a.rows, a.columns, func() matrix { return t.sum(a.get(), b.get()) }, func(g matrix) {
		t.contribute(a, g)
		t.contribute(b, g)
	})
}

// times is x·w + plus, where plus may be one row, or nil.
func (t *tape) times(x *value, w weights, plus *value) *value {
	y := t.node(x.rows, w.columns, func() matrix {
		var start matrix
		if plus != nil {
			start = plus.get()
		}
		return t.product(t.register(x.rows, w.columns), x.get(), false, w.plain(), start)
	}, func(g matrix) {
		if plus != nil {
			t.contribute(plus, g)
		}
		w.add(x.get(), g)
		x.gradient = t.product(t.register(x.rows, x.columns), g, false, w.transposed(), x.gradient)
	})
	y.costly = x.columns >= 24
	return y
}

func (t *tape) multiply(a, b *value) *value {
	if b.costly {
		t.kept(b)
	}
	return t.node(a.rows, a.columns, func() matrix { return t.entrywise(opMultiply, a.get(), b.get()) }, func(g matrix) {
		a.gradient = t.entrywise(opMultiply, g, b.get(), a.gradient)
		b.gradient = t.entrywise(opMultiply, g, a.get(), b.gradient)
	})
}

func (t *tape) relu(x *value) (y *value) {
	y = t.node(x.rows, x.columns, func() matrix { return t.entrywise(opReLU, x.get()) }, func(g matrix) {
		x.gradient = t.entrywise(opReLUBack, g, y.get(), x.gradient)
	})
	if x.costly {
		t.kept(y)
	}
	return y
}

func (t *tape) gelu(x *value) *value {
	slope := t.spare(x.columns)
	return t.kept(t.node(x.rows, x.columns, func() matrix { return t.entrywise(opGELU, x.get(), matrix{}, matrix{}, slope) }, func(g matrix) {
		x.gradient = t.entrywise(opMultiply, g, slope, x.gradient)
	}))
}

// unitSquare gives each row the mean square 1.
func (t *tape) unitSquare(x *value, epsilon float64) (y *value) {
	reciprocal := t.spare(1)
	emit := func(op operation, from, plus, unit matrix) matrix {
		return t.emit(instruction{operation: op, m: x.rows, n: x.columns, k: 1, setting: bitsOf(epsilon),
			operands: [6]matrix{t.register(x.rows, x.columns), from, {}, plus, unit, reciprocal}})
	}
	y = t.node(x.rows, x.columns, func() matrix { return emit(opNorm, x.get(), matrix{}, matrix{}) }, func(g matrix) {
		x.gradient = emit(opNormBack, g, x.gradient, y.get())
	})
	return t.kept(y)
}

func bitsOf(x float64) int { return int(math.Float32bits(float32(x))) }

// norm gives each row mean 0 and variance 1, and then a scale and a shift unless they are nil.
func (t *tape) norm(x *value, epsilon float64, scale, shift *tensor) (y *value) {
	var factor, unit, reciprocal matrix
	y = t.node(x.rows, x.columns, func() matrix {
		i := instruction{operation: opNorm, m: x.rows, n: x.columns, setting: bitsOf(epsilon),
			operands: [6]matrix{t.register(x.rows, x.columns), x.get()}}
		if unit = i.operands[0]; scale != nil {
			factor = t.row(scale, 0, x.columns)
			i.operands[2], i.operands[3] = factor, t.row(shift, 0, x.columns)
		}
		if t.pass.backward {
			reciprocal = t.register(x.rows, 1)
			if i.operands[5] = reciprocal; scale != nil {
				unit = t.register(x.rows, x.columns)
				i.operands[4] = unit
			}
		}
		return t.emit(i)
	}, func(g matrix) {
		if y.get(); scale != nil {
			t.addRows(scale, 0, g, unit)
			t.addRows(shift, 0, g, matrix{})
		}
		x.gradient = t.entrywise(opNormBack, g, factor, x.gradient, unit, reciprocal)
	})
	return y
}

// turn is the rotary encoding, in halves of so many channels. The tables get no gradient.
func (t *tape) turn(x *value, cos, sin matrix, half int) *value {
	by := func(sense int, from matrix) matrix {
		return t.emit(instruction{operation: opTurn, m: x.rows, n: x.columns, k: half, setting: sense,
			operands: [6]matrix{t.register(x.rows, x.columns), from, cos, {}, sin}})
	}
	return t.node(x.rows, x.columns, func() matrix { return by(1, x.get()) }, func(g matrix) { t.contribute(x, by(-1, g)) })
}
