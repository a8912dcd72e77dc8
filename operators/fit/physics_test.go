package fit_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// onMesh is one sample of f and u on a mesh of one or two axes.
func onMesh(f, u func(x, y float64) float64, axes ...[]float64) dataset.Set {
	var set dataset.Set
	shape, second := []int{1}, []float64{0}
	for _, axis := range axes {
		set.Axes, shape = append(set.Axes, dataset.NewArray(axis)), append(shape, len(axis))
	}
	if len(axes) == 2 {
		second = axes[1]
	}
	var inputs, targets []float64
	for _, x := range axes[0] {
		for _, y := range second {
			inputs, targets = append(inputs, f(x, y)), append(targets, u(x, y))
		}
	}
	set.Inputs, set.Targets = dataset.NewArray(inputs, append(shape, 1)...), dataset.NewArray(targets, append(shape, 1)...)
	return set
}

func graded(n int, end, power float64) (x []float64) {
	for j := range n {
		x = append(x, end*math.Pow(float64(j)/float64(n-1), power))
	}
	return x
}

// itself predicts its input, times a weight that starts at 1.
var itself = forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
	return blocks.Apply(in.Field, s.Weight("w", blocks.Filled(1), 1, 1))
})

func lossOf(t *testing.T, set dataset.Set, loss fit.Loss, ofTargets bool) float64 {
	network, _ := start(t, itself, fit.Recipe{{Steps: 1}}, set, 0)
	return must(network.Losses(t.Context(), set, loss, ofTargets))[0]
}

func TestDerivativesAreExactForParabolasOnAnyMesh(t *testing.T) {
	u := func(x, y float64) float64 { return 3*x*x - x*y + 2*y*y + y }
	x, y := graded(5, 2, 1.5), graded(3, 1, 2)
	set := onMesh(u, u, x, y)
	network, _ := start(t, itself, fit.Recipe{{Steps: 1}}, set, 0)
	got := must(network.Evaluate(t.Context(), set, func(_ *blocks.Scope, in blocks.Input, u *graph.Node) *graph.Node {
		return blocks.Join(in.Derivative(u, 0), in.Derivative(u, 1), in.SecondDerivative(u, 0), in.Laplacian(u))
	}))
	for c, want := range []func(x, y float64) float64{func(x, y float64) float64 { return 6*x - y }, func(x, y float64) float64 { return 4*y - x + 1 },
		func(_, _ float64) float64 { return 6 }, func(_, _ float64) float64 { return 10 }} {
		if want := onMesh(want, want, x, y).Targets.Floats(); !floats.EqualApprox(got.Channel(c).Floats(), want, 1e-4) {
			t.Errorf("derivative %d is %v, want %v", c, got.Channel(c).Values, want)
		}
	}
}

func TestH1AndSumsHaveTheirClosedForms(t *testing.T) {
	// On three nodes of [0, 1], e = (0, 1, 0) has the slopes ±2, and u = (1, 2, 3) the slopes 2.
	set := dataset.Set{Inputs: dataset.NewArray([]float64{1, 3, 3}, 1, 3, 1), Targets: dataset.NewArray([]float64{1, 2, 3}, 1, 3, 1)}
	h1, l2 := math.Sqrt(9.0/22), math.Sqrt(1.0/14)
	sum := fit.Sum{Terms: []fit.Term{{Loss: fit.RelativeL2{}}, {Weight: 0.25, Loss: fit.H1{}}}}
	if got := lossOf(t, set, sum, false); math.Abs(got-l2-h1/4) > 1e-6 {
		t.Errorf("the sum is %g, want %g", got, l2+h1/4)
	}
	set.Missing, set.Targets.Values[2] = true, float32(math.NaN())
	if got, want := lossOf(t, set, fit.H1{}, false), math.Sqrt(5.0/9); math.Abs(got-want) > 1e-6 {
		t.Errorf("with the last value missing H1 is %g, want %g", got, want)
	}
}

// D[e^(−σt)·(u₀ + t²)] = e^(−σt)·2t^(2−α)/Γ(3 − α), and the constant u₀ has no shifted derivative.
func TestTheFractionalResidualVanishesOnSolutions(t *testing.T) {
	const alpha, sigma, mu, u0 = 0.4, 0.7, -1.5, 2
	for _, shifted := range []bool{false, true} {
		u := func(t, _ float64) float64 {
			if shifted {
				return u0 + math.Exp(-sigma*t)*t*t
			}
			return math.Exp(-sigma*t) * (u0 + t*t)
		}
		set := onMesh(func(t, _ float64) float64 {
			return (math.Exp(-sigma*t)*2*math.Pow(t, 2-alpha)/math.Gamma(3-alpha) - mu*u(t, 0)) / 3
		}, u, graded(101, 2, 2))
		set.Params = dataset.NewArray([]float64{alpha, sigma}, 1, 2)
		right := fit.FractionalResidual{Mu: mu, U0: u0, Gain: 3, Shifted: shifted}
		wrong := right
		wrong.Alpha, wrong.Sigma = 0.9, sigma
		if got, other := lossOf(t, set, right, true), lossOf(t, set, wrong, true); got > 1e-4 || other < 0.02 {
			t.Errorf("shifted %t: the residual is %g, and %g for another order", shifted, got, other)
		}
	}
	// A forcing that is 1 until t = 1 gives (t^α − (t − 1)₊^α)/Γ(1 + α).
	pulse := onMesh(func(t, _ float64) float64 { return map[bool]float64{true: 1}[t <= 1] }, func(t, _ float64) float64 {
		return (math.Pow(t, alpha) - math.Pow(max(t-1, 0), alpha)) / math.Gamma(1+alpha)
	}, graded(9, 2, 1))
	if got := lossOf(t, pulse, fit.FractionalResidual{Alpha: alpha, Held: true}, true); got > 1e-5 {
		t.Errorf("the residual of a pulse is %g", got)
	}
}

func TestTheHelmholtzResidualIsOfFourthOrder(t *testing.T) {
	residual := func(n int, frequency float64, source []float64) float64 {
		set := onMesh(func(_, _ float64) float64 { return 1.5 }, func(x, y float64) float64 {
			if source != nil && x == 0.5 && y == 0.75 {
				return 9
			}
			return math.Cos(2 * math.Pi * 2 * (0.6*x + 0.8*y))
		}, graded(n, 1, 1), graded(n, 1.5, 1))
		return lossOf(t, set, fit.HelmholtzResidual{Frequency: frequency, Speed: 1000, Length: 100, Source: source}, true)
	}
	coarse, fine := residual(17, 30, nil), residual(33, 30, nil)
	if order := math.Log2(coarse / fine); math.Abs(order-4) > 0.2 || fine > 1e-3 {
		t.Errorf("the residuals are %g and %g: order %.2f", coarse, fine, order)
	}
	// With twice the k, (Δu + 4k²u)/4k² is 3u/4.
	if got, spiked := residual(33, 60, nil), residual(33, 30, []float64{0.5, 0.75}); math.Abs(got-0.75) > 0.05 || spiked > fine {
		t.Errorf("the residual is %g at twice the frequency, and %g with a source", got, spiked)
	}
}

// doubling is the residual of u = 2f.
type doubling struct{ fit.Residual }

func (doubling) OnBatch(b fit.Batch) *graph.Node {
	return b.Size(graph.Sub(b.Prediction, graph.MulScalar(b.Input.Field, 2)))
}

// Only the samples without targets have a second input that is not zero, so only the residual can find its weight.
func TestSamplesWithoutTargetsTrainThroughAResidual(t *testing.T) {
	nan := math.NaN()
	set := dataset.Set{Inputs: dataset.NewArray([]float64{0, 1, 1, 0, 0, 2, 0, 3}, 4, 2, 1), Targets: dataset.NewArray([]float64{nan, nan, 2, 0, nan, nan, nan, nan}, 4, 2, 1), Missing: true}
	model := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		return graph.Mul(in.Field, s.Weight("w", blocks.Filled(1), 1, 2, 1))
	})
	for want, loss := range map[float32]fit.Loss{1: fit.RelativeL2{}, 2: fit.Sum{Terms: []fit.Term{{Loss: fit.RelativeL2{}}, {Loss: doubling{}}}}} {
		_, trainer := start(t, model, fit.Recipe{{Optimizer: optim.Adam{}, Rate: 0.05, Steps: 200, Batch: 2, Loss: loss}}, set, 0)
		w := must(trainer.Run(t.Context(), set.Pick(1), fit.Options{})).Weights["w"].Values
		if !slices.EqualFunc(w, []float32{2, want}, func(a, b float32) bool { return max(a-b, b-a) < 0.01 }) {
			t.Errorf("%T gives the weights %v", loss, w)
		}
	}
}
