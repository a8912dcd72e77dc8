package analysis

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
)

// ErrNoTheorem is the error for a model that resembles neither form of a [Class].
var ErrNoTheorem = errors.New("no theorem covers this model")

// geluSlope is the largest slope of x·Φ(x), at x = √2.
var geluSlope = (1+math.Erf(1))/2 + 1/(math.E*math.SqrtPi)

// BrokenAssumptions lists how a model departs from the nearer form of a [Class].
// The theorems apply only if the list is empty, as it is for [Constrained].
func BrokenAssumptions(model operators.Model) []string {
	const (
		norms  = "layer norms"
		beside = "a matrix beside K, and an activation after it"
		skips  = "skip connections"
	)
	fourier := []string{"biases", "a lift and a projection", "no limit on its weights before training"}
	switch model.(type) {
	case Constrained:
		return nil
	case operators.FNO:
		return fourier
	case operators.SFNO:
		return append([]string{norms, beside}, fourier...)
	case operators.SFNOEps1:
		return append([]string{skips, norms, beside}, fourier...)
	case operators.SFNOEps2:
		return append([]string{skips, norms, beside, "maps between stages"}, fourier...)
	}
	return []string{"layers that are not known to be those of an NO or an sNO"}
}

// MeasureClass finds the constants of a model with its weights, for the relative
// L2 loss on the sets, with the domain scaled to a unit cube.
//
// A [Constrained] model gives the limits in its settings, and needs no weights.
// An operators.FNO or SFNO is measured on its blocks as if it were an NO or an sNO,
// which it is not: see [BrokenAssumptions]. Any other model gives [ErrNoTheorem].
//
// Ca and Rho are extremes over the sets, so an unseen sample may exceed them.
func MeasureClass(model operators.Model, weights map[string]dataset.Array, sets ...dataset.Set) (Class, error) {
	c := Class{M: 1, Csigma: 1, Ru: 1}
	switch m := model.(type) {
	case Constrained:
		c.Sequential = m.Sequential
	case operators.FNO:
		if m.Activation == "gelu" {
			c.Csigma = geluSlope
		}
	case operators.SFNO:
		c.Sequential, c.Csigma = true, geluSlope
	default:
		return Class{}, fmt.Errorf("%T: %w", model, ErrNoTheorem)
	}
	if len(sets) == 0 {
		return Class{}, errors.New("there are no samples to measure: give the training set")
	}
	for _, set := range sets {
		if err := c.admitData(set); err != nil {
			return Class{}, err
		}
	}
	var err error
	if m, ok := model.(Constrained); ok {
		err = c.admitLimits(m, len(sets[0].Grid()))
	} else {
		err = c.admitBlocks(weights)
	}
	return c, err
}

// admitData raises the constants to hold for a set. A function's squared norm is its mean over the nodes.
func (c *Class) admitData(set dataset.Set) error {
	if err := set.Check(); err != nil {
		return err
	}
	if set.Targets.Len() == 0 {
		return errors.New("the set has no targets, whose sizes decide the loss's Lipschitz constant")
	}
	if !set.Geometry().OnOneGrid() {
		return errors.New("the bounds are for pairs of fields on one grid, with no missing values")
	}
	axes := len(set.Grid())
	c.Doubling, c.Diameter = float64(2*axes), math.Sqrt(float64(2*axes))
	channels, outputs := set.Inputs.Shape[axes+1], set.Targets.Shape[axes+1]
	rootNodes := math.Sqrt(float64(len(set.Inputs.At(0).Values) / channels))
	for i := range set.Len() {
		var params []float64 // a network sees them as constant channels
		if set.Params.Len() > 0 {
			params = set.Params.At(i).Floats()
		}
		target := frobenius(set.Targets.At(i)) / rootNodes
		if target == 0 {
			return fmt.Errorf("the target of sample %d is zero everywhere, so it has no relative error: leave that sample out", i)
		}
		c.Ca = max(c.Ca, math.Hypot(frobenius(set.Inputs.At(i))/rootNodes, floats.Norm(params, 2)))
		c.Rho, c.Cd = max(c.Rho, 1/target), max(c.Cd, channels+len(params), outputs)
	}
	return nil
}

// admitBlocks raises the constants to hold for each block of a Fourier model.
func (c *Class) admitBlocks(weights map[string]dataset.Array) error {
	matrices := []string{"pointwise"}
	if c.Sequential {
		matrices = append(matrices, "mlp/0", "mlp/1")
	}
	for block := 0; ; block++ {
		name := func(part string) string { return fmt.Sprintf("block/%d/%s/weight", block, part) }
		spectral, found := weights[name("spectral")]
		if !found && block > 0 {
			return nil
		}
		if shape := spectral.Shape; len(shape) != 4 && len(shape) != 5 || shape[len(shape)-2] != 2 {
			return fmt.Errorf("%s has shape %v, which no spectral layer has: give the model's own Weights", name("spectral"), shape)
		}
		height, slope := kernelLimits(spectral)
		c.L, c.Ck, c.Cbeta = block, max(c.Ck, height), max(c.Cbeta, slope)
		for _, part := range matrices {
			w := weights[name(part)]
			if len(w.Shape) != 2 {
				return fmt.Errorf("%s has shape %v, and is no matrix: give the model's own Weights", name(part), w.Shape)
			}
			c.Cw, c.Cd = max(c.Cw, frobenius(w)), max(c.Cd, slices.Max(w.Shape))
		}
	}
}

// kernelLimits bounds the kernel k(x, y) = Re Σ_f c_f·R_f·exp(2πi f·(x − y)) of a blocks.Spectral
// layer, term by term: ‖k‖_F ≤ Σ c_f‖R_f‖_F, and the gradient of k_ij is at most 2√2·π·Σ c_f‖f‖·|R_f,ij|.
func kernelLimits(weight dataset.Array) (height, slope float64) {
	rank, rows := len(weight.Shape), 1
	if rank == 5 {
		rows = weight.Shape[1]
	}
	in, out := weight.Shape[rank-3], weight.Shape[rank-1]
	slopes := make([]float64, in*out)
	for f, r := range (dataset.Array{Shape: []int{weight.Shape[0] * rows, 2 * in * out}, Values: weight.Values}).Rows() {
		l, k := f/rows, f%rows-rows/2
		copies := float64(min(l+1, 2))
		height += copies * floats.Norm(r, 2)
		steepness := copies * waveSlope(math.Hypot(float64(k), float64(l)))
		for entry := range slopes {
			re := entry/out*2*out + entry%out
			slopes[entry] += steepness * math.Hypot(r[re], r[re+out])
		}
	}
	return height, floats.Max(slopes)
}

// waveSlope is the Lipschitz constant of cos 2πf·(x − y) on D × D, given ‖f‖.
func waveSlope(frequency float64) float64 { return 2 * math.Sqrt2 * math.Pi * frequency }

func frobenius(a dataset.Array) float64 { return floats.Norm(a.Floats(), 2) }
