package problems

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
)

// ParamLists lists every (α), or with tempering every (α, σ).
func ParamLists(alphas, sigmas []float64) (params [][]float64) {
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
