package arrays

import (
	"cmp"
	"errors"
	"io"
	"slices"
)

const (
	// readCost is the bytes that take as long to copy as one more read takes to start.
	// A shorter gap between wanted bytes is read through.
	readCost = 4 << 10
	// windowBytes bounds a read whose bytes must be sorted out afterwards.
	windowBytes = 1 << 20
)

var errCutShort = errors.New("it is cut short: copy or save it again")

// move is one axis of a copy: its length, and its strides in bytes at the origin and at the destination.
type move struct{ count, from, to int }

// gathering is a plan for copying strided elements out of a file, in the file's order and in few reads.
type gathering struct {
	outer  []move // looped over
	batch  int    // entries of the last outer move that one read takes
	inner  []move // wholly within a read
	extent int    // the bytes that inner spans
	size   int    // the bytes that are adjacent at both ends
}

func planGathering(moves []move, size int) gathering {
	moves = slices.DeleteFunc(slices.Clone(moves), func(m move) bool { return m.count == 1 })
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.from, a.from) })
	for n := len(moves) - 1; n >= 0 && moves[n].from == size && moves[n].to == size; n-- {
		size, moves = size*moves[n].count, moves[:n]
	}
	moves = slices.Insert(moves, 0, move{count: 1})
	batch, extent, split := 1, size, len(moves)
	for ; split > 1 && moves[split-1].from-extent <= readCost; split-- {
		m := moves[split-1]
		if extent+(m.count-1)*m.from > windowBytes {
			batch = max(1, (windowBytes-extent)/max(m.from, 1))
			break
		}
		extent += (m.count - 1) * m.from
	}
	return gathering{moves[:split], batch, moves[split:], extent, size}
}

// cost counts the bytes that run reads, and readCost for each read.
func (g gathering) cost() float64 {
	last := g.outer[len(g.outer)-1]
	reads := (last.count + g.batch - 1) / g.batch
	cost := float64(reads*(readCost+g.extent) + (last.count-reads)*last.from)
	for _, m := range g.outer[:len(g.outer)-1] {
		cost *= float64(m.count)
	}
	return cost
}

// run fills out with the elements that start at offset.
func (g gathering) run(out []byte, file io.ReaderAt, offset int) error {
	var window []byte
	var walk func(outer []move, from, to int) error
	walk = func(outer []move, from, to int) (err error) {
		m := outer[0]
		for i, n := 0, 1; i < m.count && err == nil; i += n {
			from, to := from+i*m.from, to+i*m.to
			switch {
			case len(outer) > 1:
				err = walk(outer[1:], from, to)
			case g.batch == 1 && len(g.inner) == 0:
				err = readAt(file, out[to:to+g.size], from)
			default:
				n = min(g.batch, m.count-i)
				length := g.extent + (n-1)*m.from
				window = slices.Grow(window[:0], length)[:length]
				err = readAt(file, window, from)
				copyStrided(out, to, window, 0, append([]move{{n, m.from, m.to}}, g.inner...), g.size)
			}
		}
		return err
	}
	return walk(g.outer, offset, 0)
}

func readAt(file io.ReaderAt, into []byte, offset int) error {
	n, err := file.ReadAt(into, int64(offset))
	switch {
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case n < len(into):
		return errCutShort
	}
	return nil
}

// copyStrided copies elements of the given size, the first from in[from] to out[to]. It reorders moves.
func copyStrided(out []byte, to int, in []byte, from int, moves []move, size int) {
	moves = slices.DeleteFunc(moves, func(m move) bool { return m.count == 1 })
	slices.SortFunc(moves, func(a, b move) int { return cmp.Compare(b.to, a.to) })
	var walk func(moves []move, from, to int)
	walk = func(moves []move, from, to int) {
		m := moves[0]
		for range m.count {
			switch {
			case len(moves) > 1:
				walk(moves[1:], from, to)
			case size == 4: // fixed sizes need no call
				*(*[4]byte)(out[to:]) = [4]byte(in[from:])
			case size == 8:
				*(*[8]byte)(out[to:]) = [8]byte(in[from:])
			default:
				copy(out[to:to+size], in[from:])
			}
			from, to = from+m.from, to+m.to
		}
	}
	walk(slices.Insert(moves, 0, move{count: 1}), from, to)
}

// movesOf pairs two sets of strides for one shape.
func movesOf(shape, from, to []int) []move {
	moves := make([]move, len(shape))
	for axis, n := range shape {
		moves[axis] = move{n, from[axis], to[axis]}
	}
	return moves
}
