package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

func TestHeldOutDataDoNotReachTheWeights(t *testing.T) {
	recipe := resumed["Adam"].recipe
	_, want := trained(t, pointwise(6, 0.2), recipe, 1)
	huge := validationSet.Head(4)
	for _, values := range [][]float32{huge.Inputs.Values, huge.Params.Values, huge.Targets.Values} {
		for i := range values {
			values[i] *= 1000
		}
	}
	network, trainer := start(t, pointwise(6, 0.2), recipe, trainSet, 1)
	must(network.Errors(t.Context(), huge))
	got := must(trainer.Run(t.Context(), huge, fit.Options{}))
	if !reflect.DeepEqual(got.Weights, want.Weights) || reflect.DeepEqual(got.History, want.History) {
		t.Error("the held-out set must change the curve, and nothing else")
	}
}

func TestDivergenceStopsAtTheFirstLossThatIsNotFinite(t *testing.T) {
	deep := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node { return blocks.MLP(s, in.Field, 4, 4, 4, 1) })
	for _, optimizer := range []optim.Optimizer{optim.Adam{}, optim.SOAP{Every: 1}} {
		for steps, want := range map[int]string{1: "after the last step", 50: "at step 2; try a rate below 1e+06"} {
			_, trainer := start(t, deep, fit.Recipe{{Optimizer: optimizer, Rate: 1e6, Schedule: optim.Constant{}, Steps: steps}}, trainSet, 1)
			end, err := trainer.Run(t.Context(), validationSet, fit.Options{Save: func(fit.Checkpoint) error {
				t.Error("a diverged run was saved")
				return nil
			}})
			if checkError(t, err, want); !errors.Is(err, fit.ErrDiverged) || end.Weights != nil {
				t.Errorf("%T: got %d weights and %v", optimizer, len(end.Weights), err)
			}
		}
	}
}

func TestPiecesGiveTheUpdateOfTheWholeBatch(t *testing.T) {
	step := func(batch, pieces, steps int) (before, gradient, after []float64, loss float64) {
		phase := fit.Phase{Optimizer: descent{}, Schedule: optim.Constant{}, Rate: 0.5, Steps: steps, Batch: batch, Pieces: pieces}
		network, trainer := start(t, pointwise(6, 0), fit.Recipe{phase}, trainSet, 1)
		before, gradient = must(network.Weights())["hidden/weight"].Floats(), must(network.Gradient(trainSet))["hidden/weight"].Floats()
		for !trainer.Done() {
			loss = must(trainer.Step(t.Context()))
		}
		return before, gradient, must(network.Weights())["hidden/weight"].Floats(), loss
	}
	// The batch is cut to the 16 samples, so 3 pieces become 4.
	if before, gradient, after, _ := step(18, 3, 1); !floats.EqualApprox(after, floats.AddScaledTo(before, before, -0.5, gradient), 1e-6) {
		t.Errorf("a step over the whole set gives %v, want %v", after, before)
	}
	_, _, whole, wholeLoss := step(6, 1, 7)
	for _, pieces := range []int{2, 6} {
		if _, _, got, loss := step(6, pieces, 7); !floats.EqualApprox(got, whole, 1e-6) || math.Abs(loss-wholeLoss) > 1e-6 {
			t.Errorf("%d pieces give %v and loss %g, want %v and %g", pieces, got, loss, whole, wholeLoss)
		}
	}
}

func TestRunningOutOfMemoryNamesPieces(t *testing.T) {
	// The product takes a petabyte, more than an address space holds, so no memory is touched.
	absurd := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		tall := graph.Mul(graph.IotaFull(in.Field.Graph(), shapes.Make(dtypes.Float32, 1<<24, 2)), s.Weight("gain", blocks.Filled(1)))
		square := graph.Sin(graph.Einsum("ik,jk->ij", tall, tall))
		return graph.Mul(in.Field, graph.ReduceAllSum(graph.Sin(graph.MatMul(square, tall))))
	})
	network, trainer := start(t, absurd, fit.Recipe{{Steps: 1, Batch: 8}}, trainSet, 1)
	_, err := trainer.Step(t.Context())
	checkError(t, err, "a batch of 8 in 1 pieces is too large, so raise Phase.Pieces")
	if gain := must(network.Weights())["gain"].Values; gain[0] != 1 {
		t.Errorf("the failed step left the weight at %v", gain)
	}
}

func TestRatesSeedsAndSchedulesCompileNothing(t *testing.T) {
	shift := rand.Float64() // a program that no earlier test run has cached
	model := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		return graph.AddScalar(pointwise(2, 0.2)(s, in), shift)
	})
	xlatest.Backend(t)
	compiled := func(phase fit.Phase, seed uint64) int {
		before := must(device.Open()).Compilations()
		trained(t, model, fit.Recipe{phase}, seed)
		return must(device.Open()).Compilations() - before
	}
	first, second := compiled(fit.Phase{Steps: 3}, 1), compiled(fit.Phase{Steps: 5, Rate: 0.02, Schedule: optim.Polynomial{}}, 2)
	if first == 0 || second != 0 {
		t.Errorf("the first run compiled %d programs, and the second %d", first, second)
	}
}

// tally gives each sample a weight whose gradient is −1 whenever that sample is drawn.
type tally struct{ forward }

func (tally) Stages() []operators.Stage {
	return []operators.Stage{{Share: 1, Loss: func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		return graph.Neg(graph.Gather(s.Weight("visits", blocks.Filled(0), in.TrainedSamples), graph.InsertAxes(in.Index, -1)))
	}}}
}

func TestEveryEpochVisitsEachSampleOnce(t *testing.T) {
	// Batches of 4 straddle the epochs of 11.
	recipe := fit.Recipe{{Optimizer: descent{}, Schedule: optim.Constant{}, Rate: 4, Steps: 22, Batch: 4, Pieces: 2}}
	ahead := map[string]bool{}
	for seed := range uint64(2) {
		network, trainer := start(t, tally{scaled}, recipe, trainSet.Head(11), seed)
		for step := 1; !trainer.Done(); step++ {
			must(trainer.Step(t.Context()))
			visits := must(network.Weights())["visits"].Floats()
			if floats.Sum(visits) != float64(4*step) || slices.Max(visits)-slices.Min(visits) > 1 {
				t.Fatalf("after step %d the samples have had %v visits", step, visits)
			}
			if step%11 == 1 {
				floats.AddConst(-slices.Min(visits), visits)
				ahead[fmt.Sprint(visits)] = true
			}
		}
	}
	if len(ahead) != 4 {
		t.Errorf("two epochs of two seeds began with the batches %v", ahead)
	}
}

func TestTheCurveHasItsEndsAndTheMeanLosses(t *testing.T) {
	recipe := fit.Recipe{{Rate: 0.01, Steps: 81, Batch: 4}}
	network, end := trained(t, pointwise(6, 0.2), recipe, 1)
	_, trainer := start(t, pointwise(6, 0.2), recipe, trainSet, 1)
	firstMean := (must(trainer.Step(t.Context())) + must(trainer.Step(t.Context())) + must(trainer.Step(t.Context()))) / 3
	final := floats.Sum(must(network.Errors(t.Context(), validationSet))) / 4
	if h := end.History; len(h) != 28 || h[0].Step != 0 || h[1].Train != firstMean || h[27].Step != 81 || math.Abs(h[27].Validation-final) > 1e-7 {
		t.Errorf("the curve is %v; its second loss must be %g and its last error %g", h, firstMean, final)
	}
}

func TestALongRunValidatesOnMoreSamplesUnlessItBeganWithFew(t *testing.T) {
	set := xlatest.Task(24, 1, 64, 64)
	firstPoint := func(steps int, from *fit.Checkpoint) (network *fit.Network, saved fit.Checkpoint) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		network, trainer := start(t, line{}, fit.Recipe{{Steps: steps, Batch: 4}}, set, 1)
		_, err := trainer.Run(ctx, set, fit.Options{From: from,
			Watch: func(int, int, []fit.Point) error { cancel(); return nil },
			Save:  func(c fit.Checkpoint) error { saved = c; return nil }})
		checkError(t, err, "canceled")
		return network, saved
	}
	var long fit.Checkpoint
	for _, c := range []struct{ steps, samples int }{{100, 8}, {1_000_000, 24}, {30_000, 12}} {
		network, saved := firstPoint(c.steps, nil)
		each, want := must(network.Errors(t.Context(), set)), 0.0
		for i := range c.samples {
			want += each[i*24/c.samples] / float64(c.samples)
		}
		if long = saved; saved.Validated != c.samples || math.Abs(saved.History[0].Validation/want-1) > 1e-6 {
			t.Errorf("%d steps began at %v on %d samples, want %g on %d", c.steps, saved.History, saved.Validated, want, c.samples)
		}
	}
	for had, want := range map[int]int{12: 12, 0: 8} {
		long.Validated = had
		if _, saved := firstPoint(30_000, &long); saved.Validated != want {
			t.Errorf("a checkpoint with %d went on with %d samples, want %d", had, saved.Validated, want)
		}
	}
}

func TestMemoryIsFlatOverALongRun(t *testing.T) {
	resident := func() int {
		debug.FreeOSMemory()
		text, err := os.ReadFile("/proc/self/statm")
		if err != nil {
			t.Skip("resident memory is read from Linux's /proc")
		}
		var size, pages int
		must(fmt.Sscan(string(text), &size, &pages))
		return pages * os.Getpagesize()
	}
	// One copy of this weight lost at each step would come to 100 MB.
	model := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		return graph.Mul(in.Field, graph.ReduceAllMean(s.Weight("gain", blocks.Normal(1), 8, 1024)))
	})
	_, trainer := start(t, model, fit.Recipe{{Optimizer: optim.SOAP{}, Steps: 4000, Batch: 4, Pieces: 2}}, trainSet, 1)
	var before int
	for step := 1; step < 4000; step++ {
		if must(trainer.Step(t.Context())); step == 800 {
			before = resident()
		}
	}
	if growth := resident() - before; growth > 20<<20 {
		t.Errorf("memory grew by %d MB", growth>>20)
	}
}
