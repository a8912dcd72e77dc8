package fit

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

// ErrDiverged is the cause of a training step whose loss is not finite.
var ErrDiverged = errors.New("training diverged")

// Trainer takes a network through a recipe, a step at a time. Data, weights and
// optimizer state stay on the device. Shuffling and dropout are functions of
// the seed and the step, so those two are its whole random state.
type Trainer struct {
	network  *Network
	train    dataset.Set
	seed     uint64
	segments []segment

	segment, count int // where training stands: a segment, and the steps made in it
	step           *step
	state          trace.Tensors
	data           trace.Tensors
	epoch          int
}

// NewTrainer checks a recipe against the training set. Nothing is compiled before the first Step.
func NewTrainer(network *Network, recipe Recipe, train dataset.Set, seed uint64) (*Trainer, error) {
	if err := checkWithTargets(train); err != nil {
		return nil, fmt.Errorf("the training set: %w", err)
	}
	if err := network.layout.admit(train); err != nil {
		return nil, fmt.Errorf("the training set: %w", err)
	}
	if _, err := CheckBackend(network.backend); err != nil {
		return nil, err
	}
	segments, err := plan(network.model, recipe, train.Len())
	if err != nil {
		return nil, err
	}
	for _, seg := range segments {
		if isRelative(seg.Loss) {
			if err := checkRelative(train); err != nil {
				return nil, fmt.Errorf("the training set: %w", err)
			}
		}
	}
	return &Trainer{network: network, train: train, seed: seed, segments: segments, state: trace.Tensors{}, data: toTensors(arraysOf(train), "")}, nil
}

// Progress is the number of steps made, and their total.
func (t *Trainer) Progress() (done, total int) {
	for i, seg := range t.segments {
		if total += seg.Steps; i < t.segment {
			done = total
		}
	}
	return done + t.count, total
}

// Done reports whether the recipe has run to its end.
func (t *Trainer) Done() bool { return t.segment == len(t.segments) }

// Step makes one update, and returns the batch's loss before it. Where a staged
// model is due a step on the host it makes that instead, and returns 0.
func (t *Trainer) Step(ctx context.Context) (loss float64, err error) {
	if t.Done() {
		return 0, errors.New("the recipe has no steps left")
	}
	seg := t.segments[t.segment]
	if seg.prepare != nil {
		err = t.prepare(ctx, seg)
	} else {
		loss, err = t.update(seg)
	}
	if errors.Is(err, trace.ErrOutOfMemory) && seg.prepare == nil {
		return 0, fmt.Errorf("%w: a batch of %d in %d pieces is too large, so raise Phase.Pieces", err, seg.Batch, seg.Pieces)
	}
	if err == nil && t.count == seg.Steps {
		t.endSegment()
		t.segment++
	}
	return loss, err
}

func (t *Trainer) prepare(ctx context.Context, seg segment) (err error) {
	host := stageHost{ctx: ctx, trainer: t, changed: map[string]dataset.Array{}}
	if refusal := trace.Try(func() { err = seg.prepare(host) }); refusal != nil || err != nil {
		return errors.Join(refusal, err)
	}
	return t.network.SetWeights(host.changed)
}

func (t *Trainer) update(seg segment) (float64, error) {
	var factor, momentum float64
	if err := trace.Try(func() { factor, momentum = seg.Schedule.At(t.count, seg.Steps) }); err != nil {
		return 0, err
	}
	if t.step == nil {
		compiled, err := t.compileStep(seg)
		if err != nil {
			return 0, err
		}
		t.step, t.epoch = compiled, -1
	}
	_, searches := seg.Optimizer.(optim.Searcher)
	draw := t.count
	if searches {
		draw = 0
	}
	t.data.Put("pace", tensors.FromValue([]float32{float32(seg.Rate * factor), float32(momentum), float32(t.count + 1)}))
	results, err := t.step.run(seg.Pieces, t.cursor(seg, draw), t.network.weights, t.state, t.data)
	if err != nil {
		return 0, err
	}
	defer results.Free()
	losses, err := trace.Floats(results[lossName])
	if err != nil {
		return 0, err
	}
	loss := float64(losses[0])
	if !searches && !finite(loss) {
		done, _ := t.Progress()
		return 0, fmt.Errorf("%w: the loss is %v at step %d; try a rate below %g", ErrDiverged, loss, done+1, seg.Rate)
	}
	t.network.changing.Lock()
	t.network.weights.Take(results, trace.WeightPrefix)
	t.network.changing.Unlock()
	t.state.Take(results, statePrefix)
	t.count++
	if hosted, ok := seg.Optimizer.(optim.Hosted); ok {
		host := &optimizerHost{trainer: t, steps: seg.Steps}
		refusal := trace.Try(func() { err = hosted.AfterUpdate(host) })
		return loss, errors.Join(refusal, err, host.err)
	}
	return loss, nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// cursor places the draw-th batch in the stream of shuffled epochs. The device
// holds two epochs of it, since a batch may straddle their border.
func (t *Trainer) cursor(seg segment, draw int) func(piece int) []uint32 {
	samples := t.train.Len()
	stream := func(purpose, index int) *rand.Rand {
		var seed [32]byte
		for i, word := range []uint64{t.seed, uint64(t.segment), uint64(purpose), uint64(index)} {
			binary.LittleEndian.PutUint64(seed[8*i:], word)
		}
		return rand.New(rand.NewChaCha8(seed))
	}
	if epoch := draw * seg.Batch / samples; epoch != t.epoch {
		order := make([]int32, 0, 2*samples)
		for _, sample := range append(stream(0, epoch).Perm(samples), stream(0, epoch+1).Perm(samples)...) {
			order = append(order, int32(sample))
		}
		t.data.Put("order", tensors.FromValue(order))
		t.epoch = epoch
	}
	keys := stream(1, draw)
	return func(piece int) []uint32 {
		return []uint32{uint32(draw*seg.Batch%samples + piece*seg.Batch/seg.Pieces), keys.Uint32()}
	}
}

func (t *Trainer) endSegment() {
	t.step.free()
	t.step, t.count = nil, 0
	if t.segment < len(t.segments)-1 { // the last optimizer's state belongs to the finished run
		t.state.Free()
	}
}

// Close frees the trainer's data and state. The network stays usable.
func (t *Trainer) Close() {
	t.step.free()
	t.step = nil
	t.state.Free()
	t.data.Free()
}
