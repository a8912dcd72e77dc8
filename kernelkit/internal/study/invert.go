package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// DefaultSmoothness suits a wave speed at 1% noise.
const DefaultSmoothness = 1e-6

// Inversion is the settings of Invert. Its zero value seeks the inputs.
type Inversion struct {
	// Params seeks the params, and takes the inputs as known.
	Params bool
	// Low and High bound the answer, in physical units: one value, or one for each channel or param.
	// Nil is the least or the most in the training data, ±Inf is no bound, and equal bounds hold a value fixed.
	Low, High []float64
	// Smoothness weighs the penalty on the slopes of inputs on a grid. Zero means 1e-6, and Rough none.
	Smoothness float64
	Rough      bool
	// Length is the size of the inputs' features, as a share of the side, which makes the penalty a Matérn prior: see [fit.Inversion].
	Length float64
	// Optimizer is nil for optim.LBFGS{}. Rate is that of the others, in standard deviations, and zero means 0.1.
	Optimizer optim.Optimizer
	Rate      float64
	// Steps is the most that a sample takes. Zero means 200.
	Steps int
	// Quiet shows no picture, progress or warnings, as for the early stages of a search. The answer still has its Warnings.
	Quiet bool
}

// Inverse is the answer of Invert.
type Inverse struct {
	// ID names it in the store.
	ID string `json:"-"`
	// Found is the inputs or the params, in the shape of the first guess. Predicted is the run's whole output for them.
	Found     dataset.Array `json:"found"`
	Predicted dataset.Array `json:"predicted"`
	// Misfits has each sample's relative L2 error on what was observed.
	Misfits []float64 `json:"misfits"`
	// Searches has each sample's objective, step by step.
	Searches []Search `json:"searches"`
	// Warnings say what casts doubt on the answer.
	Warnings []string `json:"warnings"`
}

// Search is how one sample's objective fell.
type Search struct {
	Objective []float64 `json:"objective"`
}

// inverseKey is the settings of a stored answer. Its bounds are text, as they may be infinite.
type inverseKey struct {
	Inversion       fit.Inversion
	Bounds, Samples string
}

func (inverseKey) Revision() int { return 1 }

// rangeKey is the settings of the stored range of a run's training inputs or params.
type rangeKey struct{ Params bool }

func (rangeKey) Revision() int { return 1 }

func init() {
	setting.Name(inverseKey{}, "lab.inverseKey")
	setting.Name(rangeKey{}, "lab.rangeKey")
}

// Invert finds what explains the set's Targets. Watch sees each step of an answer that the store lacks.
func Invert(ctx context.Context, run *Run, set dataset.Set, how Inversion, watch func(sample int, e fit.Estimate) error) (Inverse, error) {
	if run == nil {
		return Inverse{}, runs.ErrNoRun
	}
	set.Missing = true
	if err := set.Check(); err != nil {
		return Inverse{}, err
	}
	search, notes, err := how.resolved(ctx, run, set)
	if err != nil {
		return Inverse{}, err
	}
	key := inverseKey{search, fmt.Sprint(search.Low, search.High), fmt.Sprint(set.TargetGrid)}
	key.Inversion.Low, key.Inversion.High = nil, nil
	for _, part := range samples.Parts(&set) {
		key.Samples += runs.Digest(*part.Array)
	}
	label := fmt.Sprintf("inverse for the %s", soughtName(how.Params))
	kept, err := runs.Analysis[Inverse](run, key, label, "inverse")
	if err != nil {
		return Inverse{}, err
	}
	found, err := kept.Get(ctx, run.Lab.Store, func(found *Inverse, _ func() error) error {
		return found.seek(ctx, run, set, search, watch)
	})
	if err != nil {
		return Inverse{}, err
	}
	found.ID, found.Warnings = kept.Key.ID, append(notes, found.Warnings...)
	return found, nil
}

func soughtName(params bool) string {
	return map[bool]string{true: samples.Params, false: samples.Inputs}[params]
}

func sought(set *dataset.Set, params bool) *dataset.Array {
	if params {
		return &set.Params
	}
	return &set.Inputs
}

func (v *Inverse) seek(ctx context.Context, run *Run, set dataset.Set, how fit.Inversion, watch func(int, fit.Estimate) error) error {
	network, err := run.Network()
	if err != nil {
		return err
	}
	estimates, err := network.Invert(ctx, set, how, watch)
	if err != nil {
		return err
	}
	v.Found.Shape, v.Predicted.Shape = slices.Clone(sought(&set, how.Params).Shape), slices.Clone(set.Targets.Shape)
	for _, e := range estimates {
		v.Found.Values, v.Predicted.Values = append(v.Found.Values, e.Found.Values...), append(v.Predicted.Values, e.Predicted.Values...)
		v.Misfits, v.Searches = append(v.Misfits, e.Misfit), append(v.Searches, Search{e.Objective})
	}
	v.Warnings = inverseDoubts(run, set, how, estimates)
	*sought(&set, how.Params) = v.Found
	far, err := network.Unfamiliar(set)
	if far != "" {
		v.Warnings = append(v.Warnings, far)
	}
	return err
}

// resolved spells out the defaults that depend on the run and the set.
func (how Inversion) resolved(ctx context.Context, run *Run, set dataset.Set) (search fit.Inversion, notes []string, err error) {
	search = fit.Inversion{Params: how.Params, Low: how.Low, High: how.High, Smoothness: how.Smoothness, Length: how.Length,
		Optimizer: how.Optimizer, Rate: how.Rate, Steps: how.Steps}
	if search.Optimizer == nil {
		search.Optimizer = optim.LBFGS{}
	}
	switch _, searches := search.Optimizer.(optim.Searcher); {
	case searches && how.Rate != 0:
		return search, nil, fmt.Errorf("a rate of %g would play no part, as L-BFGS chooses its own steps: leave it out, or choose another optimizer", how.Rate)
	case how.Rough && how.Smoothness != 0:
		return search, nil, fmt.Errorf("the Smoothness is %g, and Rough asks for none: leave out one of them", how.Smoothness)
	case how.Smoothness == 0 && !how.Rough && !how.Params && set.Points.Len() == 0:
		search.Smoothness = DefaultSmoothness
	}
	if len(how.Low) > 0 && len(how.High) > 0 {
		return search, nil, nil
	}
	seen, err := trainingRange(ctx, run, how.Params)
	if errors.As(err, new(noDataError)) && ctx.Err() == nil {
		return search, []string{fmt.Sprintf("The range of the training data does not bound the answer (%v): give both bounds.", err)}, nil
	}
	if len(how.Low) == 0 {
		search.Low = seen.Low
	}
	if len(how.High) == 0 {
		search.High = seen.High
	}
	return search, nil, err
}

// noDataError is why a run's training data cannot be had.
type noDataError struct{ error }

func (e noDataError) Unwrap() error { return e.error }

// valueRange has an entry for each channel. It is empty where the data have no such array.
type valueRange struct {
	Low  []float64 `json:"low"`
	High []float64 `json:"high"`
}

func trainingRange(ctx context.Context, run *Run, params bool) (valueRange, error) {
	return runs.Analyse(ctx, run, rangeKey{params}, "range of the training "+soughtName(params), "range", func() (r valueRange, err error) {
		data, err := run.Lab.Sources(ctx, run.Experiment)
		if err != nil {
			return r, noDataError{err}
		}
		err = dataset.Walk(data.Train, func(_ int, chunk dataset.Set) error {
			a := sought(&chunk, params)
			if a.Len() > 0 && r.Low == nil {
				channels := a.Shape[len(a.Shape)-1]
				r = valueRange{slices.Repeat([]float64{math.Inf(1)}, channels), slices.Repeat([]float64{math.Inf(-1)}, channels)}
			}
			for at, v := range a.Values {
				if c, x := at%len(r.Low), float64(v); !math.IsNaN(x) {
					r.Low[c], r.High[c] = min(r.Low[c], x), max(r.High[c], x)
				}
			}
			return ctx.Err()
		})
		return r, err
	})
}
