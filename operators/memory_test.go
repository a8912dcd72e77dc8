package operators_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// trainedOn runs a whole recipe, and returns the first fault of any step.
func trainedOn(t *testing.T, model operators.Model, train dataset.Set, recipe ...fit.Phase) (*fit.Network, error) {
	t.Helper()
	network, err := fit.New(xlatest.Backend(t), model, train, 1)
	if err != nil {
		return nil, err
	}
	trainer, err := fit.NewTrainer(network, recipe, train, 1)
	if err != nil {
		return nil, err
	}
	defer trainer.Close()
	for err == nil && !trainer.Done() {
		_, err = trainer.Step(t.Context())
	}
	return network, err
}

// checkError trains, and bounds the mean error on each test set.
func checkError(t *testing.T, model operators.Model, phase fit.Phase, bound float64, train dataset.Set, tests ...dataset.Set) *fit.Network {
	t.Helper()
	network, err := trainedOn(t, model, train, phase)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range tests {
		errors, err := network.Errors(t.Context(), test)
		mean := stat.Mean(errors, nil)
		if t.Logf("%T on %v: test error %.2g", model, test.Grid(), mean); err != nil || !(mean < bound) {
			t.Errorf("%+v on %v: test error %g, want below %g (%v)", model, test.Grid(), mean, bound, err)
		}
	}
	return network
}

func checkRefusal(t *testing.T, model operators.Model, train dataset.Set, want string) {
	t.Helper()
	if _, err := trainedOn(t, model, train, fit.Phase{Steps: 2}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%+v: got %v, want %q", model, err, want)
	}
}

// relaxation solves u′ = −a·k²·u + f, u(0) = 1, for f = p + q·t, on a graded
// mesh of each sample's own. With width > 0 it sums that over the modes sin kπx, k = 1, 2.
func relaxation(samples int, seed uint64, n, width int) dataset.Set {
	shape, modes := []int{samples, n, 1}, 1
	axes := []dataset.Array{dataset.Zeros(samples, n)}
	if width > 0 {
		shape, modes = []int{samples, n, width, 1}, 2
		axes = append(axes, dataset.Zeros(width))
		for i := range width {
			axes[1].Values[i] = 3 * float32(i) / float32(width-1)
		}
	}
	set := dataset.Set{Inputs: dataset.Zeros(shape...), Params: dataset.Zeros(samples, 1), Axes: axes, Targets: dataset.Zeros(shape...)}
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range samples {
		a, grading := 0.02*(1+random.Float64()), 1+random.Float64()
		set.Params.Values[i] = float32(a)
		for k := 1.0; k <= float64(modes); k++ {
			p, q, rate := random.NormFloat64()/50, random.NormFloat64()/5000, a*k*k
			for j := range n {
				t := 100 * math.Pow(float64(j)/float64(n-1), grading)
				axes[0].At(i).Values[j] = float32(t)
				start := p/rate - q/(rate*rate)
				for x := range max(width, 1) {
					profile := 1.0
					if width > 0 {
						profile = math.Sin(k * math.Pi * float64(x) / float64(width-1))
					}
					set.Inputs.At(i, j).Values[x] += float32(profile * (p + q*t))
					set.Targets.At(i, j).Values[x] += float32(profile * (start + q*t/rate + (1-start)*math.Exp(-rate*t)))
				}
			}
		}
	}
	return set
}

func TestExponentialFiltersEqualTheirIntegrals(t *testing.T) {
	rates := []float64{0, 1e-7, 1e-3, 0.05, 0.3, 2}
	set := relaxation(2, 1, 11, 0)
	random := rand.New(rand.NewPCG(3, 0))
	for i := range set.Inputs.Values {
		set.Inputs.Values[i] = float32(i%11) + random.Float32()
	}
	got, err := newNetwork(t, operators.Memory{}, set).Evaluate(t.Context(), set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		level, slope := blocks.ExponentialFilters(graph.Reshape(in.Field, 2, 1, -1), in.Axes[0], s.Constant(rates, len(rates)))
		return graph.Concatenate([]*graph.Node{level, slope}, 1)
	})
	if err != nil {
		t.Fatal(err)
	}
	for sample := range 2 {
		times, f := set.Coordinates(sample, 0), set.Inputs.At(sample).Floats()
		for i, now := range times {
			for k, rate := range rates {
				var want [2]float64
				for j := 1; j <= i; j++ {
					integral := func(g func(s float64) float64) float64 {
						return quad.Fixed(func(s float64) float64 { return g(s) * math.Exp(-rate*(now-s)) }, times[j-1], times[j], 40, nil, 0)
					}
					want[0] += integral(func(float64) float64 { return f[j] })
					want[1] += integral(func(s float64) float64 { return (f[j] - f[j-1]) * (times[j] - s) / (times[j] - times[j-1]) })
				}
				for part, name := range []string{"level", "slope"} {
					if v := float64(got.At(sample, part, i).Values[k]); !(math.Abs(v-want[part]) <= 1e-6*want[part]) {
						t.Errorf("%s of sample %d, node %d, rate %g: %g, want %g", name, sample, i, rate, v, want[part])
					}
				}
			}
		}
	}
}

func TestMemoryIsCausalAndAffine(t *testing.T) {
	const n, changed = 13, 6
	for _, width := range []int{0, 5} {
		set := relaxation(2, 1, n, width).Pick(0, 0, 0)
		step := len(set.Inputs.At(0, 0).Values)
		for at := changed * step; at < n*step; at++ {
			set.Inputs.At(1).Values[at] += float32(at % 3)
			set.Inputs.At(2).Values[at] += 3 * float32(at%3)
		}
		network := newNetwork(t, operators.Memory{Filters: 6}, relaxation(4, 1, n, width))
		predict := func(sample int) []float32 { // alone, since rounding may depend on the place in a batch
			u, err := network.Predict(t.Context(), set.Pick(sample))
			if err != nil {
				t.Fatal(err)
			}
			return u.Values
		}
		base, once, thrice := predict(0), predict(1), predict(2)
		if !slices.Equal(base[:changed*step], thrice[:changed*step]) {
			t.Errorf("width %d: a later forcing moved the past", width)
		}
		var effect, bend float64
		for at := range base {
			effect = max(effect, math.Abs(float64(thrice[at]-base[at])))
			bend = max(bend, math.Abs(float64(thrice[at]-base[at]-3*(once[at]-base[at]))))
		}
		if !(bend < 1e-4*effect) {
			t.Errorf("width %d: an effect of %g is %g from affine", width, effect, bend)
		}
	}
}

func TestMemoryGradients(t *testing.T) {
	checkGradient(t, operators.Memory{Filters: 4, Width: 4}, 3)
	checkGradient(t, operators.Memory{Filters: 4, Width: 4}, 2, 4)
}

func TestMemoryHasAGradientInItsForcing(t *testing.T) {
	set := relaxation(2, 1, 5, 0)
	// The model is affine, so ⟨∇Σu, f⟩ = Σu(f) − Σu(0).
	got, err := newNetwork(t, operators.Memory{Filters: 4}, set).Evaluate(t.Context(), set, func(s *blocks.Scope, in blocks.Input, _ *graph.Node) *graph.Node {
		f, u := in.Field, operators.Memory{Filters: 4}.Forward(s, in)
		in.Field = graph.ZerosLike(f)
		rise := graph.Sub(u, operators.Memory{Filters: 4}.Forward(s, in))
		return graph.ReduceSum(blocks.Join(rise, graph.Mul(f, graph.Gradient(graph.ReduceAllSum(u), f)[0])), 1)
	})
	if err != nil {
		t.Fatal(err)
	}
	if rise, slope := got.Values[0], got.Values[1]; !(math.Abs(float64(slope/rise-1)) < 1e-3) {
		t.Errorf("the gradient predicts a change of %g, not %g", slope, rise)
	}
}

func TestMemoryLearnsOnAnyMesh(t *testing.T) {
	model, phase := operators.Memory{Filters: 12, Width: 16, Modes: 2}, fit.Phase{Rate: 1e-2, Steps: 600, Batch: 16}
	checkError(t, model, phase, 3e-3, relaxation(256, 1, 16, 0), relaxation(16, 2, 16, 0))
	checkError(t, model, phase, 1e-2, relaxation(256, 1, 8, 5), relaxation(16, 2, 8, 17))
}

func TestMemoryHarmonicsFollowASharpDependenceOnTheParams(t *testing.T) {
	rippled := func(samples int, seed uint64) dataset.Set {
		set := relaxation(samples, seed, 16, 0)
		for at := range set.Targets.Values {
			set.Targets.Values[at] *= float32(2 + math.Sin(600*float64(set.Params.Values[at/16])))
		}
		return set
	}
	model := operators.Memory{Filters: 12, Width: 16, Harmonics: 8}
	checkError(t, model, fit.Phase{Rate: 1e-2, Steps: 600, Batch: 16}, 1e-2, rippled(256, 1), rippled(16, 2))
}

func TestMemoryRefusesWhatItCannotLearn(t *testing.T) {
	checkRefusal(t, operators.Memory{}, xlatest.Task(2, 1, 3, 3, 3), "a grid [t] or [t, x]")
	checkRefusal(t, operators.Memory{}, xlatest.Task(2, 1, 4, 5), "vanish at both ends")
	checkRefusal(t, operators.Memory{}, xlatest.Task(2, 1, 4, 2), "3 or more nodes in x")
	checkRefusal(t, operators.Memory{Filters: 2}, xlatest.Task(2, 1, 4), "Filters is 2")
}
