package experiment

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

// hundredths lists first/100, (first + step)/100, … up to last/100.
func hundredths(first, last, step int) (values []float64) {
	for k := first; k <= last; k += step {
		values = append(values, float64(k)/100)
	}
	return values
}

// paramLists lists every (α), or with tempering every (α, σ).
func paramLists(alphas, sigmas []float64) (params [][]float64) {
	for _, alpha := range alphas {
		if len(sigmas) == 0 {
			params = append(params, []float64{alpha})
		}
		for _, sigma := range sigmas {
			params = append(params, []float64{alpha, sigma})
		}
	}
	return params
}

func paramNames(sigmas []float64) []string {
	if len(sigmas) == 0 {
		return []string{"α"}
	}
	return []string{"α", "σ"}
}

// withParams sets α and σ. A missing α stays 0, which the solver refuses.
func withParams(e fractional.Equation, params []float64) fractional.Equation {
	if len(params) > 0 {
		e.Alpha = params[0]
	}
	if len(params) > 1 {
		e.Sigma = params[1]
	}
	return e
}

// checkSample checks the arguments of a Sample method.
func checkSample(draw int, params [][]float64, names []string) error {
	if draw < 0 {
		return fmt.Errorf("the draw is %d: draws are counted from 0", draw)
	}
	if len(params) == 0 {
		return errors.New("there are no params to solve for: give one or more lists, such as []float64{0.5}")
	}
	for _, values := range params {
		if len(values) != len(names) {
			return fmt.Errorf("the params are %v, but this problem takes %v", values, names)
		}
	}
	return nil
}

// emptySet has room for samples with one input and one target channel.
func emptySet(samples, params int, axes ...[]float64) dataset.Set {
	set, shape := dataset.Set{Params: dataset.Zeros(samples, params)}, []int{samples}
	for _, axis := range axes {
		set.Axes, shape = append(set.Axes, dataset.NewArray(axis)), append(shape, len(axis))
	}
	set.Inputs, set.Targets = dataset.Zeros(append(shape, 1)...), dataset.Zeros(append(shape, 1)...)
	return set
}

func fill(a dataset.Array, values []float64) {
	for i, v := range values {
		a.Values[i] = float32(v)
	}
}

// inParallel calls work for 0 … count − 1, and stops at the first error.
func inParallel(ctx context.Context, count int, work func(i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error { return work(i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// counter reports progress, given the samples solved since its last call.
func counter(progress func(done, total int), total int) func(samples int) {
	done := 0
	return func(samples int) {
		if done += samples; progress != nil {
			progress(done, total)
		}
	}
}

// meanDistance is the mean relative L2 distance of a set's targets from the truth, which it asks for by sample.
func meanDistance(set dataset.Set, truth func(sample int) ([]float64, error)) (float64, error) {
	var sum float64
	for i := range set.Len() {
		want, err := truth(i)
		if err != nil {
			return 0, err
		}
		sum += floats.Distance(set.Targets.At(i).Floats(), want, 2) / floats.Norm(want, 2)
	}
	return sum / float64(set.Len()), nil
}

// refinement is how much finer the mesh of a reference solution is.
const refinement = 16

// coarsened keeps the entries of a finer mesh's solution that lie on the problem's own mesh.
func coarsened(fine dataset.Array) (values []float64) {
	for j := 0; j < fine.Len(); j += refinement {
		values = append(values, fine.At(j).Floats()...)
	}
	return values
}
