package helmholtz

import (
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"codeberg.org/sbinet/npyio/npz"
	"gonum.org/v1/gonum/mat"
)

// A reference is a field from an independent solver; testdata/README.md describes the two files.
type reference struct {
	problem  Problem
	speed    *mat.Dense
	pressure []complex64
}

func readReference(t testing.TB, name string) reference {
	t.Helper()
	file, err := npz.Open("testdata/" + name + ".npz")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	var r reference
	var speed []float32
	var source []float64
	for key, value := range map[string]any{
		"speed": &speed, "pressure": &r.pressure, "source_xz": &source,
		"spacing": &r.problem.Spacing, "frequency": &r.problem.Frequency,
	} {
		if err := file.Read(key+".npy", value); err != nil {
			t.Fatal(err)
		}
	}
	shape := file.Header("speed.npy").Descr.Shape
	r.speed = sample(shape[0], shape[1], func(i, j int) float64 { return float64(speed[i*shape[1]+j]) })
	r.problem.Source = Point{source[0], source[1]}
	return r
}

// distance is the relative L2 distance from the reference, over the nodes more than three cells from the source.
func (r reference) distance(p *mat.CDense) float64 {
	rows, cols := r.speed.Dims()
	var miss, size float64
	for i := range rows {
		for j := range cols {
			h, s, want := r.problem.Spacing, r.problem.Source, complex128(r.pressure[i*cols+j])
			if math.Hypot(float64(j)-s.X/h, float64(i)-s.Z/h) > 3 {
				miss, size = math.Hypot(miss, cmplx.Abs(p.At(i, j)-want)), math.Hypot(size, cmplx.Abs(want))
			}
		}
	}
	return miss / size
}

func sample(rows, cols int, f func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return f(i, j) }, m)
	return m
}

func solve(t testing.TB, p Problem, speed mat.Matrix) *Field {
	t.Helper()
	field, err := p.Solve(t.Context(), speed)
	if err != nil {
		t.Fatal(err)
	}
	return field
}

func TestReferenceFields(t *testing.T) {
	for _, c := range []struct {
		name        string
		order       int
		least, most float64
	}{
		{"square", 0, 0, 0.005}, {"wide", 0, 0, 0.005},
		{"square", 3, 0, 0.0005}, {"wide", 3, 0, 0.0005},
		{"wide", 6, 0, 1e-6},
		{"square", FivePoint, 0.83, 0.85}, {"wide", FivePoint, 0.22, 0.24},
	} {
		r := readReference(t, c.name)
		r.problem.Order = c.order
		field := solve(t, r.problem, r.speed)
		got := r.distance(field.Grid())
		t.Logf("%s, order %d: distance %.2g, estimate %.2g", c.name, field.Order(), got, field.PhaseError())
		if !(c.least <= got && got <= c.most) {
			t.Errorf("%s, order %d: distance %g, want %g to %g", c.name, c.order, got, c.least, c.most)
		}
	}
}

func BenchmarkSolve(b *testing.B) {
	for _, c := range []struct{ side, order int }{{64, 2}, {128, 2}, {64, 3}, {64, FivePoint}} {
		b.Run(fmt.Sprintf("%d/order=%d", c.side, c.order), func(b *testing.B) {
			p := Problem{Spacing: 20, Frequency: 12, Source: Point{610, 10}, Order: c.order}
			speed := bumpy(c.side, c.side)
			solve(b, p, speed)
			b.ReportAllocs()
			for b.Loop() {
				solve(b, p, speed)
			}
		})
	}
}

// bumpy returns speeds from 1500 to 3500 m/s with no symmetry.
func bumpy(rows, cols int) *mat.Dense {
	return sample(rows, cols, func(i, j int) float64 {
		z, x := float64(i), float64(j)
		return 2500 + 600*math.Sin(0.31*z+0.17*x) + 400*math.Cos(0.53*x-0.011*z*z)
	})
}
