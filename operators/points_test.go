package operators_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// tilted has f = a·x + b·y at random points of [2, 5] × [−1, 1], and u = 4 + b·x − a·y at others, which no value of f alone tells.
// Sample i lacks its last i mod 4 points on both sides.
func tilted(samples int, seed uint64) dataset.Set {
	const m, k = 12, 9
	random := rand.New(rand.NewPCG(seed, 0))
	set := dataset.Set{Inputs: dataset.Zeros(samples, m, 1), Points: dataset.Zeros(samples, m, 2), Targets: dataset.Zeros(samples, k, 1), TargetPoints: dataset.Zeros(samples, k, 2)}
	for i := range samples {
		a, b := random.NormFloat64(), random.NormFloat64()
		fill := func(points, values dataset.Array, f func(x, y float64) float64) {
			for j := range values.Len() {
				x, y := 2+3*random.Float64(), 2*random.Float64()-1
				if j >= values.Len()-i%4 {
					x, y = math.NaN(), math.NaN()
				}
				points.Values[2*j], points.Values[2*j+1], values.Values[j] = float32(x), float32(y), float32(f(x-3.5, y))
			}
		}
		fill(set.Points.At(i), set.Inputs.At(i), func(x, y float64) float64 { return a*x + b*y })
		fill(set.TargetPoints.At(i), set.Targets.At(i), func(x, y float64) float64 { return 4 + b*x - a*y })
	}
	return set
}

// reversed has each sample's rows backwards, so that absent points come first.
func reversed(a dataset.Array) dataset.Array {
	back := dataset.Array{Shape: a.Shape}
	for i := range a.Len() {
		for j := a.Shape[1] - 1; j >= 0; j-- {
			back.Values = append(back.Values, a.At(i, j).Values...)
		}
	}
	return back
}

func distance(a, b []float64) float64 {
	for i := range a {
		if math.IsNaN(a[i]) && math.IsNaN(b[i]) {
			a[i], b[i] = 0, 0
		}
	}
	return floats.Distance(a, b, 2) / floats.Norm(b, 2)
}

func TestModelsOfPointsLearnAndIgnoreOrderAndPadding(t *testing.T) {
	train, test := tilted(512, 1), tilted(32, 2)
	// The mean's error is about 0.23.
	for _, c := range []struct {
		model operators.Model
		bound float64
	}{
		{operators.Transolver{Width: 16, Layers: 2, Slices: 4}, 0.11},
		{operators.Transformer{Width: 16, Layers: 1}, 0.11},
		{operators.Transformer{Width: 16, Layers: 1, Attention: operators.Softmax}, 0.11},
		{operators.OFormer{Width: 12, Layers: 1, Latent: 16}, 0.15},
		{operators.DeepONet{Basis: 8, Width: 32, Layers: 1}, 0.11},
		{operators.TwoStepDeepONet{Basis: 8, Width: 32, Layers: 1, Plain: true}, 0.15},
		{operators.Linear{}, 0.15},
	} {
		network := checkError(t, c.model, fit.Phase{Optimizer: optim.Adam{}, Rate: 1e-2, Steps: 400}, c.bound, train, test)
		predict := func(set dataset.Set) dataset.Array {
			set.Targets = dataset.Array{}
			u, err := network.Predict(t.Context(), set)
			if err != nil {
				t.Fatal(err)
			}
			return u
		}
		want := predict(test)
		if !slices.EqualFunc(want.Floats(), test.Targets.Floats(), func(a, b float64) bool { return math.IsNaN(a) == math.IsNaN(b) }) {
			t.Errorf("%T does not give NaN at exactly the absent points", c.model)
		}
		backwards := dataset.Set{Inputs: reversed(test.Inputs), Points: reversed(test.Points), TargetPoints: reversed(test.TargetPoints)}
		if d := distance(reversed(predict(backwards)).Floats(), want.Floats()); !(d < 1e-5) {
			t.Errorf("%T changes by %g when its points are reversed", c.model, d)
		}
		// Sample 3 has 9 points and 6 target points. Here it has no others.
		alone := dataset.Set{Inputs: dataset.Array{Shape: []int{1, 9, 1}, Values: test.Inputs.At(3).Values[:9]},
			Points:       dataset.Array{Shape: []int{9, 2}, Values: test.Points.At(3).Values[:18]},
			TargetPoints: dataset.Array{Shape: []int{6, 2}, Values: test.TargetPoints.At(3).Values[:12]}}
		if d := distance(predict(alone).Floats(), want.At(3).Floats()[:6]); !(d < 1e-5) {
			t.Errorf("%T changes by %g without its padding", c.model, d)
		}
	}
}

func TestTransolverHasTheRightGradient(t *testing.T) {
	if e, err := newNetwork(t, operators.Transolver{Width: 4, Layers: 1, Slices: 3}, tilted(4, 1)).GradientError(tilted(4, 1)); err != nil || e > 1e-5 {
		t.Errorf("the gradient is off by %g (%v)", e, err)
	}
}

func TestModelsOfGridsRefusePoints(t *testing.T) {
	set := tilted(8, 1)
	own := dataset.Set{Inputs: set.Inputs, Points: set.Points, Targets: set.Inputs}
	for _, model := range []operators.Model{operators.FNO{}, operators.SFNOEps2{}, operators.UNet{}, operators.DiTTO{}, operators.Memory{}, operators.Scattering{}} {
		checkRefusal(t, model, set, "try transolver")
		checkRefusal(t, model, own, "try transolver")
	}
}

// With a fifth of the targets missing at random, and one node always, the mean is that of the rest.
func TestTheMeanLeavesOutMissingValues(t *testing.T) {
	train := noiseSet(40, 0, 1, 5)
	train.Missing = true
	random, sums, counts := rand.New(rand.NewPCG(1, 1)), make([]float64, 5), make([]float64, 5)
	for at, v := range train.Targets.Values {
		if train.Targets.Values[at] = v + 3; at%5 == 4 || at%5 > 0 && random.IntN(5) == 0 {
			train.Targets.Values[at] = float32(math.NaN())
		} else {
			sums[at%5], counts[at%5] = sums[at%5]+float64(v+3), counts[at%5]+1
		}
	}
	network, err := trainedOn(t, operators.Mean{}, train)
	if err != nil {
		t.Fatal(err)
	}
	u, err := network.Predict(t.Context(), train.Head(1))
	if err != nil || !floats.EqualApprox(u.Floats()[:4], floats.DivTo(sums[:4], sums[:4], counts[:4]), 1e-5) {
		t.Errorf("the mean is %v (%v), want %v", u.Values, err, sums[:4])
	}
}
