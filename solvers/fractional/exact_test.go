package fractional

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"
)

// power returns the response of the untempered equation to the forcing t^k/k!,
// or to u₀ = 1 when k = −α.
func (e Equation) power(k, t float64) float64 {
	if t < 0 {
		return 0
	}
	return math.Pow(t, e.Alpha+k) * MittagLeffler(e.Alpha, e.Alpha+k+1, e.Mu*math.Pow(t, e.Alpha))
}

func size(u []float64) float64 { return floats.Norm(u, math.Inf(1)) }

func TestExactAcrossTheParameterRange(t *testing.T) {
	meshes := [][]float64{Uniform(1, 1), Uniform(1, 7), Graded(1, 12, 20), Graded(1e-6, 9, 2), Graded(1e5, 9, 3)}
	for _, alpha := range []float64{1e-4, .02, .11, .5, .666, .667, .7, .8, .9, .99, .9999, 1 - 1e-12, 1} {
		for _, mu := range []float64{-1e9, -1000, -39, -1, -1e-3, -1e-310, 0, 1e-310, 1e-3, .9, 1, 5, 100} {
			for _, mesh := range meshes {
				if mu > 0 && math.Pow(mu, 1/alpha)*span(mesh) > 300 {
					continue
				}
				e := Equation{Alpha: alpha, Mu: mu}
				slope := -3 / span(mesh)
				want := evaluate(mesh, func(t float64) float64 { return e.power(0, t) + slope*e.power(1, t) })
				got := must(e.Solve(mesh, evaluate(mesh, func(t float64) float64 { return 1 + slope*t })))
				near(t, []any{e, mesh[1]}, got, want, 1e-10*size(want))

				e.U0, e.Sigma = 1, 2/span(mesh)
				want = evaluate(mesh, func(t float64) float64 { return math.Exp(-e.Sigma*t) * e.power(-alpha, t) })
				near(t, []any{e, mesh[1]}, must(e.Solve(mesh, nil)), want, 1e-10*size(want))
			}
		}
	}
}

func drawMesh(t *rapid.T) []float64 {
	mesh := []float64{0}
	for _, exponent := range rapid.SliceOfN(rapid.Float64Range(-3, 0), 1, 12).Draw(t, "log steps") {
		mesh = append(mesh, mesh[len(mesh)-1]+math.Pow(10, exponent))
	}
	return mesh
}

func drawEquation(t *rapid.T) Equation {
	return Equation{Alpha: rapid.Float64Range(.01, 1).Draw(t, "alpha"), Mu: rapid.Float64Range(-100, 1).Draw(t, "mu")}
}

func TestPulsesAreSumsOfStepResponses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, mesh := drawEquation(t), drawMesh(t)
		var pulses Pulses
		for range 3 {
			// Edges stay clear of nodes, which would capture them.
			start := (float64(rapid.IntRange(0, 99).Draw(t, "start")) + 1/math.Pi) / 100 * span(mesh)
			pulses = append(pulses, Pulse{start, start + span(mesh)/math.E, rapid.Float64Range(-1, 1).Draw(t, "height")})
		}
		want := evaluate(mesh, func(t float64) (u float64) {
			for _, p := range pulses {
				u += p.Height * (e.power(0, t-p.Start) - e.power(0, t-p.End))
			}
			return u
		})
		near(t, e, must(e.SolvePulses(mesh, pulses)), want, 1e-10*e.power(0, span(mesh)))
	})
}

func TestRefiningTheMeshChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, mesh := drawEquation(t), drawMesh(t)
		e.Sigma, e.U0, e.Shifted = rapid.Float64Range(0, 1000).Draw(t, "sigma"), 1, rapid.Bool().Draw(t, "shifted")
		f := rapid.SliceOfN(rapid.Float64Range(-1, 1), len(mesh), len(mesh)).Draw(t, "f")
		refine := func(v []float64) []float64 {
			fine := []float64{v[0]}
			for j := 1; j < len(v); j++ {
				fine = append(fine, .99*v[j-1]+.01*v[j], v[j])
			}
			return fine
		}
		want := must(e.Solve(mesh, f))
		near(t, e, at(refine(mesh), must(e.Solve(refine(mesh), refine(f))), mesh), want, 1e-10*size(want))
	})
}

func TestStepForcing(t *testing.T) {
	u := must(Equation{Alpha: .5}.SolvePulses([]float64{0, 2}, Pulses{{0, 1, 1}}))
	near(t, "u(2)", u, []float64{0, (math.Sqrt2 - 1) / math.Gamma(1.5)}, 1e-12)
}

func TestStrongTemperingStaysFinite(t *testing.T) {
	// With σT = 1000 the solution settles at f/(σ^α − μ), plus u₀σ^α/(σ^α − μ) if shifted.
	mesh := Uniform(1, 2000)
	f := slices.Repeat([]float64{1}, len(mesh))
	for method, tolerance := range map[Method]float64{Exact: 1e-11, L1: .1, CorrectedL1: .1} {
		e := Equation{Alpha: .6, Sigma: 1000, Mu: -1, U0: 2, Method: method}
		gain := math.Pow(e.Sigma, e.Alpha)
		near(t, e, must(e.Solve(mesh, f))[2000:], []float64{1 / (gain + 1)}, tolerance/gain)
		e.Shifted = true
		near(t, e, must(e.Solve(mesh, f))[2000:], []float64{(1 + 2*gain) / (gain + 1)}, tolerance/gain)
	}
	// Here growth and tempering each overflow, but cancel: K tends to 2μ.
	e := Equation{Alpha: .5, Sigma: 900, Mu: 30, U0: 1}
	near(t, e, must(e.Solve([]float64{0, 1}, nil)), []float64{1, 2}, 1e-11)
	near(t, e, must(e.Kernel([]float64{1})), []float64{60}, 1e-10)
}

func TestUniformMeshAsAList(t *testing.T) {
	e := Equation{Alpha: .4, Sigma: .3, Mu: -2, U0: 1}
	uniform, summed := Uniform(1, 1000), []float64{0}
	for j := range 1000 {
		summed = append(summed, summed[j]+.001)
	}
	summed[500] += 1e-14
	if !isUniform(uniform) || isUniform(summed) {
		t.Fatal("the two meshes must take different paths")
	}
	f := evaluate(uniform, math.Cos)
	want := must(e.Solve(uniform, f))
	near(t, "summed", must(e.Solve(summed, f)), want, 1e-12)
	near(t, "starting later", must(e.Solve(evaluate(uniform, func(t float64) float64 { return t - 7 }), f)), want, 1e-12)
}

func TestAMillionStepsKeepTheirAccuracy(t *testing.T) {
	e, mesh := Equation{Alpha: .5, Mu: -1, U0: 1}, Uniform(1, 1_000_000)
	times := []float64{1e-6, 1e-3, .5, 1}
	near(t, e, at(mesh, must(e.Solve(mesh, nil)), times), evaluate(times, func(t float64) float64 { return math.Exp(t) * math.Erfc(math.Sqrt(t)) }), 1e-11)
}

func TestStepResponseIntegratesTheKernel(t *testing.T) {
	for _, e := range []Equation{{Alpha: .11, Sigma: 2, Mu: -1}, {Alpha: .5}, {Alpha: .9, Sigma: 1, Mu: 2, U0: 5, Method: L1}, {Alpha: 1, Sigma: 1, Mu: -3}} {
		s := must(e.StepResponse([]float64{1, -1, .25, 0, 1}))
		integral := quad.Fixed(func(t float64) float64 { return must(e.Kernel([]float64{t}))[0] }, .25, 1, 30, nil, 0)
		near(t, e, s, []float64{s[2] + integral, 0, s[2], 0, s[0]}, 1e-10)
	}
	k := must(Equation{Alpha: .5}.Kernel([]float64{-1, 0, 4}))
	if k[0] != 0 || !math.IsInf(k[1], 1) || math.Abs(k[2]-.5/math.SqrtPi) > 1e-15 {
		t.Errorf("kernel at −1, 0 and 4 is %v", k)
	}
}

func BenchmarkSolve(b *testing.B) {
	for name, mesh := range map[string][]float64{"uniform": Uniform(1, 10_000), "graded": Graded(1, 10_000, 2)} {
		f := evaluate(mesh, math.Cos)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(Equation{Alpha: .5, Mu: -1, U0: 1}.Solve(mesh, f))
			}
		})
	}
}

func BenchmarkSolveAll(b *testing.B) {
	mesh := Graded(1, 200, 2)
	forcings := slices.Repeat([][]float64{evaluate(mesh, math.Cos)}, 20_000)
	for _, method := range []Method{Exact, L1} {
		b.Run(method.String(), func(b *testing.B) {
			for b.Loop() {
				must(Equation{Alpha: .5, Sigma: .5, Mu: -1, U0: 1, Method: method}.SolveAll(b.Context(), mesh, forcings))
			}
		})
	}
}
