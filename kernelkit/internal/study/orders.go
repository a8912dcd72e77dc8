package study

import (
	"context"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

func AtOrders(ctx context.Context, e spec.Experiment, alphas, sigmas []float64) (dataset.Set, error) {
	problem, err := fractionalOf(e)
	if err != nil {
		return dataset.Set{}, err
	}
	switch tempered := len(problem.Labels().Params) > 1; {
	case len(alphas) == 0:
		return dataset.Set{}, fmt.Errorf("there are no orders α: try plotting.Linspace(0.2, 0.8, 4)")
	case tempered && len(sigmas) == 0:
		return dataset.Set{}, fmt.Errorf("the problem is tempered: give one or more values of σ, such as []float64{0.5}")
	case !tempered && len(sigmas) > 0:
		return dataset.Set{}, fmt.Errorf("the problem has no tempering: give nil for σ, not %v", sigmas)
	}
	return problem.Sample(ctx, 0, problems.ParamLists(alphas, sigmas)...)
}

func fractionalOf(e spec.Experiment) (problems.Fractional, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	problem, ok := e.Problem.(problems.Fractional)
	if !ok {
		return nil, fmt.Errorf("%s is not an experiment.Fractional, a fractional equation in time alone: try experiment.Smooth(1)", setting.TypeName(e.Problem))
	}
	return problem, nil
}
