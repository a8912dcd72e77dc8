package fit

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/internal/trace"
)

// SetDevices splits each later batch over the first count devices of the network's backend,
// such as that of device.OpenMany. Each holds the training set, the weights and the optimizer's
// state. The steps are those of one device but for rounding, so a checkpoint resumes on any count.
func (t *Trainer) SetDevices(count int) error {
	if has := t.network.backend.NumDevices(); count < 1 || count > has {
		return fmt.Errorf("training cannot use %d devices: the backend has %d", count, has)
	}
	for _, seg := range t.segments {
		if seg.prepare == nil && seg.Batch < count {
			return fmt.Errorf("a batch of %d cannot be split over %d devices: use fewer devices, or a larger batch and as many training samples", seg.Batch, count)
		}
	}
	t.step.free()
	t.devices.Sweep(true)
	t.step, t.devices = nil, trace.NewDevices(t.network.backend, count)
	return nil
}

// division is how a batch is worked through: in so many parts, one after another, in each of which so many copies of
// the program take so many samples. With fewer copies than devices there is one, which XLA partitions.
type division struct{ parts, copies, samples int }

func (t *Trainer) divide(seg segment) division {
	devices := t.devices.Count()
	if devices == 1 && (t.room == 0 || seg.Pieces == 1) || !t.separable(seg) {
		return divideByPieces(seg.Batch, seg.Pieces, devices)
	}
	return divideBySamples(seg.Batch, max(t.room/t.nodes(seg), seg.Batch/seg.Pieces), devices)
}

// divideBySamples makes the fewest parts in which no device takes more samples than it has room for.
func divideBySamples(batch, room, devices int) division {
	parts := ceilDiv(batch, devices*room)
	return division{parts, devices, ceilDiv(batch, devices*parts)}
}

// divideByPieces keeps each piece whole. The devices take one each, or share one where there are too few to go round.
func divideByPieces(batch, pieces, devices int) division {
	if pieces < devices && batch/pieces >= devices {
		return division{pieces, 1, batch / pieces}
	}
	return division{ceilDiv(pieces, devices), devices, batch / pieces}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// width is the length of one copy's cursor.
func (d division) width() int { return 2 + d.samples }

// cursors gives each part the cursors of its copies: a random key, the number of samples that count, and
// their rows in the training set. Where the batch runs out, its first rows fill the shape.
func (d division) cursors(rows []uint32, keys *rand.Rand) [][]uint32 {
	cursors := make([][]uint32, d.parts)
	for i := range d.parts * d.copies {
		cursor := []uint32{keys.Uint32(), uint32(max(min(len(rows)-i*d.samples, d.samples), 0))}
		for j := range d.samples {
			cursor = append(cursor, rows[(i*d.samples+j)%len(rows)])
		}
		cursors[i/d.copies] = append(cursors[i/d.copies], cursor...)
	}
	return cursors
}

// nodes is the size of a sample's grid as a segment trains on it.
func (t *Trainer) nodes(seg segment) int {
	g := t.train.Geometry()
	for axis, n := range g.Grid {
		g.Grid[axis] = min(n, cmp.Or(seg.Nodes, n))
	}
	return nodesOf(g) * max(seg.Horizon, 1)
}

// separable reports that a batch gives the same gradient however it is cut. A user's model or loss
// may mix the samples of a piece, and random numbers depend on a piece's key and on places within it.
func (t *Trainer) separable(seg segment) bool {
	if !isBeside(t.network.model, operators.Mean{}) || hasTerm(seg.Loss, func(term Loss) bool { return !isBeside(term, RelativeL2{}) }) {
		return false
	}
	var pass *trace.Pass
	p, err := trace.Build(t.network.backend, func(p *trace.Program) {
		pass = trace.NewPass(p)
		t.pieceLoss(pass, seg, division{1, 1, 1})
	})
	p.Free()
	return err == nil && pass.Draws == 0
}

// shrinkParts answers a lack of memory by taking fewer samples at once. It reports false when they are down to a piece.
func (t *Trainer) shrinkParts(seg segment) bool {
	for was := t.divide(seg); t.room > 0; {
		if t.room /= 2; t.divide(seg).samples < was.samples {
			t.step.free()
			t.step = nil
			return true
		}
	}
	return false
}
