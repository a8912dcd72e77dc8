package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/optim"
)

// Inversion is a search for the input x, or the params, whose prediction matches observations. It minimises
//
//	mean over the observed values of (prediction − observed)²  +  Smoothness · mean over the nodes of |∇x|²
//
// Every channel counts in its standard deviations in training, and ∇ takes the grid as even, with sides of 1.
type Inversion struct {
	// Params seeks the params, and takes the inputs as known. False does the reverse.
	Params bool
	// Low and High bound the answer, in physical units: one value, or one for each channel or param.
	// ±Inf is no bound, and equal bounds hold a value fixed.
	Low, High []float64
	// Smoothness is for inputs on a grid. Raise it with the noise.
	Smoothness float64
	// Length is the size ℓ of the inputs' features, as a share of the side. It adds x²/2ℓ² + ℓ²|∇∇x|²/2 to |∇x|², which
	// gives the prior of a Matérn field about the training mean, with spectrum (1 + ℓ²k²)⁻². Zero adds nothing.
	Length float64
	// Optimizer is nil for optim.LBFGS{}, which needs no rate, and stops early once it gains nothing.
	Optimizer optim.Optimizer
	// Rate is that of the other optimizers, in standard deviations. It falls linearly to zero.
	Rate float64 `default:"0.1"`
	// Steps is the most that a sample takes. Each costs one prediction and its gradient.
	Steps int `default:"200"`
}

// Estimate is the best point of one sample's search.
type Estimate struct {
	// Found is the input, [grid…, channels], or the params. Predicted is its whole output.
	Found, Predicted dataset.Array
	// Misfit is the relative L2 error of Predicted on the observed values. Residual is the root of the objective's first term.
	Misfit, Residual float64
	// Objective has the value at each step.
	Objective []float64
	// AtBound is the share of each channel's values that lie on a bound. It is 0 for a channel that is held fixed.
	AtBound []float64
	// Inert lists the channels in which the observations had no slope at the start.
	Inert []int
	// Unsound counts the steps that were passed over, as a solve did not converge or a value was not finite.
	Unsound int
}

// Invert makes that search for each sample on its own, with the weights held still. The set's Targets are the
// observations, with NaN for what was not observed. Its Inputs and Params are the first guess and what is known.
// Nil bounds are none. Watch, which may be nil, sees the estimate after every step. It is untested on a GPU.
func (n *Network) Invert(ctx context.Context, set dataset.Set, how Inversion, watch func(sample int, e Estimate) error) ([]Estimate, error) {
	set.Missing = true
	how, err := n.resolveInversion(set, how)
	if err != nil {
		return nil, err
	}
	if _, err := CheckBackend(n.backend); err != nil {
		return nil, err
	}
	s, err := n.compileSearch(set.Head(1), how)
	if err != nil {
		return nil, err
	}
	defer s.free()
	estimates := make([]Estimate, set.Len())
	for i := range estimates {
		estimates[i], err = s.run(ctx, set.Pick(i), func(e Estimate) error {
			if watch == nil {
				return nil
			}
			return watch(i, e)
		})
		if err != nil {
			return nil, fmt.Errorf("inverting sample %d: %w", i, err)
		}
	}
	return estimates, nil
}

// sought is the set's array that the search moves, and the name of its scale.
func (how Inversion) sought(set dataset.Set) (start dataset.Array, scale string) {
	if how.Params {
		return set.Params, "param"
	}
	return set.Inputs, "field"
}

func (n *Network) admitInversion(set dataset.Set, how Inversion) error {
	switch l := n.layout; {
	case l.History > 0 || set.States.Len() > 0:
		return errors.New("trajectories cannot be inverted: train on pairs, with the first state as the input and what is observed as the target")
	case how.Params && l.Params == 0:
		return errors.New("the model takes no params: seek its inputs")
	case !how.Params && l.bare:
		return errors.New("the model takes params alone, and no inputs: seek its params")
	case set.Targets.Len() == 0:
		return errors.New("there are no observations: give them as the set's Targets, with NaN for what was not observed")
	case !(how.Smoothness >= 0 && finite(how.Smoothness)):
		return fmt.Errorf("the smoothness is %v: it must be finite, and 0 or more", how.Smoothness)
	case how.Smoothness > 0 && (how.Params || l.Dimensions > 0):
		return errors.New("a smoothness is for inputs on a grid, and not for params or scattered points: leave it out")
	case how.Length != 0 && (how.Smoothness == 0 || !(how.Length >= 1e-6 && how.Length <= 10)):
		return fmt.Errorf("the length is %v: it is a share of the grid's side, such as 0.05, and needs a smoothness above 0", how.Length)
	case math.IsInf(how.Rate, 0):
		return errors.New("the rate is infinite: try 0.1")
	}
	if err := n.layout.admit(set); err != nil {
		return err
	}
	for i := range set.Len() {
		if !slices.ContainsFunc(set.Targets.At(i).Values, func(v float32) bool { return v > 0 || v < 0 }) {
			return fmt.Errorf("the observations of sample %d are all NaN or zero, so it has no relative misfit: leave that sample out", i)
		}
	}
	return nil
}

// resolveInversion fills in the defaults, and gives every channel its two bounds.
func (n *Network) resolveInversion(set dataset.Set, how Inversion) (Inversion, error) {
	if err := cmp.Or(n.admitInversion(set, how), trace.Try(func() { how = blocks.Defaults(how) })); err != nil {
		return how, err
	}
	if how.Optimizer == nil {
		how.Optimizer = optim.LBFGS{}
	}
	start, _ := how.sought(set)
	channels, what := start.Shape[len(start.Shape)-1], map[bool]string{true: "param", false: "input channel"}[how.Params]
	for i, bound := range []*[]float64{&how.Low, &how.High} {
		switch len(*bound) {
		case channels:
		case 0:
			*bound = slices.Repeat([]float64{math.Inf(2*i - 1)}, channels)
		case 1:
			*bound = slices.Repeat(*bound, channels)
		default:
			return how, fmt.Errorf("the bounds %v have %d values: give one, or one for each %s, of which there are %d", *bound, len(*bound), what, channels)
		}
	}
	for c, low := range how.Low {
		if high := how.High[c]; !(low <= high) || low > math.MaxFloat32 || high < -math.MaxFloat32 {
			return how, fmt.Errorf("%s %d has the bounds %g and %g, and no value lies between them", what, c, low, high)
		}
	}
	if slices.Equal(how.Low, how.High) {
		return how, fmt.Errorf("every %s has equal bounds, %v, so nothing is left to find: widen them", what, how.Low)
	}
	return how, nil
}
