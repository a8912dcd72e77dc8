package fit_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/internal/xlatest"
	"github.com/oplab/oplab/operators/optim"
)

// amplified is a·f, for the param a and the first channel f.
var amplified = forward(func(_ *blocks.Scope, in blocks.Input) *graph.Node {
	return graph.Mul(graph.SliceAxis(in.Field, -1, graph.AxisElem(0)), graph.Reshape(in.Params, slices.Concat([]int{-1}, slices.Repeat([]int{1}, in.Field.Rank()-1))...))
})

var unobserved = float32(math.NaN())

// amplifier gives that model, and three samples of it with every third value unobserved.
func amplifier(t *testing.T, unit float32, grid ...int) (*fit.Network, dataset.Set) {
	set := xlatest.Task(8, 1, grid...)
	for i := range set.Len() {
		set.Params.Values[i] *= unit
		for at, f := range set.Inputs.At(i).Values {
			set.Targets.At(i).Values[at] = set.Params.Values[i] * f
		}
	}
	network, set := must(fit.New(xlatest.Backend(t), amplified, set, 0)), set.Head(3)
	for at := 0; at < len(set.Targets.Values); at += 3 {
		set.Targets.Values[at] = unobserved
	}
	return network, set
}

func TestEveryOptimizerFindsTheLeastSquaresParamWithinItsBounds(t *testing.T) {
	for i, optimizer := range []optim.Optimizer{nil, optim.Adam{}, optim.AdamW{}, optim.Lion{}, optim.SOAP{}} {
		unit := []float64{1e-6, 1, 1e6}[i%3]
		network, set := amplifier(t, float32(unit), 7)
		var want []float64
		for i, a := range []float32{1.3, 2.5, 0.5} {
			var fu, ff float64
			for at, f := range set.Inputs.At(i).Values {
				if u := &set.Targets.At(i).Values[at]; !math.IsNaN(float64(*u)) {
					*u = float32(unit) * (a*f + 0.05*float32(at%2))
					fu, ff = fu+float64(f**u), ff+float64(f*f)
				}
			}
			set.Params.Values[i], want = float32(2*unit), append(want, min(max(fu/ff/unit, 1), 2)) // a start on a bound can leave it
		}
		for i, e := range must(network.Invert(t.Context(), set, fit.Inversion{Params: true, Optimizer: optimizer, Low: []float64{unit}, High: []float64{2 * unit}}, nil)) {
			if got := e.Found.Floats()[0] / unit; math.Abs(got-want[i]) > 2e-3 || (e.AtBound[0] == 1) != (i > 0) {
				t.Errorf("%T, sample %d: got %v with %v on a bound, want %v", optimizer, i, got, e.AtBound, want[i])
			}
		}
	}
}

func TestAWeakParamIsFoundBesideAStrongOne(t *testing.T) {
	const weak = 3e-4
	model := forward(func(_ *blocks.Scope, in blocks.Input) *graph.Node { // 10 + sin(a)·f + weak·b
		p := graph.Split(graph.InsertAxes(in.Params, 1), -1, 2)
		return graph.AddScalar(graph.Add(graph.Mul(graph.Sin(p[0]), in.Field), graph.MulScalar(p[1], weak)), 10)
	})
	set := xlatest.Task(2, 1, 64)
	set.Params = dataset.NewArray([]float64{0, 0, 1, 1}, 2, 2)
	network, set := must(fit.New(xlatest.Backend(t), model, set, 0)), set.Head(1)
	f, u := set.Inputs.Floats(), set.Targets.Values
	for at := range u {
		u[at] = float32(10 + 0.7*f[at] + weak*0.8 + 0.01*float64(at%2*2-1))
	}
	offset, slope := stat.LinearRegression(f, set.Targets.Floats(), nil, false)
	want := []float64{math.Asin(slope), (offset - 10) / weak}
	if got := must(network.Invert(t.Context(), set, fit.Inversion{Params: true}, nil))[0].Found.Floats(); !floats.EqualApprox(got, want, 0.1) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A cosine is an eigenvector of the differences, so the penalty shrinks it by a known factor.
func TestTheSmoothnessDampsACosineByItsClosedForm(t *testing.T) {
	const rows, n, smoothness = 3, 8, 0.02
	network, set := amplifier(t, 1, rows, n)
	set = set.Head(1)
	weights := must(network.Weights())
	mean, ratio := weights["statistics/field/mean"].Values[0], weights["statistics/target/spread"].Floats()[0]/weights["statistics/field/spread"].Floats()[0]
	wave := func(at int) float64 { return math.Cos(2 * math.Pi * (float64(at%n) + 0.5) / n) }
	for at := range set.Targets.Values {
		set.Targets.Values[at], set.Inputs.Values[at], set.Params.Values[0] = mean+float32(wave(at)), 0, 1
	}
	factor := 1 / (1 + smoothness*ratio*ratio*n*(n-1)*math.Pow(2*math.Sin(math.Pi/n), 2))
	e := must(network.Invert(t.Context(), set, fit.Inversion{Smoothness: smoothness}, nil))[0]
	for at, got := range e.Found.Floats() {
		if want := float64(mean) + factor*wave(at); math.Abs(got-want) > 2e-3 {
			t.Fatalf("node %d is %v, want %v", at, got, want)
		}
	}
}

func TestALengthGivesTheMaternPenalty(t *testing.T) {
	const rows, n, length = 4, 5, 0.3
	network, set := amplifier(t, 1, rows, n)
	set = set.Head(1)
	weights := must(network.Weights())
	var squares float64
	for at := range set.Inputs.Values { // x = y·z, whose only second derivatives are the two mixed ones
		x := float64(at/n) / (rows - 1) * float64(at%n) / (n - 1)
		squares += x * x / (rows * n)
		set.Inputs.Values[at] = weights["statistics/field/mean"].Values[0] + weights["statistics/field/spread"].Values[0]*float32(x)
	}
	meanSquare := func(n float64) float64 { return (2*n - 1) / (6 * (n - 1)) }
	want := squares/(2*length*length) + meanSquare(rows) + meanSquare(n) + length*length
	e := must(network.Invert(t.Context(), set, fit.Inversion{Smoothness: 1, Length: length, Steps: 1}, nil))[0]
	if got := e.Objective[0] - e.Residual*e.Residual; math.Abs(got-want) > 1e-4 {
		t.Errorf("the penalty is %v, want %v", got, want)
	}
}

func TestSamplesAreInvertedIndependently(t *testing.T) {
	network, set := amplifier(t, 1, 4, 5)
	clear(set.Inputs.Values)
	for _, optimizer := range []optim.Optimizer{nil, optim.SOAP{}} {
		how := fit.Inversion{Optimizer: optimizer, Smoothness: 1e-3, Steps: 25}
		all, alone := must(network.Invert(t.Context(), set, how, nil)), must(network.Invert(t.Context(), set.Pick(2), how, nil))
		if !reflect.DeepEqual(all[2], alone[0]) || !(all[2].Misfit < 0.3) {
			t.Errorf("%T: got %v among others, and %v alone", optimizer, all[2].Misfit, alone[0].Misfit)
		}
	}
}

func TestGapsAndAbsentPointsStaySo(t *testing.T) {
	for _, points := range []bool{false, true} {
		set := xlatest.Task(4, 1, 6)
		set.Missing, set.Inputs.Values[5], set.Targets.Values[5] = !points, unobserved, unobserved
		how := fit.Inversion{Smoothness: 1e-9}
		if points {
			set.Points, how.Smoothness = dataset.NewArray(floats.Span(make([]float64, 24), 0, 1), 4, 6, 1), 0
			set.Points.Values[5] = unobserved
		}
		e := must(must(fit.New(xlatest.Backend(t), amplified, set, 0)).Invert(t.Context(), set.Head(1), how, nil))[0]
		want := floats.ScaleTo(make([]float64, 6), 1/set.Params.Floats()[0], set.Targets.At(0).Floats())
		if got := e.Found.Floats(); !floats.EqualApprox(got[:5], want[:5], 1e-3) || !math.IsNaN(got[5]) {
			t.Errorf("with points %v: got %v, want %v", points, got, want)
		}
	}
}

func TestAnInversionReportsSolvesThatDoNotConverge(t *testing.T) {
	// It solves (1 + (a − 1)₊·f²)·u = f in one iteration, which is enough only for a ≤ 1.
	model := forward(func(s *blocks.Scope, in blocks.Input) *graph.Node {
		a := graph.InsertAxes(in.Params, -1)
		return graph.Mul(a, blocks.Solver{Iterations: 1}.Solve(s, in.Field, func(u *graph.Node, with []*graph.Node) *graph.Node {
			return graph.Add(u, graph.Mul(with[0], u))
		}, graph.Mul(graph.MaxScalar(graph.AddScalar(a, -1), 0), graph.Square(in.Field))))
	})
	_, set := amplifier(t, 1, 7)
	network, set := must(fit.New(xlatest.Backend(t), model, trainSet, 0)), set.Head(1)
	set.Params.Values[0] = 0.5
	how := fit.Inversion{Params: true, Optimizer: optim.Adam{}, Rate: 1, Steps: 20}
	if e := must(network.Invert(t.Context(), set, how, nil))[0]; e.Unsound == 0 || e.Found.Values[0] > 1.1 {
		t.Errorf("found %v, with %d unsound steps", e.Found.Values, e.Unsound)
	}
	how.Low = []float64{3}
	if _, err := network.Invert(t.Context(), set, how, nil); !errors.Is(err, fit.ErrUnconverged) {
		t.Errorf("got %v", err)
	}
}

func TestAnInversionRefuses(t *testing.T) {
	network, set := amplifier(t, 1, 7)
	for want, how := range map[string]fit.Inversion{
		"no value lies between":      {Low: []float64{2}, High: []float64{1}},
		"nothing is left to find":    {Low: []float64{1}, High: []float64{1}},
		"one for each param":         {Params: true, High: []float64{1, 2}},
		"not for params":             {Params: true, Smoothness: 1},
		"the smoothness is -1":       {Smoothness: -1},
		"needs a smoothness above 0": {Length: 0.1},
		"Inversion.Steps is -1":      {Steps: -1},
	} {
		_, err := network.Invert(t.Context(), set, how, nil)
		checkError(t, err, want)
	}
	stopped, stop := context.WithCancel(t.Context())
	_, err := network.Invert(stopped, set, fit.Inversion{Params: true}, func(int, fit.Estimate) error { stop(); return nil })
	checkError(t, err, "context canceled")
	copy(set.Targets.At(1).Values, slices.Repeat([]float32{unobserved}, 7))
	_, err = network.Invert(t.Context(), set, fit.Inversion{}, nil)
	checkError(t, err, "sample 1 are all NaN")
	_, err = network.Invert(t.Context(), dataset.Set{States: dataset.Zeros(1, 2, 7, 1)}, fit.Inversion{}, nil)
	checkError(t, err, "trajectories cannot be inverted")
}
