package study

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators/analysis"
)

// mostTrainingErrors is how many training samples are evaluated for a gap.
const mostTrainingErrors = 2000

type Generalisation struct {
	// Samples is the size of the training set.
	Samples int
	// TrainError is the mean relative L2 error, without dropout, on up to 2,000 evenly spread training samples.
	TrainError float64
	// Gap is the test error less TrainError, and StandardError is what the finite samples leave in it.
	Gap, StandardError float64
	// Broken lists what keeps the theorems from applying. It is empty when they do.
	Broken []string
	// Class and Bound are nil when no theorem comes near the model. With anything
	// in Broken they only show what the formula gives, and guarantee nothing.
	Class *analysis.Class
	Bound *analysis.Bound

	run *Run
}

func MeasureGeneralisation(ctx context.Context, run *Run) (Generalisation, error) {
	if run == nil {
		return Generalisation{}, errors.New("there is no run to measure: get one from Train or Open")
	}
	data, err := run.Lab.Data(ctx, run.Experiment)
	if err != nil {
		return Generalisation{}, err
	}
	network, err := run.Network()
	if err != nil {
		return Generalisation{}, err
	}
	g := Generalisation{Samples: data.Train.Len(), Broken: analysis.BrokenAssumptions(run.Experiment.Model), run: run}
	picked := make([]int, min(g.Samples, mostTrainingErrors))
	for i := range picked {
		picked[i] = i * g.Samples / len(picked)
	}
	train, err := network.Errors(ctx, data.Train.Pick(picked...))
	if err != nil {
		return Generalisation{}, err
	}
	test, err := run.TestErrors()
	if changed, fault := run.Changed(); fault != nil {
		err = fault
	} else if changed != "" {
		test, err = network.Errors(ctx, data.Test)
	}
	if err != nil {
		return Generalisation{}, err
	}
	g.TrainError = stat.Mean(train, nil)
	g.Gap = stat.Mean(test, nil) - g.TrainError
	g.StandardError = math.Sqrt(stat.Variance(train, nil)/float64(len(train)) + stat.Variance(test, nil)/float64(len(test)))

	weights, err := run.Weights()
	if err != nil {
		return Generalisation{}, err
	}
	class, err := analysis.MeasureClass(run.Experiment.Model, weights, data.Train, data.Test)
	switch {
	case errors.Is(err, analysis.ErrNoTheorem):
		return g, nil
	case err != nil:
		return Generalisation{}, err
	case class.L == 0:
		g.Broken = append(g.Broken, "a single layer, for which the printed bound is 0")
		return g, nil
	}
	bound, err := class.Bound(g.Samples)
	g.Class, g.Bound = &class, &bound
	return g, err
}

// Run is the run that was measured.
func (g Generalisation) Run() *Run { return g.run }
