package fit_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

// gradientError puts weights before a layer, so that the gradient has to pass through it.
func gradientError(t *testing.T, layer func(s *blocks.Scope, x *graph.Node) *graph.Node) (float64, error) {
	set := xlatest.Task(2, 1, 4, 5)
	model := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		return blocks.Linear(s.In("out"), layer(s, blocks.Linear(s.In("in"), in.Field, 2)), 1)
	})
	return must(fit.New(xlatest.Backend(t), model, set, 1)).GradientError(set)
}

func TestUsersGradientsEqualFiniteDifferences(t *testing.T) {
	complexWeight := func(s *blocks.Scope, dims ...int) *graph.Node {
		return graph.Complex(s.Weight("re", blocks.Normal(1), dims...), s.Weight("im", blocks.Normal(1), dims...))
	}
	for name, layer := range map[string]func(s *blocks.Scope, x *graph.Node) *graph.Node{
		"even kernel": func(s *blocks.Scope, x *graph.Node) *graph.Node {
			return graph.Convolve(x, s.Weight("kernel", blocks.Normal(1), 2, 4, 2, 2)).PadSame().Done()
		},
		"2D FFT": func(s *blocks.Scope, x *graph.Node) *graph.Node {
			spectrum := graph.RealFFT(graph.TransposeAllAxes(x, 0, 3, 1, 2), 4, 5)
			return graph.TransposeAllAxes(graph.InverseRealFFT(graph.Mul(spectrum, complexWeight(s, 1, 2, 4, 3)), 4, 5), 0, 2, 3, 1)
		},
		"complex product": func(s *blocks.Scope, x *graph.Node) *graph.Node {
			return graph.Imag(graph.Einsum("bxyi,io->bxyo", graph.Complex(x, graph.Sin(x)), complexWeight(s, 2, 2)))
		},
	} {
		if got, err := gradientError(t, layer); err != nil || !(got < 1e-5) {
			t.Errorf("%s: the gradient is %g from a finite difference (%v)", name, got, err)
		}
	}
}

func TestAWrongGradientIsFoundOrRefused(t *testing.T) {
	if got, err := gradientError(t, func(_ *blocks.Scope, x *graph.Node) *graph.Node { return graph.Add(x, graph.StopGradient(x)) }); !(got > 1e-2) {
		t.Errorf("half a gradient is %g from a finite difference (%v)", got, err)
	}
	_, err := gradientError(t, func(s *blocks.Scope, x *graph.Node) *graph.Node {
		return graph.Convolve(x, s.Weight("kernel", blocks.Normal(1), 2, 2, 1, 2)).ChannelGroupCount(2).PadSame().Done()
	})
	checkError(t, err, "even kernel")
}

func firstStep(t *testing.T, model forward, recipe fit.Recipe) error {
	network, err := fit.New(xlatest.Backend(t), model, trainSet, 1)
	if err != nil {
		return err
	}
	trainer, err := fit.NewTrainer(network, recipe, trainSet, 1)
	if err != nil {
		return err
	}
	defer trainer.Close()
	_, err = trainer.Step(t.Context())
	return err
}

func TestAFaultyModelGivesAnError(t *testing.T) {
	for want, model := range map[string]forward{
		"predicts shape [1 5 3], but the targets have shape [1 5 1]": func(s *blocks.Scope, in blocks.Input) *graph.Node { return blocks.Linear(s, in.Field, 3) },

		"predicts nothing":    func(*blocks.Scope, blocks.Input) *graph.Node { return nil },
		"index out of range":  func(_ *blocks.Scope, in blocks.Input) *graph.Node { return in.Axes[1] },
		"no weights to train": func(_ *blocks.Scope, in blocks.Input) *graph.Node { return in.Field },
		"two shapes": func(s *blocks.Scope, in blocks.Input) *graph.Node {
			return blocks.Linear(s, blocks.Linear(s, in.Field, 3), 1)
		},
		"only in training": func(s *blocks.Scope, in blocks.Input) *graph.Node {
			if s.Training() {
				panic("only in training")
			}
			return scaled(s, in)
		},
	} {
		checkError(t, firstStep(t, model, fit.Recipe{{Steps: 1}}), want)
	}
}

type wholeBatchLoss struct{}

func (wholeBatchLoss) PerSample(prediction, _ *graph.Node) *graph.Node {
	return graph.ReduceAllSum(prediction)
}

// hosted is descent followed by a step on the host.
type hosted func(host optim.Host) error

func (hosted) Update(step optim.Step) []*graph.Node { return descent{}.Update(step) }
func (h hosted) AfterUpdate(host optim.Host) error  { return h(host) }

func TestAFaultyRecipeGivesAnError(t *testing.T) {
	for want, phase := range map[string]fit.Phase{
		"has no steps":                 {},
		"Steps is -1":                  {Steps: -1},
		"Rate is -1":                   {Steps: 1, Rate: -1},
		"must divide the batch of 32":  {Steps: 1, Pieces: 5},
		"one number for each of the 4": {Steps: 1, Batch: 4, Loss: wholeBatchLoss{}},
		"host refuses":                 {Steps: 1, Optimizer: hosted(func(optim.Host) error { return errors.New("host refuses") })},
		"host panics":                  {Steps: 1, Optimizer: hosted(func(optim.Host) error { panic("host panics") })},
		"has shape [], not [2]":        {Steps: 1, Optimizer: hosted(func(h optim.Host) error { h.SetWeight("gain", dataset.Zeros(2)); return nil })},
		`no weight "gian"`:             {Steps: 1, Optimizer: hosted(func(h optim.Host) error { h.Weight("gian"); return nil })},
	} {
		checkError(t, firstStep(t, scaled, fit.Recipe{phase}), want)
	}
}

func TestWithStepsKeepsProportions(t *testing.T) {
	recipe := fit.Recipe{{Steps: 10}, {Steps: 10}, {Steps: 20}}
	if got := recipe.WithSteps(101); !reflect.DeepEqual(got, fit.Recipe{{Steps: 25}, {Steps: 26}, {Steps: 50}}) || recipe.Steps() != 40 {
		t.Errorf("got %v from %v", got, recipe)
	}
}
