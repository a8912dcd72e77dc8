package datafiles

import (
	"context"
	"fmt"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Observations are the samples of an inverse problem, with NaN in the Targets for what was not observed.
type Observations struct {
	dataset.Set
	// Doubt is as in [Reading].
	Doubt string

	// These are the form of the first guess's file.
	layout    Layout
	shape     []int
	isComplex bool
}

// ReadObservations is ReadRequest for Targets that are observed in part. The first guess is the one file of the Params, or else of the Inputs.
func ReadObservations(ctx context.Context, p spec.Problem, testSet func() (dataset.Set, error), r Request, params bool) (o Observations, err error) {
	r.Missing = true
	read, err := ReadRequest(ctx, p, testSet, r)
	if err != nil {
		return o, err
	}
	if o.Set, err = samples.InMemory(read.Far); err != nil {
		return o, err
	}
	o.Doubt = read.Doubt
	start := r.Params
	if own, _ := p.(OwnProblem); !params {
		start, o.layout = r.Inputs, own.InputLayout
	}
	g := newGathering(ctx, true)
	guess, observed := g.open(start), g.open(r.Targets)
	defer guess.close()
	defer observed.close()
	if g.err != nil {
		return o, g.err
	}
	o.shape, o.isComplex = slices.Clone(guess[0].shape), guess.isComplex()
	if observed.isComplex() { // NumPy stores NaN as NaN + 0i, and that zero was not observed
		for parts := range slices.Chunk(o.Targets.Values, 2) {
			if slices.ContainsFunc(parts, isNaN) {
				parts[0], parts[1] = nan, nan
			}
		}
	}
	return o, nil
}

// Write saves an answer in the form of the first guess's file.
func (o Observations) Write(path string, found dataset.Array) error {
	layout := o.layout
	if layout == "" { // the file has the set's own order
		layout, found.Shape = "nc", []int{found.Len(), len(found.Values) / found.Len()}
	}
	a, err := layout.fromField(found, o.isComplex)
	if err != nil {
		return fmt.Errorf("the answer cannot be saved: %w", err)
	}
	if samples.Size(o.shape) == a.Len() {
		a.Shape = o.shape
	}
	return arrays.Write(path, a)
}
