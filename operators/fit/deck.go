package fit

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
)

// The purposes of a trainer's random streams.
const (
	shuffling = iota
	keying
	shufflingUnlabelled
)

func (t *Trainer) stream(purpose, index int) *rand.Rand {
	var seed [32]byte
	for i, word := range []uint64{t.seed, uint64(t.segment), uint64(purpose), uint64(index)} {
		binary.LittleEndian.PutUint64(seed[8*i:], word)
	}
	return rand.New(rand.NewChaCha8(seed))
}

// deck deals some of the training samples. Its hands follow each other in a stream of shuffled epochs, and one may straddle the border of two.
type deck struct {
	rows          []uint32
	hand, purpose int
	epoch         int
	order         []uint32 // the samples of that epoch and the next
}

// decksFor has one deck of the samples with targets. If the loss can use the others, they are a second, which fills about half of each batch.
func (t *Trainer) decksFor(seg segment, samples int) (decks []*deck) {
	labelled := make([]uint32, 0, samples)
	for row := range uint32(samples) {
		if _, without := slices.BinarySearch(t.unlabelled, row); !without {
			labelled = append(labelled, row)
		}
	}
	others := 0
	if hasTerm(seg.Loss, isResidual) {
		others = min(max(seg.Batch/2, seg.Batch-len(labelled)), len(t.unlabelled))
	}
	decks = []*deck{{rows: labelled, hand: seg.Batch - others, purpose: shuffling, epoch: -1}}
	if others > 0 {
		decks = append(decks, &deck{rows: t.unlabelled, hand: others, purpose: shufflingUnlabelled, epoch: -1})
	}
	return decks
}

// drawBatch gives the rows of the draw-th batch, and the source of its pieces' random keys.
func (t *Trainer) drawBatch(draw int) (rows []uint32, keys *rand.Rand) {
	for _, d := range t.decks {
		count := len(d.rows)
		if epoch := draw * d.hand / count; epoch != d.epoch {
			d.order, d.epoch = d.order[:0], epoch
			for _, at := range append(t.stream(d.purpose, epoch).Perm(count), t.stream(d.purpose, epoch+1).Perm(count)...) {
				d.order = append(d.order, d.rows[at])
			}
		}
		rows = append(rows, d.order[draw*d.hand%count:][:d.hand]...)
	}
	return rows, t.stream(keying, draw)
}
