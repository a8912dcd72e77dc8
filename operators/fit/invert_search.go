package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/pkg/core/tensors"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

const (
	// A line search ends the inversion after idleSteps that each gain less than the share leastGain.
	idleSteps, leastGain = 30, 1e-5
	// Params are rescaled after stalledSteps of those.
	stalledSteps = 10
	// firstMove is how far L-BFGS's first trial may move a field's nodes, in the mean and in standard deviations.
	// Its own moves sum to 1 at most, and on a large grid gain less than the noise of an iterative solve.
	firstMove = 0.03
	// onBound is how near a bound counts as on it, in standard deviations.
	onBound = 1e-3
)

// seeker is one sample's search, and the optim.Host of its optimizer.
type seeker struct {
	*search
	sample dataset.Set
	// values has the sample's arrays, the unknown, and the optimizer's state.
	values trace.Tensors
	best   Estimate
	least  float64
	idle   int
	// bestAt is the best point in standard deviations, before its bounds act. The optimizer last began afresh at the step restart.
	bestAt  []float64
	restart int
	// doubt is why the last step that was passed over was so, and err the host's first fault.
	doubt, err error
}

func (s *search) run(ctx context.Context, sample dataset.Set, watch func(Estimate) error) (Estimate, error) {
	k := &seeker{search: s, sample: sample, values: s.network.layout.bundle(sample).tensors(), least: math.Inf(1)}
	defer k.values.Free()
	start, _ := s.sought(sample)
	z, stretch := dataset.Zeros(start.Shape[1:]...), 1.0
	_, searches := s.Optimizer.(optim.Searcher)
	if searches {
		stretch = max(1, firstMove*float64(len(z.Values)))
	}
	for at, v := range start.Values {
		if c := at % len(s.mean); !isNaN(v) {
			z.Values[at] = float32(s.standard(min(max(float64(v), s.Low[c]), s.High[c]), c) / stretch)
		}
	}
	k.values[unknownName], k.values["index"] = toTensor(z), tensors.FromValue([]int32{0})
	k.write(stretchName, dataset.NewArray(slices.Repeat([]float64{stretch}, len(s.mean))))
	for len(k.best.Objective) < s.Steps && (!searches || k.idle < idleSteps) {
		if err := cmp.Or(ctx.Err(), k.step(searches)); err != nil {
			return Estimate{}, err
		}
		if k.best.Found.Values == nil {
			continue
		}
		if searches && s.Params && k.idle == stalledSteps {
			if err := k.rescale(); err != nil {
				return Estimate{}, err
			}
		}
		if err := watch(k.best); err != nil {
			return Estimate{}, err
		}
	}
	if k.best.Found.Values == nil {
		return Estimate{}, fmt.Errorf("no step gave a sound answer: %w", k.doubt)
	}
	return k.best, nil
}

func (k *seeker) evaluate() (trace.Tensors, error) {
	k.network.changing.RLock()
	defer k.network.changing.RUnlock()
	return k.program.Run(k.values, k.shared, k.network.weights)
}

// rescale begins afresh from the best params, in units that give each a curvature of 1. Without
// that, the gain in a weak param is lost in float32's rounding, and it stays at its first guess.
func (k *seeker) rescale() error {
	const probe = 0.1
	count := len(k.bestAt)
	k.write(stretchName, dataset.NewArray(slices.Repeat([]float64{1}, count)))
	slopes := make([][]float64, count+1) // with each param moved in turn, and then with none
	for c := range slopes {
		at := append(slices.Clone(k.bestAt), 0)
		at[c] += probe
		k.write(unknownName, dataset.NewArray(at[:count]))
		results, err := k.evaluate()
		if err != nil {
			return err
		}
		slopes[c] = k.read(results["slope"]).Floats()
		results.Free()
	}
	stretch := slices.Repeat([]float64{1}, count)
	for c, slope := range slopes[count] { // the slope keeps a first step within one standard deviation
		if curvature := max(math.Abs(slopes[c][c]-slope)/probe, math.Abs(slope)); curvature > 0 && finite(curvature) {
			stretch[c] = 1 / math.Sqrt(curvature)
		}
	}
	k.write(stretchName, dataset.NewArray(stretch))
	k.write(unknownName, dataset.NewArray(floats.DivTo(make([]float64, count), k.bestAt, stretch)))
	k.restart = len(k.best.Objective)
	return k.err
}

func (k *seeker) step(searches bool) error {
	count := len(k.best.Objective)
	factor, _ := optim.Polynomial{}.At(count, k.Steps)
	k.values.Put(paceName, tensors.FromValue([]float32{float32(k.Rate * factor), 0, float32(count + 1)}))
	results, err := k.evaluate()
	if err != nil {
		return err
	}
	defer results.Free()
	terms, solved := k.read(results[lossName]).Floats(), newConvergence(k.solves)
	if err := cmp.Or(k.err, solved.note(results, []int{0})); err != nil {
		return err
	}
	loss, doubt := terms[0], solved.report()
	switch {
	case !finite(loss) && count == 0:
		return errors.New("the misfit of the first guess is not finite: check its units, and those of the observations")
	case !finite(loss) && !searches:
		return fmt.Errorf("the misfit is %v at step %d: try a rate below %g, or bounds", loss, count+1, k.Rate)
	case count == 0:
		k.findInert(k.read(results["slope"]), terms[1])
	}
	if k.best.Objective, k.idle = append(k.best.Objective, loss), k.idle+1; doubt != nil || !finite(loss) {
		k.best.Unsound, k.doubt = k.best.Unsound+1, cmp.Or(doubt, k.doubt)
	} else if loss < k.least {
		if loss < (1-leastGain)*k.least {
			k.idle = 0
		}
		k.least, k.best.Residual = loss, math.Sqrt(terms[1])
		if k.Params {
			k.bestAt = k.read(k.values[unknownName]).Floats()
			floats.Mul(k.bestAt, k.read(k.values[stretchName]).Floats())
		}
		k.keep(k.read(results["found"]).At(0), k.read(results["predicted"]).At(0))
	}
	k.values.Take(results, unknownName)
	k.values.Take(results, statePrefix)
	if hosted, ok := k.Optimizer.(optim.Hosted); ok {
		refusal := trace.Try(func() { err = hosted.AfterUpdate(k) })
		err = errors.Join(refusal, err)
	}
	return errors.Join(err, k.err)
}

func (k *seeker) findInert(slope dataset.Array, residual float64) {
	for c := range k.mean {
		if residual > 0 && k.Low[c] < k.High[c] && !slices.ContainsFunc(slope.Channel(c).Values, func(v float32) bool { return v != 0 }) {
			k.best.Inert = append(k.best.Inert, c)
		}
	}
}

// keep makes a point the best.
func (k *seeker) keep(found, predicted dataset.Array) {
	start, _ := k.sought(k.sample)
	k.best.Found, k.best.Predicted, k.best.AtBound = found, predicted, make([]float64, len(k.mean))
	for at, v := range found.Values {
		c := at % len(k.mean)
		low, high := k.Low[c], k.High[c]
		x := min(max(float64(v), low), high) // decoding rounds
		if found.Values[at] = float32(x); isNaN(start.Values[at]) {
			found.Values[at] = start.Values[at]
		} else if low < high && min(x-low, high-x) < onBound*min(k.spread[c], high-low) {
			k.best.AtBound[c] += float64(len(k.mean)) / float64(len(found.Values))
		}
	}
	var miss, size float64
	for at, v := range k.sample.Targets.Floats() {
		if !math.IsNaN(v) {
			gap := float64(predicted.Values[at]) - v
			miss, size = miss+gap*gap, size+v*v
		}
	}
	k.best.Misfit = math.Sqrt(miss / size)
}

func (k *seeker) read(t *tensors.Tensor) dataset.Array {
	if t == nil {
		return dataset.Array{}
	}
	a, err := toArray(t)
	if err != nil {
		k.err = cmp.Or(k.err, err)
		return dataset.Zeros(a.Shape...)
	}
	return a
}

func (k *seeker) write(name string, value dataset.Array) {
	if k.err = cmp.Or(k.err, checkFilled(name, value)); k.err == nil {
		k.values.Put(name, toTensor(value))
	}
}

func (k *seeker) Progress() (count, steps int) {
	return len(k.best.Objective) - k.restart, k.Steps - k.restart
}
func (k *seeker) Names() []string                            { return []string{unknownName} }
func (k *seeker) Weight(name string) dataset.Array           { return k.read(k.values[name]) }
func (k *seeker) SetWeight(name string, value dataset.Array) { k.write(name, value) }
func (k *seeker) SetState(name string, value dataset.Array)  { k.write(statePrefix+name, value) }

func (k *seeker) State(name string) dataset.Array {
	return k.read(cmp.Or(k.values[statePrefix+name], k.shared[statePrefix+name]))
}
