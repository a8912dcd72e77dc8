package kernels

import "slices"

// lanes is the widest vector, in floats. Rooms and packed rows start at its multiples.
const lanes = 16

func padded(n int) int { return ceiling(n, lanes) * lanes }

func ceiling(a, b int) int { return (a + b - 1) / b }

// phase runs its instructions on each tile of each group's rows.
type phase struct {
	groups, rows, tile int
	// parts are the runs of tiles that threads take. With whole, each has whole groups.
	parts int
	whole bool
	// early lets it start before the phase ahead of it has ended.
	early        bool
	instructions []instruction
}

func (p *phase) emit(i instruction) matrix {
	p.instructions = append(p.instructions, i)
	return i.operands[0]
}

func (p *phase) most(size int) int {
	if size < 0 {
		return -size * p.tile
	}
	return size
}

// register is room for a dense matrix.
func (p *phase) register(rows, columns int) matrix {
	return matrix{place{buffer: &buffer{floats: padded(p.most(rows) * p.most(columns))}}, rows, columns, columns}
}

// entrywise makes a register of a's size from a and up to two more operands.
func (p *phase) entrywise(op operation, a matrix, more ...matrix) matrix {
	return p.into(p.register(a.rows, a.columns), op, append([]matrix{a}, more...)...)
}

func (p *phase) into(to matrix, op operation, from ...matrix) matrix {
	i := instruction{operation: op, m: to.rows, n: to.columns, operands: [6]matrix{to}}
	copy(i.operands[1:], from)
	return p.emit(i)
}

// copy writes from + plus.
func (p *phase) copy(to, from, plus matrix) matrix { return p.into(to, opCopy, from, matrix{}, plus) }

func (p *phase) sum(a, b matrix) matrix {
	if !b.exists() {
		return a
	}
	return p.copy(p.register(a.rows, a.columns), a, b)
}

// product writes a·b + plus, or aᵀ·b + plus.
func (p *phase) product(to, a matrix, transposed bool, b, plus matrix) matrix {
	return p.emit(instruction{operation: opProduct, m: to.rows, n: to.columns, k: b.rows, setting: bit(transposed), operands: [6]matrix{to, a, b, plus}})
}

func (p *phase) transpose(to, from matrix) matrix {
	return p.emit(instruction{operation: opTranspose, m: from.rows, n: from.columns, operands: [6]matrix{to, from}})
}

// fold gives the even and odd parts of x's rows, about one of them.
func (p *phase) fold(x matrix, centre int, rectify bool) (even, odd matrix) {
	even, odd = p.register(x.rows/2+1, x.columns), p.register(x.rows/2+1, x.columns)
	p.emit(instruction{operation: opFold, m: x.rows, n: x.columns, k: centre, setting: bit(rectify), operands: [6]matrix{even, x, 4: odd}})
	return even, odd
}

// unfold is fold's adjoint, and adds plus.
func (p *phase) unfold(to matrix, centre int, even, odd, plus matrix) matrix {
	return p.emit(instruction{operation: opUnfold, m: to.rows, n: to.columns, k: centre, operands: [6]matrix{to, even, odd, plus}})
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// startsAnew has the last instruction leave out its addend on some tiles.
func (p *phase) startsAnew(when freshness) { p.instructions[len(p.instructions)-1].fresh = when }

// store puts from in to, by having it computed there if it can.
func (p *phase) store(to, from matrix) {
	if b := from.buffer; b.floats > 0 && !b.into.exists() {
		b.into = to
		return
	}
	p.copy(to, from, matrix{})
}

// allocate gives each register an offset, and returns the room that they need.
func (p *phase) allocate() (room int) {
	last := map[*buffer]int{}
	for at, i := range p.instructions {
		for _, o := range i.operands {
			if o.exists() && o.buffer.floats > 0 && !o.buffer.into.exists() {
				last[o.buffer] = at
			}
		}
	}
	var live []*buffer // by offset
	for at, i := range p.instructions {
		for slot, o := range i.operands {
			if _, needed := last[o.buffer]; !needed || slices.Contains(live, o.buffer) {
				continue
			}
			index, offset := 0, 0
			for ; index < len(live) && live[index].offset < offset+o.buffer.floats; index++ {
				offset = max(offset, live[index].offset+live[index].floats)
			}
			for from := 1; slot == 0 && from < len(i.operands); from++ {
				if b := i.operands[from].buffer; slices.Contains(live, b) && last[b] == at && i.overwrites(from) {
					index, offset = slices.Index(live, b), b.offset
				}
			}
			o.buffer.offset, live, room = offset, slices.Insert(live, index, o.buffer), max(room, offset+o.buffer.floats)
		}
		live = slices.DeleteFunc(live, func(b *buffer) bool { return last[b] == at })
	}
	return room
}

// cost estimates the phase's multiplications, counting any other work on an entry as a few.
func (p *phase) cost() (total int) {
	for _, i := range p.instructions {
		total += p.most(i.m) * p.most(i.n) * max(p.most(i.k), 8)
	}
	return total * p.groups * ceiling(p.rows, p.tile)
}

// residentFloats is how much of what every tile reads, such as weights, stays in cache by itself.
const residentFloats = 32 << 10

// toFetch is the set of shared matrices that are worth bringing into the cache before a tile uses them.
func (p *phase) toFetch() map[place]bool {
	moving, all, still := map[place]bool{}, map[place]bool{}, 0
	for _, i := range p.instructions {
		for _, o := range i.operands {
			if o = o.resolved(); !o.exists() || o.buffer.floats > 0 || o.stride == 0 || all[o.place] {
				continue
			}
			if all[o.place] = true; o.perRow != 0 || o.perGroup != 0 {
				moving[o.place] = true
			} else {
				still += p.most(o.rows) * p.most(o.columns)
			}
		}
	}
	if still > residentFloats {
		return all
	}
	return moving
}
