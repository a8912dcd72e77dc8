package fractional

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func failure[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %q, want one with %q", err, want)
	}
}

func TestOrderRange(t *testing.T) {
	mesh := Uniform(1, 4)
	for _, alpha := range []float64{-.5, 0, 1.5, math.NaN()} {
		e := Equation{Alpha: alpha}
		for _, err := range []error{
			failure(e.Solve(mesh, nil)), failure(e.SolvePulses(mesh, nil)), failure(e.Prepare(mesh)),
			failure(e.SolveAll(t.Context(), mesh, nil)), failure(e.SolveNonlinear(t.Context(), mesh, math.Max)),
			failure(e.Kernel(mesh)), failure(e.StepResponse(mesh)),
			failure(Caputo(alpha, mesh, mesh)), failure(RiemannLiouville(alpha, mesh, mesh)), failure(Integral(alpha, mesh, mesh)),
			failure(Neuron{Alpha: alpha}.Solve(mesh, mesh)), failure(Diffusion{Alpha: alpha}.Solve(mesh, mesh, nil)),
		} {
			wantError(t, err, "0 < alpha ≤ 1")
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	e, mesh, nan := Equation{Alpha: .5}, Uniform(1, 2), math.NaN()
	for want, err := range map[string]error{
		"row 3 (t[2] = 1) follows 1":   failure(e.Solve([]float64{0, 1, 1}, nil)),
		"row 3 (t[2] = 0.5) follows 1": failure(e.SolvePulses([]float64{0, 1, .5}, Pulses{{.1, .2, 1}})),
		"at least 2 times":             failure(e.Solve(Uniform(1, 0), nil)),
		"row 2 (t[1]) is NaN":          failure(e.Solve([]float64{0, nan}, nil)),
		"f has 1 values for 3 nodes":   failure(e.Solve(mesh, []float64{1})),
		"forcing 1: row 3 (f[2])":      failure(e.SolveAll(t.Context(), mesh, [][]float64{mesh, {0, 0, nan}, {0}})),
		"sigma is -1":                  failure(Equation{Alpha: .5, Sigma: -1}.Solve(mesh, nil)),
		"mu is NaN":                    failure(Equation{Alpha: .5, Mu: nan}.Solve(mesh, nil)),
		"u0 is NaN":                    failure(Equation{Alpha: .5, U0: nan}.Solve(mesh, nil)),
		"no method 7":                  failure(Equation{Alpha: .5, Method: 7}.Solve(mesh, nil)),
		"outgrows float64 by t = 0.5":  failure(Equation{Alpha: .1, Mu: 5, U0: 1}.Solve(mesh, nil)),
		"too long for l1":              failure(Equation{Alpha: .5, Mu: 5, Method: L1}.Solve(mesh, nil)),
		"grade the mesh less":          failure(e.Solve([]float64{0, 1e-300, 1}, nil)),
		"pulse 0":                      failure(e.SolvePulses(mesh, Pulses{{1, 0, 1}})),
		"2 edges and 2 step counts":    failure(Segmented([]float64{0, 1}, []int{1, 1}, 1)),
		"segment 0 has 0 steps":        failure(Segmented([]float64{0, 1}, []int{0}, 1)),
		"choose from exact, l1":        new(Method).UnmarshalText([]byte("euler")),
	} {
		wantError(t, err, want)
	}
}

func TestEveryPathGivesTheSameBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	mesh := Graded(1, 50, 2)
	var forcings [][]float64
	for i := range 9 {
		forcings = append(forcings, evaluate(mesh, func(t float64) float64 { return math.Sin(float64(i) * t) }))
	}
	for _, method := range []Method{Exact, L1, CorrectedL1} {
		e := Equation{Alpha: .8, Sigma: .5, Mu: -1, U0: 1, Shifted: true, Method: method}
		solver := must(e.Prepare(mesh))
		for _, threads := range []int{1, 4} {
			runtime.GOMAXPROCS(threads)
			for i, u := range must(e.SolveAll(t.Context(), mesh, forcings)) {
				if !slices.Equal(u, must(e.Solve(mesh, forcings[i]))) || !slices.Equal(u, must(solver.Solve(forcings[i]))) {
					t.Errorf("%v on %d threads: forcing %d differs", method, threads, i)
				}
			}
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e, mesh := Equation{Alpha: .5}, Uniform(1, 4)
	for _, err := range []error{failure(e.SolveAll(ctx, mesh, [][]float64{mesh})), failure(e.SolveNonlinear(ctx, mesh, math.Max))} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("error %v, want cancellation", err)
		}
	}
}

func TestSegmentedMeshFollowsPulses(t *testing.T) {
	mesh := must(Segmented([]float64{0, 1, 3, 4}, []int{2, 2, 1}, 2))
	near(t, "mesh", mesh, []float64{0, .25, 1, 1.5, 3, 4}, 0)
	near(t, "forcing", Pulses{{1, 3, 2}, {1.5, math.Inf(1), 5}}.At(mesh), []float64{0, 0, 0, 2, 7, 5}, 0)
}
