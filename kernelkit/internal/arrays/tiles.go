package arrays

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/oplab/oplab/operators/device/disk"
)

// tileBytes bounds the parts in which this package walks an array. Tests lower it.
var tileBytes = 32 << 20

// tiles cuts a box into parts of up to tileBytes, halving it wherever the file makes that cheapest.
func (m member) tiles(b box) []box {
	switch n := b.len(); {
	case n == 0:
		return nil
	case n == 1 || n*m.layout.dtype.native().size <= tileBytes:
		return []box{b}
	}
	var low, high box
	least := math.Inf(1)
	for axis, s := range b {
		if half := s.count / 2; half > 0 {
			one, other := b.part(axis, 0, half), b.part(axis, half, s.count-half)
			if cost := m.source.cost(one) + m.source.cost(other); cost < least {
				low, high, least = one, other, cost
			}
		}
	}
	return append(m.tiles(low), m.tiles(high)...)
}

// isInterleaved reports whether walking an axis of b, in slabs of two tiles, would go through the file many times.
func (m member) isInterleaved(b box, axis int) bool {
	slabs := min(b[axis].count, b.len()*m.layout.dtype.native().size/(2*tileBytes))
	return slabs > 1 && float64(slabs)*m.source.cost(b.part(axis, 0, b[axis].count/slabs)) > 4*m.source.cost(b)
}

// newSpool returns a file that has no name. It is in oplab's home, as the temporary folder may be in memory.
func newSpool() (spool *os.File, err error) {
	home, err := disk.Home()
	if err == nil {
		err = os.MkdirAll(home, 0o777)
	}
	if err == nil {
		spool, err = os.CreateTemp(home, "spool-")
	}
	if err != nil {
		return nil, fmt.Errorf("it needs a temporary copy in oplab's home, which OPLAB_HOME sets: %w", err)
	}
	return spool, os.Remove(spool.Name())
}

// regrouped is a copy of a box, made in one pass, that holds each tile with one axis
// outermost. So a slab of that axis takes one stretch of each tile.
type regrouped struct {
	spool *os.File
	axis  int
	dtype dtype
	tiles []box
}

func (m member) regroup(ctx context.Context, b box, axis int) (*regrouped, error) {
	spool, err := newSpool()
	if err != nil {
		return nil, err
	}
	r := &regrouped{spool, axis, m.layout.dtype.native(), m.tiles(b)}
	var moved []byte
	for _, tile := range r.tiles {
		var a Array
		if err = ctx.Err(); err == nil {
			a, err = m.read(tile)
		}
		if err == nil && axis > 0 {
			moved = slices.Grow(moved[:0], len(a.raw))[:len(a.raw)]
			copyStrided(moved, 0, a.raw, 0, movesOf(a.Shape, stridesOf(a.Shape, r.dtype.size, false), r.strides(tile)), r.dtype.size)
			a.raw = moved
		}
		if err == nil {
			_, err = spool.Write(a.raw)
		}
		if err != nil {
			_ = spool.Close()
			return nil, err
		}
	}
	return r, nil
}

func (r *regrouped) strides(tile box) []int {
	entry := tile.part(r.axis, 0, 1)
	strides := stridesOf(entry.shape(), r.dtype.size, false)
	strides[r.axis] = entry.len() * r.dtype.size
	return strides
}

// read takes a box that differs from the copied one only along r.axis.
func (r *regrouped) read(b box) (Array, error) {
	a := Array{Shape: b.shape(), dtype: r.dtype, raw: make([]byte, b.len()*r.dtype.size)}
	strides, end := stridesOf(a.Shape, r.dtype.size, false), 0
	for _, tile := range r.tiles {
		start := end
		end += tile.len() * r.dtype.size
		has, wanted := tile[r.axis], b[r.axis]
		ahead := (wanted.start - has.start) / has.step
		first := max(ahead, 0)
		count := min(ahead+wanted.count, has.count) - first
		if count <= 0 {
			continue
		}
		shared, from, to := tile.part(r.axis, first, count), r.strides(tile), 0
		for axis, s := range shared {
			to += (s.start - b[axis].start) / s.step * strides[axis]
		}
		plan := planGathering(movesOf(shared.shape(), from, strides), r.dtype.size)
		if err := plan.run(a.raw[to:], r.spool, start+first*from[r.axis]); err != nil {
			return Array{}, err
		}
	}
	return a, nil
}

func (r *regrouped) cost(b box) float64 { return float64(b.len() * r.dtype.size) }
