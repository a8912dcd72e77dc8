package analysis_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/dataset"
)

// waves is 3 ± amplitude·cos(kπt) for each k from 1, on the mesh t = (j/steps)^grading.
func waves(steps int, grading float64, amplitudes ...float64) dataset.Set {
	var t, f []float64
	for j := range steps + 1 {
		t = append(t, math.Pow(float64(j)/float64(steps), grading))
	}
	for k, amplitude := range amplitudes {
		for _, sign := range []float64{1, -1} {
			for _, time := range t {
				f = append(f, 3+sign*amplitude*math.Cos(float64(k+1)*math.Pi*time))
			}
		}
	}
	return dataset.Set{Inputs: dataset.NewArray(f, 2*len(amplitudes), steps+1, 1), Axes: []dataset.Array{dataset.NewArray(t)}}
}

func twelveWaves() *analysis.Directions {
	set := waves(100, 2, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)
	return must(analysis.VariedDirections(set, set, 0))
}

// cellKernel is the Jacobian of a kernel with the integral ∫₀^lag k = step(lag), for f constant about each node.
func cellKernel(d *analysis.Directions, step func(lag float64) float64) analysis.Kernel {
	t, n := d.Times, len(d.Times)
	jacobian := mat.NewDense(n, n, nil)
	jacobian.Apply(func(i, j int, _ float64) float64 {
		return step(t[i]-(t[max(j-1, 0)]+t[j])/2) - step(t[i]-(t[j]+t[min(j+1, n-1)])/2)
	}, jacobian)
	return must(d.Project(jacobian))
}

func power(alpha, scale float64) func(float64) float64 {
	return func(lag float64) float64 { return scale * math.Pow(max(lag, 0), alpha) }
}

func TestDirectionsAreThePrincipalComponentsOnAnyMesh(t *testing.T) {
	for _, grading := range []float64{1, 2} {
		set := waves(200, grading, 0.1, 1, 0.02, 0.005)
		d := must(analysis.VariedDirections(set, set, 0))
		if _, count := d.Basis.Dims(); count != 3 {
			t.Fatalf("%d directions, want the 3 with 1%% of the largest spread", count)
		}
		for direction, k := range []float64{2, 1, 3} {
			for j, time := range d.Times {
				if got, want := math.Abs(d.Basis.At(j, direction)), math.Abs(math.Sqrt2*math.Cos(k*math.Pi*time)); math.Abs(got-want) > 2e-3 {
					t.Fatalf("grading %v: direction %d is ±%v at t = %v, want ±%v", grading, direction, got, time, want)
				}
			}
		}
	}
}

func TestAPowerLawGivesItsExponentAndNoLeak(t *testing.T) {
	d := twelveWaves()
	rapid.Check(t, func(t *rapid.T) {
		alpha, scale := rapid.Float64Range(0.05, 1.5).Draw(t, "alpha"), rapid.Float64Range(0.1, 10).Draw(t, "scale")
		k := cellKernel(d, power(alpha, scale))
		if got := k.Exponent(); math.Abs(got-(alpha-1)) > 0.02 {
			t.Errorf("the exponent is %v, want %v", got, alpha-1)
		}
		if leak := k.Leak(); !(leak < 0.01) {
			t.Errorf("a causal kernel leaks %v", leak)
		}
		if got := k.Distance(cellKernel(d, power(alpha, 1))); math.Abs(got-math.Abs(scale-1)) > 1e-9 {
			t.Errorf("a kernel is %v from %v times itself", got, scale)
		}
	})
}

func TestLeakGrowsWithTheWeightOfTheFuture(t *testing.T) {
	d := twelveWaves()
	leak := func(share float64) float64 {
		return cellKernel(d, func(lag float64) float64 { return power(0.5, 1)(lag) - power(0.5, share)(-lag) }).Leak()
	}
	if none, some, even := leak(0), leak(0.2), leak(1); !(5*none < some && 3*some < even && even < 1) {
		t.Errorf("the leaks are %v, %v and %v", none, some, even)
	}
}

func TestWhatTheDataNeverVariedIsIgnored(t *testing.T) {
	d := twelveWaves()
	exact := cellKernel(d, power(0.5, 1))
	// The term in lag adds the forcing's mean to every output, and all the waves have the same mean.
	model := cellKernel(d, func(lag float64) float64 { return power(0.5, 1)(lag) + lag })
	if distance := model.Distance(exact); distance > 5e-3 {
		t.Errorf("the distance is %v", distance)
	}
	if zero := cellKernel(d, power(1, 0)); !math.IsNaN(zero.Exponent()) || !math.IsNaN(zero.Leak()) || zero.Distance(exact) != 1 {
		t.Errorf("a zero kernel has exponent %v, leak %v and distance %v", zero.Exponent(), zero.Leak(), zero.Distance(exact))
	}
}

func TestOnMeshesOfTheirOwnOnlyPulseHeightsVary(t *testing.T) {
	set := dataset.Set{Inputs: dataset.NewArray([]float64{0, 2, 2, 0, 5, 5, 0, 0, 0, 1, 1, 1, 0, 0}, 2, 7, 1),
		Axes: []dataset.Array{dataset.NewArray([]float64{0, 2, 4, 6, 8, 10, 12, 0, 1, 2, 3, 4, 5, 7}, 2, 7)}}
	d := must(analysis.VariedDirections(set, set, 0))
	if want := mat.NewDense(2, 7, []float64{0, .5, .5, 0, 0, 0, 0, 0, 0, 0, 0, .5, .5, 0}); !mat.EqualApprox(d.Basis.T(), want, 1e-12) {
		t.Errorf("the directions are\n%v", mat.Formatted(d.Basis.T()))
	}
	// u(t_0) answers the second pulse, and u(t_6) the first, equally. The nodes weigh the same.
	jacobian := mat.NewDense(7, 7, nil)
	jacobian.Set(0, 4, 1)
	jacobian.Set(6, 1, 1)
	if leak := must(d.Project(jacobian)).Leak(); math.Abs(leak-math.Sqrt(0.5)) > 1e-12 {
		t.Errorf("the leak is %v, want √½", leak)
	}
}

func TestDirectionsAreRefusedWhereTheyMeanNothing(t *testing.T) {
	set := waves(8, 1, 1, 2)
	if _, err := analysis.VariedDirections(set.Pick(0, 0, 0), set, 0); !errors.Is(err, analysis.ErrFixedForcing) {
		t.Errorf("a fixed forcing gave %v", err)
	}
	for want, other := range map[string]dataset.Set{"training mesh": waves(8, 2, 1), "[samples, times, 1]": {Inputs: dataset.Zeros(1, 3, 3, 1)}} {
		if _, err := analysis.VariedDirections(set, other, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
