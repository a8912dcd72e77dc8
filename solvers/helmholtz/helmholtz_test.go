package helmholtz

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestSameBitsOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	p := Problem{Spacing: 20, Frequency: 12, Source: Point{110, 10}}
	speed := func(i int) (mat.Matrix, error) { // more grids than are remembered
		c := bumpy(17+i%6, 23)
		c.Scale(1+float64(i)/50, c)
		return c, nil
	}
	for _, threads := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(threads)
		fields := make([]*Field, 24)
		if err := p.SolveEach(t.Context(), len(fields), speed, func(i int, f *Field) error { fields[i] = f; return nil }); err != nil {
			t.Fatal(err)
		}
		for i, field := range fields {
			if c, _ := speed(i); !slices.Equal(field.values, solve(t, p, c).values) {
				t.Errorf("%d threads: sample %d differs from a solve on its own", threads, i)
			}
		}
	}
}

func TestSourcesEqualSeparateSolves(t *testing.T) {
	p, speed := Problem{Spacing: 1270.0 / 21, Frequency: 5}, bumpy(22, 22)
	sources := []Point{{610, 10}, {0, 1270}, {1270, 1270}, {1270, 3}, {33.3, 777}}
	fields, err := p.SolveSources(t.Context(), speed, sources)
	if err != nil {
		t.Fatal(err)
	}
	for i := range sources {
		if p.Source = sources[i]; !slices.Equal(fields[i].values, solve(t, p, speed).values) {
			t.Errorf("the source at %v differs", p.Source)
		}
	}
}

func TestViewsOfAMatrix(t *testing.T) {
	p := Problem{Spacing: 20, Frequency: 12, Source: Point{50, 30}}
	view := bumpy(20, 20).Slice(2, 9, 3, 14).T()
	if !slices.Equal(solve(t, p, view).values, solve(t, p, sample(11, 7, view.At)).values) {
		t.Error("a transposed slice differs from its copy")
	}
}

func TestLittleAllocation(t *testing.T) {
	p, speed := Problem{Spacing: 20, Frequency: 12, Source: Point{50, 30}}, bumpy(40, 40)
	if n := testing.AllocsPerRun(20, func() { solve(t, p, speed) }); n > 40 {
		t.Errorf("%g allocations a solve", n)
	}
}

func TestMessages(t *testing.T) {
	with := func(c float64) *mat.Dense {
		speed := sample(5, 7, func(int, int) float64 { return 1500 })
		speed.Set(3, 4, c)
		return speed
	}
	for _, c := range []struct {
		want   string
		change func(*Problem)
		speed  mat.Matrix
	}{
		{"row 3, column 4 (counted from 0) is 0 m/s", nil, with(0)},
		{"is -1500 m/s; every speed must be positive and finite", nil, with(-1500)},
		{"is NaN m/s", nil, with(math.NaN())},
		{"is +Inf m/s", nil, with(math.Inf(1))},
		{"check that the speed is in m/s", nil, with(1.5)},
		{"grid is 1×9; it needs at least 2×2", nil, bumpy(1, 9)},
		{"grid is 0×0", nil, &mat.Dense{}},
		{"speed is nil", nil, nil},
		{"speed is nil", nil, (*mat.Dense)(nil)},
		{"has 17309760 unknowns", func(p *Problem) { p.Order = 8 }, bumpy(521, 521)},
		{"too few points a wavelength: 2.5 on the grid, and at least 3", func(p *Problem) { p.Frequency = 30 }, with(1500)},
		{"below 25 Hz or a spacing below 16.7 m, or set the order to 4", func(p *Problem) { p.Frequency = 30 }, with(1500)},
		{"3.75 at order 1, and at least 4", func(p *Problem) { p.Frequency, p.Order = 20, FivePoint }, with(1500)},
		{"spacing is 100 m", func(p *Problem) { p.DepthSpacing = 100 }, with(1500)},
		{"x = 121 m, z = 30 m is outside the domain; x must be from 0 to 120 m, and the depth z from 0 to 80 m", func(p *Problem) { p.Source.X = 121 }, with(1500)},
		{"z = -1 m is outside", func(p *Problem) { p.Source.Z = -1 }, with(1500)},
		{"x = NaN m", func(p *Problem) { p.Source.X = math.NaN() }, with(1500)},
		{"on the free surface", func(p *Problem) { p.Source.Z = 0 }, with(1500)},
		{"spacing is 0 m", func(p *Problem) { p.Spacing = 0 }, with(1500)},
		{"depth spacing is -3 m", func(p *Problem) { p.DepthSpacing = -3 }, with(1500)},
		{"frequency is NaN Hz", func(p *Problem) { p.Frequency = math.NaN() }, with(1500)},
		{"order is 9; it must be from 1 to 8", func(p *Problem) { p.Order = 9 }, with(1500)},
	} {
		p := Problem{Spacing: 20, Frequency: 12, Source: Point{50, 30}}
		if c.change != nil {
			c.change(&p)
		}
		if _, err := p.Solve(t.Context(), c.speed); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
	field := solve(t, Problem{Spacing: 20, Frequency: 30, Source: Point{50, 30}, Order: 4}, with(1500)) // as advised
	if _, err := field.Resample(1, 64); err == nil || !strings.Contains(err.Error(), "1×64") {
		t.Errorf("got %v, want an error that names the grid", err)
	}
}

func TestSolveEachStops(t *testing.T) {
	p := Problem{Spacing: 20, Frequency: 12, Source: Point{50, 30}}
	speed := func(i int) (mat.Matrix, error) {
		c := bumpy(6, 6)
		if i == 5 {
			c.Set(1, 1, -1)
		}
		return c, nil
	}
	if err := p.SolveEach(t.Context(), 1000, speed, func(int, *Field) error { return nil }); err == nil || !strings.HasPrefix(err.Error(), "sample 5: ") {
		t.Errorf("got %v, want an error that names sample 5", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := p.SolveEach(ctx, 5, speed, func(int, *Field) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}
