package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/backends"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

// ErrDiverged is the cause of a training step whose loss is not finite.
var ErrDiverged = errors.New("training diverged")

// Trainer takes a network through a recipe, a step at a time. Weights, optimizer state
// and, where they fit, data stay on the device. Shuffling and dropout are functions of
// the seed and the step, so those two are its whole random state.
type Trainer struct {
	network  *Network
	train    dataset.Source
	seed     uint64
	segments []segment
	// unlabelled has the rows of samples without targets, in order, and frozen the patterns of Freeze.
	unlabelled []uint32
	frozen     []string

	segment, count int // where training stands: a segment, and the steps made in it
	step           *step
	state          trace.Tensors
	feed           *feed
	decks          []*deck

	devices *trace.Devices
	turns   int // the most steps in a launch
	room    int // the grid nodes that a device takes at once, if that is more than a piece
}

// NewTrainer checks a recipe against the training set. Nothing is compiled before the first Step.
func NewTrainer(network *Network, recipe Recipe, train dataset.Set, seed uint64) (*Trainer, error) {
	found, err := network.survey(train)
	if err != nil {
		return nil, err
	}
	return found.trainer(network, recipe, train, seed)
}

// survey is that of samples which suit a network that exists.
func (n *Network) survey(train dataset.Source) (*survey, error) {
	found, err := newSurvey(train)
	if err == nil {
		err = n.layout.admitSource(train)
	}
	switch {
	case err != nil:
	case found.History != n.layout.History:
		err = fmt.Errorf("it has a history of %d states, and the model %d, where 0 is for pairs", found.History, n.layout.History)
	case found.gaps && !n.layout.gaps:
		err = errors.New("its inputs have missing values, but none had when the model was made: fill them in")
	}
	if err != nil {
		return nil, fmt.Errorf("the training set: %w", err)
	}
	return found, nil
}

// Start is [New] and [NewTrainer] for samples that need not be in memory. It reads them all once. After that each
// batch is read while the steps before it run, and training has the same bits as on those samples in a Set.
func Start(backend backends.Backend, model operators.Model, recipe Recipe, train dataset.Source, seed uint64) (*Network, *Trainer, error) {
	if _, err := plan(model, recipe, train, 0); err != nil {
		return nil, nil, err
	}
	found, err := newSurvey(train)
	if err != nil {
		return nil, nil, fmt.Errorf("the training set: %w", err)
	}
	network, err := found.network(backend, model, seed)
	if err != nil {
		return nil, nil, err
	}
	trainer, err := found.trainer(network, recipe, train, seed)
	return network, trainer, err
}

func (v *survey) trainer(network *Network, recipe Recipe, train dataset.Source, seed uint64) (*Trainer, error) {
	if _, err := CheckBackend(network.backend); err != nil {
		return nil, err
	}
	if len(v.unlabelled) == v.samples {
		return nil, errors.New("the training set: no sample has a target, and one or more are needed for the outputs' scale")
	}
	segments, err := plan(network.model, recipe, train, len(v.unlabelled))
	if err != nil {
		return nil, err
	}
	for _, seg := range segments {
		if hasTerm(seg.Loss, needsSizes) && v.notRelative != nil {
			return nil, fmt.Errorf("the training set: %w", v.notRelative)
		}
		if seg.loss != nil && v.targetGaps {
			return nil, fmt.Errorf("%s trains in stages with losses of their own, which cannot leave out missing values: choose another model", network.name())
		}
	}
	turns, err := turnsFor(network.backend)
	if err != nil {
		return nil, err
	}
	t := &Trainer{network: network, train: train, seed: seed, segments: segments, unlabelled: v.unlabelled, state: trace.Tensors{}, devices: trace.NewDevices(network.backend, 1), turns: turns}
	if !gradients.IsCPU(network.backend) {
		t.room = gpuNodes
	}
	return t, nil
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
	losses, err := t.advance(ctx, 1)
	if len(losses) == 0 {
		return 0, err
	}
	return losses[0], err
}

// advance is Step for as many updates as one launch can make, up to most.
func (t *Trainer) advance(ctx context.Context, most int) (losses []float64, err error) {
	if t.Done() {
		return nil, errors.New("the recipe has no steps left")
	}
	seg := t.segments[t.segment]
	if seg.prepare != nil {
		err = t.prepare(ctx, seg)
	} else {
		losses, err = t.update(seg, most)
	}
	if errors.Is(err, trace.ErrOutOfMemory) && seg.prepare == nil {
		if len(losses) == 0 && t.shrinkParts(seg) {
			return t.advance(ctx, most)
		}
		return nil, fmt.Errorf("%w: a batch of %d in %d pieces is too large, so raise Phase.Pieces", err, seg.Batch, seg.Pieces)
	}
	if err == nil && t.count == seg.Steps {
		t.endSegment()
		t.segment++
	}
	return losses, err
}

func (t *Trainer) prepare(ctx context.Context, seg segment) (err error) {
	host := stageHost{ctx: ctx, trainer: t, changed: map[string]dataset.Array{}}
	if refusal := trace.Try(func() { err = seg.prepare(host) }); refusal != nil || err != nil {
		return errors.Join(refusal, err)
	}
	return t.network.SetWeights(host.changed)
}

// update makes up to most steps in one launch, and returns their losses.
func (t *Trainer) update(seg segment, most int) (losses []float64, err error) {
	if t.step == nil {
		if err := t.openFeed(seg); err != nil {
			return nil, err
		}
		compiled, err := t.compileStep(seg)
		if err != nil {
			return nil, err
		}
		t.step, t.decks = compiled, t.decksFor(seg, t.feed.source.Len())
	}
	turns := 1
	for turns < min(most, t.step.turns, seg.Steps-t.count) && !hostIsDue(seg, t.count+turns) {
		turns++
	}
	results, losses, err := t.launch(seg, turns)
	if err != nil {
		return nil, err
	}
	defer results.Free()
	_, searches := seg.Optimizer.(optim.Searcher)
	switch bad := slices.IndexFunc(losses, func(loss float64) bool { return !finite(loss) }); {
	case bad > 0: // only the steps before it count
		return t.update(seg, bad)
	case bad == 0 && !searches:
		done, _ := t.Progress()
		return nil, fmt.Errorf("%w: the loss is %v at step %d; try a rate below %g", ErrDiverged, losses[0], done+1, seg.Rate)
	}
	t.network.changing.Lock()
	t.network.weights.Take(results, trace.WeightPrefix)
	t.network.changing.Unlock()
	t.state.Take(results, statePrefix)
	t.count += turns
	if hosted, ok := seg.Optimizer.(optim.Hosted); ok {
		host := &optimizerHost{trainer: t, steps: seg.Steps}
		refusal := trace.Try(func() { err = hosted.AfterUpdate(host) })
		return losses, errors.Join(refusal, err, host.err)
	}
	return losses, nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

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
	t.feed.close()
	t.feed = nil
	t.devices.Sweep(true)
}
