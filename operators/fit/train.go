package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators/dataset"
)

const (
	// curvePoints is how many times a run is validated.
	curvePoints = 40
	// A curve uses validation samples of curveNodes grid nodes in all, or one for every
	// drawsForEach samples that the run draws, which costs a long run about a thousandth of its time.
	curveNodes, drawsForEach = 1 << 15, 10_000
	// saveInterval bounds the work that a crash can lose.
	saveInterval = 30 * time.Second
)

// Point is a place on the training curve.
type Point struct {
	Step int `json:"step"`
	// Train is the mean loss of the batches since the last point. At step 0 it repeats Validation.
	Train float64 `json:"train"`
	// Validation is the mean relative L2 error on an even share of the validation set.
	Validation float64 `json:"validation"`
}

// Checkpoint is everything that training needs to go on as if it had never stopped.
type Checkpoint struct {
	Weights map[string]dataset.Array `json:"-"`
	State   map[string]dataset.Array `json:"-"`
	// Best has the weights at the [Best] point so far, if they are to be kept.
	Best    map[string]dataset.Array `json:"-"`
	History []Point                  `json:"history"`
	// Step counts all steps made; Segment and Count place them in the recipe.
	Step    int `json:"step"`
	Segment int `json:"segment"`
	Count   int `json:"count"`
	// LossSum and LossCount gather the batches since the last point.
	LossSum   float64 `json:"loss_sum"`
	LossCount int     `json:"loss_count"`
	// Seconds is the time spent in steps, without compilation and validation.
	Seconds float64 `json:"seconds"`
	// Validated counts the samples behind each point of History. It is 0 in older checkpoints.
	Validated int `json:"validated,omitempty"`
}

// Options connect Run to a display and a store. The zero value trains silently from the start.
type Options struct {
	// From resumes a run.
	From *Checkpoint
	// Watch is called before the first step and after each one, but see Halts.
	Watch func(step, steps int, history []Point) error
	// Save is called every so often, between phases, and when the context is cancelled.
	Save func(Checkpoint) error
	// Every is the time between saves. Zero is half a minute.
	Every time.Duration
	// Halts, when set, names the steps that Watch must see. It may then miss others, as a launch makes many.
	Halts func(step, steps int) bool
	// KeepBest ends with the weights of the curve's lowest validation error. So does a
	// Patience above 0, which also stops once so many points in a row have not lowered it.
	KeepBest bool
	Patience int
}

// Run trains to the end of the recipe, and returns the last checkpoint. When
// ctx is cancelled it saves, and returns the context's error. On the same CPU
// and number of threads, a resumed run ends with the same bits as an unbroken one.
func (t *Trainer) Run(ctx context.Context, validation dataset.Set, options Options) (Checkpoint, error) {
	return t.RunOn(ctx, validation, options)
}

// RunOn is Run with validation samples that need not be in memory.
func (t *Trainer) RunOn(ctx context.Context, validation dataset.Source, options Options) (Checkpoint, error) {
	r := run{trainer: t, options: options}
	if options.From != nil {
		if err := r.resume(*options.From); err != nil {
			return Checkpoint{}, fmt.Errorf("the checkpoint cannot be resumed: %w", err)
		}
	}
	pairs, err := t.network.layout.admitScored(validation)
	if err == nil {
		r.progress.Validated = r.share(pairs)
		pairs, err = thin(pairs, r.progress.Validated, validation.Geometry().Times > 0)
	}
	if err == nil {
		r.validation, err = t.network.evaluator(pairs, t.network.lossOf(RelativeL2{}))
	}
	if err != nil {
		return Checkpoint{}, fmt.Errorf("the validation set: %w", err)
	}
	defer r.validation.Close()
	if err := r.loop(ctx); err != nil {
		if errors.Is(err, ctx.Err()) {
			if failure := r.save(); failure != nil {
				return Checkpoint{}, fmt.Errorf("training was stopped, and saving it failed: %w", failure)
			}
			err = ctx.Err()
		}
		return Checkpoint{}, err
	}
	if err := t.network.SetWeights(r.progress.Best); err != nil {
		return Checkpoint{}, err
	}
	return r.checkpoint()
}

// share is how many of the pairs a curve uses, so that validation costs little beside training.
// A resumed curve keeps its own, as its points are compared.
func (r *run) share(pairs dataset.Source) int {
	count := r.progress.Validated
	if len(r.progress.History) == 0 {
		draws := 0
		for _, seg := range r.trainer.segments {
			draws += seg.Steps * seg.Batch
		}
		count = draws / drawsForEach
	}
	return min(pairs.Len(), max(count, curveNodes/nodesOf(pairs.Geometry()), 4))
}

// thin keeps so many evenly spaced samples. Windows are staggered too, or all might be of one time.
func thin(pairs dataset.Source, count int, staggered bool) (dataset.Set, error) {
	samples := make([]int, count)
	for i := range samples {
		if samples[i] = i * pairs.Len() / len(samples); staggered {
			samples[i] += i * (pairs.Len() / len(samples)) / len(samples)
		}
	}
	return pairs.Batch(samples...)
}

type run struct {
	trainer    *Trainer
	options    Options
	validation *Evaluator
	progress   Checkpoint
	saved      time.Time
	turns      int // the steps that would take launchTime
}

func (r *run) loop(ctx context.Context) error {
	t, p := r.trainer, &r.progress
	r.saved = time.Now()
	for {
		done, total := t.Progress()
		if err := r.record(ctx, done, total); err != nil {
			return err
		}
		if r.options.Watch != nil {
			if err := r.options.Watch(done, total, p.History); err != nil {
				return err
			}
		}
		if t.Done() || r.outOfPatience() {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		// Compiling a new phase can outlast the five seconds between Stop and kill.
		if t.count == 0 && done > 0 || time.Since(r.saved) > cmp.Or(r.options.Every, saveInterval) {
			if err := r.save(); err != nil {
				return err
			}
		}
		start, compiling := time.Now(), t.step == nil && t.segments[t.segment].prepare == nil
		losses, err := t.advance(ctx, r.stride(done, total))
		if err != nil {
			return err
		}
		if !compiling {
			p.Seconds += time.Since(start).Seconds()
		}
		r.turns = nextTurns(len(losses), time.Since(start))
		for _, loss := range losses {
			if finite(loss) {
				p.LossSum, p.LossCount = p.LossSum+loss, p.LossCount+1
			}
		}
	}
}

// stride is how many steps the next launch may make: it ends at a point of the curve, and where Watch needs it to.
func (r *run) stride(done, total int) int {
	halts := r.options.Halts
	if halts == nil {
		halts = func(int, int) bool { return r.options.Watch != nil }
	}
	steps := 1
	for r.trainer.count > 0 && steps < min(r.turns, r.trainer.turns) && !onCurve(done+steps, total) && !halts(done+steps, total) {
		steps++
	}
	return steps
}

func onCurve(step, total int) bool { return step%max((total+curvePoints-1)/curvePoints, 1) == 0 }

// record adds the point that is due at this step, unless the curve has it.
func (r *run) record(ctx context.Context, done, total int) error {
	p := &r.progress
	due := onCurve(done, total) && done < total || r.trainer.Done()
	if !due || len(p.History) > 0 && p.History[len(p.History)-1].Step == done {
		return nil
	}
	each, err := r.validation.Run(ctx)
	if err != nil && !errors.Is(err, ErrUnconverged) { // a half-trained model's best iterate will do for a curve
		return err
	}
	point := Point{Step: done, Validation: stat.Mean(each.Floats(), nil)}
	if !finite(point.Validation) {
		if r.trainer.Done() {
			return fmt.Errorf("%w: the validation error is %v after the last step; try a lower rate", ErrDiverged, point.Validation)
		}
		return nil // the next step's loss decides
	}
	if point.Train = point.Validation; p.LossCount > 0 {
		point.Train = p.LossSum / float64(p.LossCount)
	}
	p.History, p.LossSum, p.LossCount = append(p.History, point), 0, 0
	return r.keepBest()
}

func (r *run) checkpoint() (c Checkpoint, err error) {
	t := r.trainer
	c = r.progress
	c.Step, _ = t.Progress()
	c.Segment, c.Count, c.History = t.segment, t.count, slices.Clone(c.History)
	if c.Weights, err = t.network.Weights(); err == nil {
		c.State, err = toArrays(t.state, statePrefix)
	}
	return c, err
}

func (r *run) save() error {
	r.saved = time.Now()
	if r.options.Save == nil {
		return nil
	}
	c, err := r.checkpoint()
	if err != nil {
		return err
	}
	return r.options.Save(c)
}

// liesIn reports whether a checkpoint's three counters name one place in the segments.
func liesIn(segments []segment, c Checkpoint) bool {
	if c.Segment < 0 || c.Segment > len(segments) || c.Count < 0 {
		return false
	}
	before := 0
	for _, seg := range segments[:c.Segment] {
		before += seg.Steps
	}
	return before+c.Count == c.Step && (c.Count == 0 || c.Segment < len(segments) && c.Count < segments[c.Segment].Steps)
}

func (r *run) resume(c Checkpoint) error {
	t := r.trainer
	if !liesIn(t.segments, c) {
		return fmt.Errorf("its step %d does not lie in this recipe", c.Step)
	}
	if len(c.Weights) != len(t.network.weights) {
		return fmt.Errorf("it has %d weights, but %T has %d", len(c.Weights), t.network.model, len(t.network.weights))
	}
	if kept := r.options.keepsBest() && len(c.History) > 0; kept != (len(c.Best) > 0) || kept && len(c.Best) != len(c.Weights) {
		return fmt.Errorf("it has %d of its best weights, which does not suit a KeepBest of %t", len(c.Best), kept)
	}
	for _, name := range slices.Sorted(maps.Keys(c.State)) {
		if err := checkFilled(name, c.State[name]); err != nil {
			return err
		}
	}
	if err := t.network.SetWeights(c.Weights); err != nil {
		return err
	}
	t.step.free()
	t.state.Free()
	t.step, t.segment, t.count, t.state = nil, c.Segment, c.Count, toTensors(c.State, statePrefix)
	r.progress = c
	r.progress.Weights, r.progress.State, r.progress.History = nil, nil, slices.Clone(c.History)
	return nil
}
