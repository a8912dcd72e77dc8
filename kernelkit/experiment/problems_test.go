package experiment_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/operators/dataset"
)

var thesisNames = []string{"smooth-1", "smooth-2", "smooth-3", "smooth-3-printed", "lif-1", "lif-2", "lif-3", "lif-3-printed", "diffusion"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func problem[T any](name string, preset experiment.Preset) T {
	return experiment.Named(name, preset).Problem.(T)
}

func generate(t *testing.T, p experiment.Problem) dataset.Data {
	t.Helper()
	var done, total int
	data := must(p.Generate(t.Context(), func(d, n int) { done, total = d, n }))
	if samples := data.Train.Len() + data.Validation.Len() + data.Test.Len(); done != samples || total != samples {
		t.Errorf("progress ends at %d of %d, for %d samples", done, total, samples)
	}
	return data
}

func distance(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

type sampled interface {
	Sample(ctx context.Context, draw int, params ...[]float64) (dataset.Set, error)
}

func TestNoTestForcingOrOrderIsTrainedOn(t *testing.T) {
	for _, name := range thesisNames {
		p := problem[experiment.Problem](name, experiment.Smoke)
		identity := func(set dataset.Set, i int) string { return fmt.Sprint(set.Inputs.At(i).Values) }
		if f, ok := p.(experiment.Fractional); ok && !f.VariesForcing() {
			identity = func(set dataset.Set, i int) string { return fmt.Sprint(set.Params.At(i).Values[0]) }
		}
		data, owner := generate(t, p), map[string]int{}
		for part, set := range []dataset.Set{data.Train, data.Validation, data.Test} {
			if err := set.Check(); err != nil || set.Len() != []int{72, 18, 72}[part] {
				t.Fatalf("part %d of %s has %d samples: %v", part, name, set.Len(), err)
			}
			for i := range set.Len() {
				if earlier, seen := owner[identity(set, i)]; seen && earlier != part {
					t.Fatalf("%s: sample %d of part %d is also in part %d", name, i, part, earlier)
				}
				owner[identity(set, i)] = part
			}
		}
	}
}

func TestSampleIsTheTestSet(t *testing.T) {
	for _, name := range thesisNames {
		p := problem[experiment.Problem](name, experiment.Smoke)
		want := generate(t, p).Test.Pick(2*9 + 4)
		got := must(p.(sampled).Sample(t.Context(), 2, want.Params.Floats()))
		if !slices.Equal(got.Inputs.Values, want.Inputs.Values) || !slices.Equal(got.Coordinates(0, 0), want.Coordinates(0, 0)) ||
			distance(got.Targets.Floats(), want.Targets.Floats()) > 1e-6 {
			t.Errorf("%s: draw 2 is not the third test forcing", name)
		}
	}
}

func TestEquationGivesTheTargets(t *testing.T) {
	for _, name := range []string{"smooth-1", "smooth-3", "smooth-3-printed", "lif-2", "lif-3"} {
		p := problem[experiment.Fractional](name, experiment.Paper)
		params := []float64{0.37, 0.8}[:len(p.Labels().Params)]
		set := must(p.Sample(t.Context(), 1, params))
		equation, gain := p.Equation(params)
		f := set.Inputs.Floats()
		floats.Scale(gain, f)
		if d := distance(must(equation.Solve(set.Coordinates(0, 0), f)), set.Targets.Floats()); d > 1e-4 {
			t.Errorf("%s: the equation misses the target by %g", name, d)
		}
	}
}

func TestMeshesAreTheThesis(t *testing.T) {
	for name, grid := range map[string][]int{"smooth-1": {201}, "smooth-2": {201}, "smooth-3": {201}, "lif-1": {204}, "lif-2": {200}, "lif-3": {314}, "diffusion": {257, 257}} {
		for _, preset := range []experiment.Preset{experiment.Quick, experiment.Long, experiment.Paper} {
			e := experiment.Named(name, preset)
			params := []float64{0.5, 0.5}[:len(e.Problem.Labels().Params)]
			if got := must(e.Problem.(sampled).Sample(t.Context(), 0, params)).Grid(); !slices.Equal(got, grid) {
				t.Errorf("%s at %s has the grid %v, want %v", name, preset, got, grid)
			}
			if got := must(e.WithNodes(50).Problem.(sampled).Sample(t.Context(), 0, params)).Grid(); !slices.Equal(got, []int{50, 50}[:len(grid)]) {
				t.Errorf("%s on 50 nodes has the grid %v", name, got)
			}
		}
	}
}

func TestSolverErrors(t *testing.T) {
	for _, c := range []struct {
		name      string
		preset    experiment.Preset
		low, high float64
	}{
		{"smooth-2", experiment.Long, 1e-6, 1e-4}, {"smooth-2", experiment.Paper, 1e-4, 3e-3},
		{"lif-2", experiment.Long, 1e-9, 1e-7}, {"lif-1", experiment.Paper, 1e-3, 5e-2}, {"lif-3", experiment.Long, 5e-2, 1},
		{"diffusion", experiment.Long, 1e-6, 3e-4},
	} {
		if got := must(problem[experiment.Solved](c.name, c.preset).SolverError(t.Context())); got < c.low || got > c.high {
			t.Errorf("%s at %s has a solver error of %g, want %g to %g", c.name, c.preset, got, c.low, c.high)
		}
	}
}

// A new sum needs a new Revision of its problem, or stores would serve stale data.
func TestDataMoveOnlyWithTheRevision(t *testing.T) {
	for _, c := range []struct {
		name     string
		revision int
		sum      float64
	}{
		{"smooth-1", 1, 2.5794010}, {"smooth-3", 1, 3.0304564}, {"smooth-3-printed", 1, 2.8346801},
		{"lif-1", 1, 4.2537408}, {"lif-2", 1, 6.3338497}, {"lif-3", 1, 3.5844724}, {"lif-3-printed", 1, 4.3519184},
		{"diffusion", 1, 7.2064786},
	} {
		p := problem[experiment.Problem](c.name, experiment.Smoke)
		data, sum := generate(t, p), 0.0
		for part, set := range []dataset.Set{data.Train, data.Validation, data.Test} {
			for _, a := range append([]dataset.Array{set.Inputs, set.Params, set.Targets}, set.Axes...) {
				var weighted float64
				for i, v := range a.Floats() {
					weighted += v * math.Sin(float64(i*i+part))
				}
				sum += weighted / floats.Norm(a.Floats(), 2)
			}
		}
		if revision := p.(interface{ Revision() int }).Revision(); revision != c.revision || math.Abs(sum-c.sum) > 2e-6 {
			t.Errorf("%s has revision %d and sum %.7f, recorded as %d and %.7f: raise the revision, and record both", c.name, revision, sum, c.revision, c.sum)
		}
	}
}

func TestTheStoreReturnsWhatWasGenerated(t *testing.T) {
	t.Setenv("OPLAB_HOME", t.TempDir())
	for _, name := range []string{"lif-2", "diffusion"} {
		e := experiment.Named(name, experiment.Smoke)
		want := generate(t, e.Problem)
		if !reflect.DeepEqual(must(e.Data(t.Context())), want) || !reflect.DeepEqual(must(e.TestSet(t.Context())), want.Test) {
			t.Errorf("%s changes in the store", name)
		}
	}
}

func TestGenerationStops(t *testing.T) {
	for _, name := range []string{"smooth-1", "lif-1", "lif-2", "diffusion"} {
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := problem[experiment.Problem](name, experiment.Smoke).Generate(ctx, func(_, _ int) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v after a cancellation", name, err)
		}
		cancel()
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	lif := func(name string, change func(p *experiment.LIFProblem)) experiment.Problem {
		p := problem[experiment.LIFProblem](name, experiment.Smoke)
		change(&p)
		return p
	}
	one := experiment.Sizes{Train: 1, Validation: 1, Test: 1}
	for want, p := range map[string]experiment.Problem{
		"each part needs":    experiment.LIFProblem{},
		"one or more Alphas": experiment.SmoothProblem{Forcings: one},
		"2 more points":      problem[experiment.Meshed]("diffusion", experiment.Smoke).WithNodes(5),
		"each 1 or more":     problem[experiment.Meshed]("lif-1", experiment.Smoke).WithNodes(5),
		"Alphas.Count is 3":  lif("lif-1", func(p *experiment.LIFProblem) { p.Alphas.Count = 3 }),
		"Tau above 0":        lif("lif-1", func(p *experiment.LIFProblem) { p.Tau = 0 }),
		"need 7 counts":      lif("lif-1", func(p *experiment.LIFProblem) { p.Steps = nil }),
		"come in order":      lif("lif-1", func(p *experiment.LIFProblem) { p.End = 0.2 }),
		"room for":           lif("lif-2", func(p *experiment.LIFProblem) { p.Random.Apart = 1 }),
	} {
		if _, err := p.Generate(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, name := range []string{"smooth-1", "lif-2", "diffusion"} {
		p := problem[sampled](name, experiment.Smoke)
		_, negative := p.Sample(t.Context(), -1, []float64{0.5})
		_, none := p.Sample(t.Context(), 0)
		_, extra := p.Sample(t.Context(), 0, []float64{0.5, 1})
		_, large := p.Sample(t.Context(), 0, []float64{1.5})
		for want, err := range map[string]error{"draw is -1": negative, "no params": none, "takes [α]": extra, "1.5": large} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
}
