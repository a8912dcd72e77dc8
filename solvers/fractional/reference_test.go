package fractional

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
)

// reference holds values from Talbot inversion of the Laplace transform, at 40 digits in mpmath.
type reference struct {
	Relaxation []struct {
		Alpha, Sigma, Mu, U0 float64
		Polynomial           []float64 `json:"forcing_polynomial"`
		T, U                 []float64
	}
	LIF []struct {
		Alpha, Sigma, Tau, R float64
		Pulses               [][3]float64 `json:"pulses_start_end_height"`
		T, V                 []float64
	}
	Diffusion []struct {
		Alpha, Sigma, Mu float64
		X, T             []float64
		U                [][]float64 `json:"u_by_t_then_x"`
	}
	MittagLeffler []struct{ Alpha, Beta, Z, Value float64 } `json:"mittag_leffler"`
}

func loadReference() (r reference) {
	if err := json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &r); err != nil {
		panic(err)
	}
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func evaluate(t []float64, f func(float64) float64) []float64 {
	values := make([]float64, len(t))
	for j, tj := range t {
		values[j] = f(tj)
	}
	return values
}

// near fails unless got and want agree to within tolerance at every index.
func near(t interface {
	Helper()
	Errorf(string, ...any)
}, what any, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%+v: %d values, want %d", what, len(got), len(want))
		return
	}
	for j := range want {
		if !(math.Abs(got[j]-want[j]) <= tolerance) {
			t.Errorf("%+v: value %d is %v, want %v (off by %.2g, limit %.2g)", what, j, got[j], want[j], got[j]-want[j], tolerance)
			return
		}
	}
}

// at picks the values u on mesh at the nodes nearest to the times.
func at(mesh, u, times []float64) []float64 {
	return evaluate(times, func(time float64) float64 {
		j, _ := slices.BinarySearch(mesh, time-1e-12)
		return u[j]
	})
}

func TestRelaxationMeetsReference(t *testing.T) {
	for _, c := range loadReference().Relaxation {
		e := Equation{Alpha: c.Alpha, Sigma: c.Sigma, Mu: c.Mu, U0: c.U0}
		meshes, tolerance := [][]float64{append([]float64{0}, c.T...), Uniform(1, 200)}, 1e-11
		if len(c.Polynomial) > 2 { // only sampling a curved forcing costs accuracy
			meshes, tolerance = [][]float64{Uniform(1, 20_000)}, 1e-8
		}
		for _, mesh := range meshes {
			f := evaluate(mesh, func(t float64) (sum float64) {
				for i, coefficient := range c.Polynomial {
					sum += coefficient * math.Pow(t, float64(i))
				}
				return sum
			})
			near(t, e, at(mesh, must(e.Solve(mesh, f)), c.T), c.U, tolerance)
		}
	}
}

func TestNeuronMeetsReference(t *testing.T) {
	for _, c := range loadReference().LIF {
		n := Neuron{Alpha: c.Alpha, Sigma: c.Sigma, Tau: c.Tau, R: c.R}
		var current Pulses
		for _, p := range c.Pulses {
			current = append(current, Pulse{p[0], p[1], p[2]})
		}
		// The first mesh misses edges; the second meets them only to rounding.
		rounded := evaluate(Uniform(200, 200), func(j float64) float64 { return j * 0.005 })
		for _, mesh := range [][]float64{append([]float64{0}, c.T...), rounded} {
			for _, n.Threshold = range []float64{0, 100} {
				near(t, n, at(mesh, must(n.SolvePulses(mesh, current)).Voltage, c.T), c.V, 1e-11)
			}
		}
	}
}

func TestDiffusionMeetsReference(t *testing.T) {
	grid := Uniform(1, 256)
	initial := evaluate(grid, func(x float64) float64 { return math.Sin(math.Pi * x) })
	var source [][]float64
	for _, time := range grid {
		source = append(source, evaluate(grid, func(x float64) float64 { return (1 + 2*time) * math.Sin(3*math.Pi*x) }))
	}
	for _, c := range loadReference().Diffusion {
		d := Diffusion{Alpha: c.Alpha, Sigma: c.Sigma, Mu: c.Mu}
		u := must(d.Solve(grid, initial, source))
		for i, time := range c.T {
			near(t, fmt.Sprint(d, " at t = ", time), at(grid, u[int(time*256)], c.X), c.U[i], 1e-11)
		}
	}
}
