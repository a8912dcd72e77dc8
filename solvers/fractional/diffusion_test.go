package fractional

import (
	"math"
	"slices"
	"testing"
)

func TestDiffusionOfEveryMode(t *testing.T) {
	mesh := Graded(1, 4, 2)
	for _, points := range []int{3, 4, 8, 17, 48} {
		d, x := Diffusion{Alpha: .7, Sigma: .4, Mu: .3, Length: 2}, Uniform(2, points-1)
		exact := func(time float64) []float64 {
			return evaluate(x, func(x float64) (u float64) {
				for k := 1.0; k < float64(points-1); k++ {
					e := Equation{Alpha: d.Alpha, Mu: -d.Mu * k * k * math.Pi * math.Pi / 4}
					u += math.Exp(-d.Sigma*time) * e.power(-d.Alpha, time) * math.Sin(k*math.Pi*x/2) / k
				}
				return u
			})
		}
		for n, row := range must(d.Solve(mesh, exact(0), nil)) {
			near(t, []any{points, mesh[n]}, row, exact(mesh[n]), 1e-10)
		}
	}
}

func TestDiffusionOfAManufacturedSolution(t *testing.T) {
	// u = (1 + t^α)·sin πx, for which corrected L1 is exact.
	d, mesh, x := Diffusion{Alpha: .3, Method: CorrectedL1}, Graded(1, 20, 2), Uniform(1, 8)
	shape := func(amplitude float64) []float64 {
		return evaluate(x, func(x float64) float64 { return amplitude * math.Sin(math.Pi*x) })
	}
	amplitudes := evaluate(mesh, func(t float64) float64 { return math.Gamma(1.3) + math.Pi*math.Pi*(1+math.Pow(t, .3)) })
	var source [][]float64
	for _, amplitude := range amplitudes {
		source = append(source, shape(amplitude))
	}
	byModes := must(must(d.Prepare(mesh, len(x))).SolveModes([]float64{1}, [][]float64{amplitudes, nil}))
	byPoints := must(d.SolveAll(t.Context(), mesh, shape(1), [][][]float64{nil, source}))[1]
	for n, time := range mesh {
		near(t, time, byModes[n], shape(1+math.Pow(time, .3)), 1e-12)
		near(t, time, byPoints[n], byModes[n], 1e-12)
	}
}

func TestDiffusionWithASourceAtTheEnds(t *testing.T) {
	// f = 1 settles at x(1 − x)/2.
	x := Uniform(1, 256)
	ones := slices.Repeat([]float64{1}, len(x))
	u := must(Diffusion{Alpha: 1}.Solve([]float64{0, 10}, make([]float64, len(x)), [][]float64{ones, ones}))
	near(t, "steady state", u[1], evaluate(x, func(x float64) float64 { return x * (1 - x) / 2 }), 2e-6)
}

func TestBadDiffusion(t *testing.T) {
	d, grid := Diffusion{Alpha: .5}, Uniform(1, 2)
	for want, err := range map[string]error{
		"Mu is -1":                   failure(Diffusion{Alpha: .5, Mu: -1}.Solve(grid, grid, nil)),
		"Length is -1":               failure(Diffusion{Alpha: .5, Length: -1}.Solve(grid, grid, nil)),
		"at least 3":                 failure(d.Solve(grid, grid[:2], nil)),
		"1 rows for 3 times":         failure(d.Solve(grid, grid, [][]float64{grid})),
		"source[1] has 0 values":     failure(d.Solve(grid, grid, [][]float64{grid, nil, grid})),
		"3 points hold only 1":       failure(must(d.Prepare(grid, 3)).SolveModes(grid, nil)),
		"sine mode 1: f has 1 value": failure(must(d.Prepare(grid, 3)).SolveModes(nil, [][]float64{{1}})),
	} {
		wantError(t, err, want)
	}
}

func BenchmarkDiffusion(b *testing.B) {
	mesh := Graded(1, 256, 2)
	solver := must(Diffusion{Alpha: .5}.Prepare(mesh, 257))
	modes := slices.Repeat([][]float64{evaluate(mesh, math.Cos)}, 4)
	source := sineSeries(modes, 257, 257)
	b.Run("modes", func(b *testing.B) {
		for b.Loop() {
			must(solver.SolveModes([]float64{1}, modes))
		}
	})
	b.Run("points", func(b *testing.B) {
		for b.Loop() {
			must(solver.Solve(source[0], source))
		}
	})
}
