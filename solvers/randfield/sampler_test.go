package randfield

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func near(t interface {
	Helper()
	Fatalf(string, ...any)
}, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s: got %v, want %v to within %.2g", what, got, want, tolerance)
	}
}

// checkCovariance compares the samples' moments with the formula, to 4.5 standard errors.
func checkCovariance(t *testing.T, what string, samples [][]float64, mean float64, want func(p, q int) float64) {
	t.Helper()
	n := float64(len(samples))
	for p := range samples[0] {
		for q := range p + 1 {
			sum, products := 0.0, 0.0
			for _, f := range samples {
				sum += f[p]
				products += (f[p] - mean) * (f[q] - mean)
			}
			c := want(p, q)
			near(t, fmt.Sprint(what, " mean at ", p), sum/n, mean, 4.5*math.Sqrt(want(p, p)/n)+1e-12)
			near(t, fmt.Sprint(what, " covariance at ", p, q), products/n, c, 4.5*math.Sqrt((want(p, p)*want(q, q)+c*c)/n)+1e-12)
		}
	}
}

func TestSamplesDependOnlyOnSeedAndIndex(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, s := range []*Sampler{must(Periodic{}.Prepare([]float64{0, .3})), must(Matern{}.Prepare(6, 9))} {
		runtime.GOMAXPROCS(1)
		few := must(s.Sample(t.Context(), 7, 20))
		runtime.GOMAXPROCS(4)
		many := must(s.Sample(t.Context(), 7, 50))
		if !slices.EqualFunc(few, many[:20], slices.Equal) || !slices.Equal(many[33], s.Draw(7, 33)) {
			t.Error("a sample depends on the threads or on the size of the set")
		}
		if slices.Equal(s.Draw(7, 8), s.Draw(8, 7)) || slices.Equal(few[0], few[1]) || slices.Equal(few[0], s.Draw(8, 0)) {
			t.Error("different samples are equal")
		}
	}
}

func TestRescale(t *testing.T) {
	if got := Rescale([]float64{-1, 3, 0}, 1500, 5000); !slices.Equal(got, []float64{1500, 5000, 2375}) {
		t.Errorf("got %v", got)
	}
	if got := Rescale([]float64{4, 4}, 1, 2); !slices.Equal(got, []float64{1.5, 1.5}) {
		t.Errorf("a constant gives %v", got)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	x := []float64{0, 1}
	for want, err := range map[string]error{
		"Nu is -1":                 failure(Matern{Nu: -1}.Prepare(4)),
		"Lengths[1] is NaN":        failure(Matern{Lengths: [2]float64{1, math.NaN()}}.Prepare(4, 4)),
		"Spacing is -2":            failure(Matern{Spacing: -2}.Prepare(4)),
		"no scaling 2":             failure(Matern{Scaling: 2}.Prepare(4)),
		"has 3 axes":               failure(Matern{}.Prepare(4, 4, 4)),
		"shape is [4 0]":           failure(Matern{}.Prepare(4, 0)),
		"shape is [100000 100000]": failure(Matern{}.Prepare(100_000, 100_000)),
		"limited to 4096":          failure(Matern{}.Expand(65, 64)),
		"samples is -1":            failure(Matern{}.Sample(t.Context(), 0, -1, 4)),
		"Gamma is -1":              failure(Periodic{Gamma: -1}.Prepare(x)),
		"Modes is -1":              failure(Periodic{Modes: -1}.Prepare(x)),
		"no points":                failure(Periodic{}.Prepare(nil)),
		"t is +Inf at index 1":     failure(Periodic{}.Prepare([]float64{0, math.Inf(1)})),
		"0 variances for 1 modes":  failure(Expansion{Modes: [][]float64{x}}.Prepare()),
		"variance 0 is -1":         failure(Expansion{Variances: []float64{-1}, Modes: [][]float64{x}}.Prepare()),
		"mode 1 has 1 points":      failure(Expansion{Variances: x, Modes: [][]float64{x, {1}}}.Prepare()),
		"x[1] = 0 follows 0":       failure(Decompose([]float64{0, 0}, math.Min)),
		"symmetric":                failure(Decompose(x, math.Dim)),
		"semidefinite":             failure(Decompose(x, math.Max)),
		"5 modes were asked for":   failure(InverseLaplacian(1, 5, 4, 4)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %q, want one with %q", err, want)
		}
	}
}
