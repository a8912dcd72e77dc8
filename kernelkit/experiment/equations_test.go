package experiment_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/solvers/fractional"
	"github.com/oplab/oplab/solvers/randfield"
)

// With f = 1 and u₀ = 1, the shifted form D[u − 1] = −u + 1 stays at 1. The printed form decays.
func TestBothFormsOfSmooth3(t *testing.T) {
	for name, stays := range map[string]bool{"smooth-3": true, "smooth-3-printed": false} {
		p := problem[experiment.SmoothProblem](name, experiment.Quick)
		p.Forcing = randfield.Periodic{Mean: 1, Scale: 1e-30}
		end := float64(must(p.Sample(t.Context(), 0, []float64{0.5, 0.9})).Targets.Values[200])
		if stays && math.Abs(end-1) > 1e-6 || !stays && end > 0.7 {
			t.Errorf("%s ends at %g", name, end)
		}
		if published := experiment.Named(name, experiment.Quick).Published; (len(published) > 0) != stays {
			t.Errorf("%s is compared with %v", name, published)
		}
	}
}

// pulseNodes lists the first and last node of each pulse.
func pulseNodes(set dataset.Set) (nodes []int) {
	for j, current := 1, set.Inputs.At(0).Values; j < len(current); j++ {
		if current[j] > 0 && (current[j-1] == 0 || current[j+1] == 0) {
			nodes = append(nodes, j)
		}
	}
	return nodes
}

// closedForm is R·Σ A·[S(t − a) − S(t − b)], with S(t) = 1 − E_α(−t^α/τ).
func closedForm(set dataset.Set, alpha float64) []float64 {
	t, nodes := set.Coordinates(0, 0), pulseNodes(set)
	step := func(lag float64) float64 {
		return 1 - fractional.MittagLeffler(alpha, 1, -math.Pow(max(lag, 0), alpha)/0.0255)
	}
	u := make([]float64, len(t))
	for k := 0; k < len(nodes); k += 2 {
		for j := range u {
			u[j] += 5.1 * float64(set.Inputs.Values[nodes[k]]) * (step(t[j]-t[nodes[k]-1]) - step(t[j]-t[nodes[k+1]]))
		}
	}
	return u
}

func TestLIF1MatchesTheThesisPeaks(t *testing.T) {
	p := problem[experiment.Fractional]("lif-1", experiment.Long)
	for alpha, peak := range map[float64]float64{0.11: 0.4907, 0.641: 0.3969, 0.723: 0.3584} {
		set := must(p.Sample(t.Context(), 0, []float64{alpha}))
		if got := pulseNodes(set); !slices.Equal(got, []int{40, 51, 88, 99, 136, 147}) {
			t.Fatalf("the pulses span nodes %v", got)
		}
		if got, d := float64(set.Targets.Values[51]), distance(set.Targets.Floats(), closedForm(set, alpha)); math.Abs(got-peak) > 5e-5 || d > 2e-5 {
			t.Errorf("α = %g: the first peak is %g, want %g; the closed form is %g away", alpha, got, peak, d)
		}
	}
}

func TestLIF2Currents(t *testing.T) {
	p := problem[experiment.Fractional]("lif-2", experiment.Long)
	rapid.Check(t, func(r *rapid.T) {
		alpha := rapid.Float64Range(0.11, 0.99).Draw(r, "alpha")
		set := must(p.Sample(t.Context(), rapid.IntRange(0, 1e6).Draw(r, "draw"), []float64{alpha}))
		times, nodes := set.Coordinates(0, 0), pulseNodes(set)
		if len(times) != 200 || len(nodes) != 6 {
			r.Fatalf("%d nodes hold the pulses %v", len(times), nodes)
		}
		earliest := 0.05
		for k := 0; k < len(nodes); k += 2 {
			onset, end, level := times[nodes[k]-1], times[nodes[k+1]], 1000*float64(set.Inputs.Values[nodes[k]])
			if nodes[k+1]-nodes[k] != 11 || math.Abs(end-onset-0.01) > 1e-7 || onset < earliest-1e-7 || onset > 0.4 ||
				math.Abs(level-math.Round(level)) > 1e-4 || level > 100.5 {
				r.Fatalf("a pulse of %g thousandths lasts from %g to %g, on nodes %v", level, onset, end, nodes[k:k+2])
			}
			earliest = onset + 0.07
		}
		if d := distance(set.Targets.Floats(), closedForm(set, alpha)); d > 1e-4 {
			r.Fatalf("the closed form is %g away", d)
		}
	})
}

// The plateaus were read from the thesis's Figure 4.4. The equation's own are 0.1826, 0.0933 and 0.0694.
func TestBothFormsOfLIF3(t *testing.T) {
	recovered := problem[experiment.LIFProblem]("lif-3", experiment.Long)
	for _, c := range [][3]float64{{0.5, 0.3, 0.1875}, {0.1, 2, 0.0979}, {0.9, 1.5, 0.1201}} {
		set := must(recovered.Sample(t.Context(), 0, c[:2]))
		if got := float64(set.Targets.Values[78]); math.Abs(got-c[2]) > 5e-4 || !slices.Equal(pulseNodes(set), []int{61, 78, 135, 152, 209, 226}) {
			t.Errorf("(α, σ) = %v: the plateau is %g, want %g, on nodes %v", c[:2], got, c[2], pulseNodes(set))
		}
	}
	set := must(problem[experiment.Fractional]("lif-3-printed", experiment.Long).Sample(t.Context(), 0, []float64{0.6, 0}))
	if d := distance(set.Targets.Floats(), closedForm(set, 0.6)); d > 2e-5 {
		t.Errorf("without tempering, the printed form is %g from the closed form", d)
	}
}

// For constant g_k = 1, mode k is u_k(0)·E + Amplitude/(k·λ)·(1 − E), with λ = (kπ)² and E = E_α(−λt^α).
func TestDiffusionMatchesItsClosedForm(t *testing.T) {
	p := problem[experiment.DiffusionProblem]("diffusion", experiment.Smoke)
	p.Forcing.Scale = 1e-30
	set := must(p.Sample(t.Context(), 0, []float64{0.4}))
	var f, u []float64
	for _, time := range set.Coordinates(0, 0) {
		for _, x := range set.Coordinates(0, 1) {
			var source, solution float64
			for k := 1.0; k <= 4; k++ {
				rate, sine := k*k*math.Pi*math.Pi, math.Sin(k*math.Pi*x)
				decay := fractional.MittagLeffler(0.4, 1, -rate*math.Pow(time, 0.4))
				source, solution = source+10/k*sine, solution+(10/k/rate*(1-decay)+max(2-k, 0)*decay)*sine
			}
			f, u = append(f, source), append(u, solution)
		}
	}
	if df, du := distance(set.Inputs.Floats(), f), distance(set.Targets.Floats(), u); df > 1e-6 || du > 1e-6 {
		t.Errorf("the source is %g from its closed form, and the solution %g", df, du)
	}
}

func TestDiffusionTrainsOnACoarserGridOfTheSameFunctions(t *testing.T) {
	p := problem[experiment.DiffusionProblem]("diffusion", experiment.Smoke)
	want := generate(t, p)
	p.Points, p.TrainPoints = 17, p.Points
	got := generate(t, p)
	if !slices.Equal(got.Train.Targets.Values, want.Train.Targets.Values) || !slices.Equal(got.Test.Grid(), []int{17, 17}) {
		t.Errorf("the parts have grids %v and %v", got.Train.Grid(), got.Test.Grid())
	}
	if fine, coarse := got.Test.Targets.At(5, 9).Values[6], want.Test.Targets.At(5, 9).Values[3]; math.Abs(float64(fine-coarse)) > 1e-6 {
		t.Errorf("a shared node holds %g and %g", fine, coarse)
	}
}
