package datafiles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/operators/dataset"
)

// Files is described in package experiment.
type Files struct {
	Inputs, Targets []string
	// Params are each sample's scalars, [samples] or [samples, count]. They are optional.
	Params []string
	// InputLayout and TargetLayout are found from the shapes when empty.
	InputLayout, TargetLayout Layout
	// TestInputs, TestTargets and TestParams are a test set of their own, on any
	// grid. Without them, Test samples are set aside at random.
	TestInputs, TestTargets, TestParams []string
	// Validation and Test count the samples set aside. Zero is a tenth.
	Validation, Test int
	// Seed chooses those samples.
	Seed uint64
}

// FromFiles reads and splits the files.
func FromFiles(ctx context.Context, f Files) (OwnProblem, error) {
	var problem OwnProblem
	all, err := problem.read(ctx, f.Inputs, f.Targets, f.Params, [2]Layout{f.InputLayout, f.TargetLayout})
	if err != nil {
		return OwnProblem{}, err
	}
	orTenth := func(count int) int { return cmp.Or(count, max(all.Len()/10, 1)) }
	if len(f.TestInputs)+len(f.TestTargets)+len(f.TestParams) == 0 {
		data, err := all.Split(orTenth(f.Validation), orTenth(f.Test), f.Seed)
		if err != nil {
			return OwnProblem{}, err
		}
		return problem.holding(data)
	}
	test, err := new(OwnProblem).read(ctx, f.TestInputs, f.TestTargets, f.TestParams, [2]Layout{problem.InputLayout, problem.TargetLayout})
	if err != nil {
		return OwnProblem{}, fmt.Errorf("the test set: %w", err)
	}
	validation := orTenth(f.Validation)
	if validation < 1 || validation >= all.Len() || f.Test != 0 {
		return OwnProblem{}, fmt.Errorf("cannot set aside %d validation and %d test samples of %d: with a test set of its own, "+
			"the first must be from 1 to %d and the second 0", validation, f.Test, all.Len(), all.Len()-1)
	}
	order := rand.New(rand.NewPCG(f.Seed, 0)).Perm(all.Len())
	return problem.holding(dataset.Data{Validation: all.Pick(order[:validation]...), Train: all.Pick(order[validation:]...), Test: test})
}

// read makes a set of the files, and notes in p how they are laid out.
func (p *OwnProblem) read(ctx context.Context, inputs, targets, params []string, given [2]Layout) (set dataset.Set, err error) {
	if len(inputs) == 0 || len(targets) == 0 {
		return set, errors.New("name files of both inputs and targets")
	}
	in, err := arrays.ReadJoined(ctx, inputs, os.Stderr)
	if err != nil {
		return set, err
	}
	out, err := arrays.ReadJoined(ctx, targets, os.Stderr)
	if err != nil {
		return set, err
	}
	if set.Params, err = readParams(ctx, params); err != nil {
		return set, err
	}
	found, err := inferLayouts(in.Shape, out.Shape, given)
	if err == nil && in.Shape[0] != out.Shape[0] {
		err = fmt.Errorf("there are %d inputs but %d targets", in.Shape[0], out.Shape[0])
	}
	if err == nil {
		p.InputLayout, p.TargetLayout, p.ComplexTargets = found[0], found[1], out.IsComplex()
		set.Inputs, err = p.InputLayout.toField(in)
	}
	if err == nil {
		set.Targets, err = p.TargetLayout.toField(out)
	}
	if err == nil {
		err = cmp.Or(set.Check(), checkNotZero(set.Targets))
	}
	if err != nil {
		return set, cmp.Or(checkEachFinite(ctx, inputs, targets, params),
			fmt.Errorf("%s and %s: %w", strings.Join(inputs, ", "), strings.Join(targets, ", "), err))
	}
	return set, nil
}

// checkNotZero names a sample by its place in the files, before the split gives it another.
func checkNotZero(targets dataset.Array) error {
	for i := range targets.Len() {
		if !slices.ContainsFunc(targets.At(i).Values, func(v float32) bool { return v != 0 }) {
			return fmt.Errorf("the target of sample %d is zero everywhere, so it has no relative error: leave that sample out", i)
		}
	}
	return nil
}

// checkEachFinite finds which of several joined files holds a value that is not finite. It reads them again.
func checkEachFinite(ctx context.Context, lists ...[]string) error {
	for _, files := range lists {
		for i := 0; len(files) > 1 && i < len(files); i++ {
			a, _ := ReadArray(ctx, files[i]) // an array that is not read holds nothing
			if at := slices.IndexFunc(a.Values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }); at >= 0 {
				return fmt.Errorf("%s holds %v in its sample %d: every value must be finite", files[i], a.Values[at], at/(len(a.Values)/a.Len()))
			}
		}
	}
	return nil
}

func readParams(ctx context.Context, files []string) (params dataset.Array, err error) {
	if len(files) == 0 {
		return params, nil
	}
	scalars, err := arrays.ReadJoined(ctx, files, os.Stderr)
	if err != nil {
		return params, err
	}
	if params.Shape = slices.Clone(scalars.Shape); len(scalars.Shape) == 1 {
		params.Shape = append(params.Shape, 1)
	}
	if err = checkRange(scalars, 1, func(int) int { return 0 }); err == nil {
		params.Values, err = scalars.Float32s()
	}
	if err != nil {
		return params, fmt.Errorf("the params in %s: %w", strings.Join(files, ", "), err)
	}
	return params, nil
}
