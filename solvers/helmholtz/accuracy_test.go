package helmholtz

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/oplab/oplab/solvers/helmholtz/internal/lobatto"
)

func relative(got, want []complex128) float64 {
	return cmplxs.Distance(got, want, 2) / cmplxs.Norm(want, 2)
}

func values(m *mat.CDense) []complex128 { return m.RawCMatrix().Data }

// denseSolve assembles the weak form cell by cell, and solves it by LU with pivoting, as the real system
// [Re −Im; Im Re]. It returns the pressure at the nodes of all elements. The source must be a node of the grid.
func denseSolve(t *testing.T, p Problem, speed *mat.Dense) []complex128 {
	rows, cols := speed.Dims()
	e, h, omega := lobatto.New(p.Order), p.Spacing, 2*math.Pi*p.Frequency
	stride := (cols-1)*p.Order + 1
	n := (rows - 1) * p.Order * stride
	a, b := mat.NewDense(2*n, 2*n, nil), mat.NewVecDense(2*n, nil)
	add := func(i, j int, z complex128) {
		if i >= 0 && j >= 0 {
			a.Set(i, j, a.At(i, j)+real(z))
			a.Set(n+i, n+j, a.At(i, j))
			a.Set(n+i, j, a.At(n+i, j)+imag(z))
			a.Set(i, n+j, -a.At(n+i, j))
		}
	}
	for cell := range (rows - 1) * (cols - 1) {
		row, col := cell/(cols-1), cell%(cols-1)
		node := func(i, j int) int { return (row*p.Order+i-1)*stride + col*p.Order + j }
		for i, z := range e.Nodes {
			for j, x := range e.Nodes {
				k := omega / ((1-z)*((1-x)*speed.At(row, col)+x*speed.At(row, col+1)) + z*((1-x)*speed.At(row+1, col)+x*speed.At(row+1, col+1)))
				me := node(i, j)
				add(me, me, complex(-k*k*h*h*e.Weights[i]*e.Weights[j], 0))
				if col == 0 && j == 0 || col == cols-2 && j == p.Order {
					add(me, me, complex(0, -k*h*e.Weights[i]))
				}
				if row == rows-2 && i == p.Order {
					add(me, me, complex(0, -k*h*e.Weights[j]))
				}
				for q := range e.Nodes {
					add(me, node(i, q), complex(e.Weights[i]*e.Stiffness[j][q], 0))
					add(me, node(q, j), complex(e.Weights[j]*e.Stiffness[i][q], 0))
				}
			}
		}
	}
	b.SetVec(n+(int(p.Source.Z/h)*p.Order-1)*stride+int(p.Source.X/h)*p.Order, -omega)
	if err := b.SolveVec(a, b); err != nil {
		t.Fatal(err)
	}
	pressure := make([]complex128, stride+n)
	cmplxs.Complex(pressure[stride:], b.RawVector().Data[:n], b.RawVector().Data[n:])
	return pressure
}

func TestAgainstDenseSolve(t *testing.T) {
	for _, c := range []struct{ rows, cols, order int }{
		{2, 2, 1}, {2, 2, 2}, {2, 2, 8}, {2, 23, 2}, {23, 2, 2}, {3, 3, 5}, {13, 11, 1}, {7, 8, 2}, {5, 6, 3}, {4, 3, 4},
	} {
		p, speed := Problem{Spacing: 20, Frequency: 15, Source: Point{20, 20}, Order: c.order}, bumpy(c.rows, c.cols)
		if miss := relative(solve(t, p, speed).values, denseSolve(t, p, speed)); !(miss < 1e-11) {
			t.Errorf("%+v: wrong by %g", c, miss)
		}
	}
}

func TestFivePointIsTheStencil(t *testing.T) {
	const h, frequency = 20, 12
	speed := bumpy(9, 12)
	p := solve(t, Problem{Spacing: h, Frequency: frequency, Source: Point{100, 60}, Order: FivePoint}, speed).Grid()
	for i := 1; i < 8; i++ {
		for j := 1; j < 11; j++ {
			kh, want := complex(2*math.Pi*frequency*h/speed.At(i, j), 0), 0i
			if i == 3 && j == 5 {
				want = -2i * math.Pi * frequency
			}
			if got := (4-kh*kh)*p.At(i, j) - p.At(i-1, j) - p.At(i+1, j) - p.At(i, j-1) - p.At(i, j+1); cmplx.Abs(got-want) > 1e-10 {
				t.Errorf("the stencil at %d, %d gives %v, want %v", i, j, got, want)
			}
		}
	}
}

// sloping returns one bilinear medium on a square, at any resolution.
func sloping(rows, cols int) *mat.Dense {
	return sample(rows, cols, func(i, j int) float64 {
		z, x := float64(i)/float64(rows-1), float64(j)/float64(cols-1)
		return 1600 + 500*z + 200*x - 300*x*z
	})
}

func TestConvergenceOrder(t *testing.T) {
	far := func(cells, order int) (p []complex128) {
		field := solve(t, Problem{Spacing: 1000 / float64(cells), Frequency: 8, Source: Point{250, 250}, Order: order}, sloping(cells+1, cells+1))
		for _, at := range []Point{{750, 250}, {750, 500}, {750, 750}, {500, 750}, {250, 750}} {
			p = append(p, field.At(at))
		}
		return p
	}
	exact := far(32, 6)
	for _, c := range []struct{ order, cells int }{{1, 64}, {2, 24}, {3, 12}} {
		slope := math.Log2(relative(far(c.cells, c.order), exact) / relative(far(2*c.cells, c.order), exact))
		t.Logf("order %d: slope %.2f", c.order, slope)
		if !(math.Abs(slope-float64(2*c.order)) < 0.35) {
			t.Errorf("order %d: the error falls as spacing^%.2f, want %d", c.order, slope, 2*c.order)
		}
	}
}

func TestReciprocity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, cols := rapid.IntRange(2, 14).Draw(t, "rows"), rapid.IntRange(2, 14).Draw(t, "cols")
		p := Problem{Spacing: 20, DepthSpacing: 13, Frequency: rapid.Float64Range(0.1, 18).Draw(t, "frequency"), Order: rapid.IntRange(0, 5).Draw(t, "order")}
		points := make([]Point, 2)
		for i := range points {
			points[i] = Point{rapid.Float64Range(0, float64(20*(cols-1))).Draw(t, "x"), rapid.Float64Range(1, float64(13*(rows-1))).Draw(t, "z")}
		}
		fields, err := p.SolveSources(t.Context(), bumpy(rows, cols), points)
		if err != nil {
			t.Fatal(err)
		}
		if a, b := fields[0].At(points[1]), fields[1].At(points[0]); !(cmplx.Abs(a-b) < 1e-10*p.Frequency) {
			t.Fatalf("%v one way, %v the other", a, b)
		}
	})
}

// Grids of different shapes over one medium give one field, on any third grid and at any point.
func TestResampleAndUnequalSpacings(t *testing.T) {
	p := Problem{Spacing: 1000.0 / 30, Frequency: 6, Source: Point{333, 47}, Order: 4}
	square := solve(t, p, sloping(31, 31))
	p.Spacing, p.DepthSpacing = 1000.0/22, 1000.0/40
	a, _ := square.Resample(8, 12)
	b, _ := solve(t, p, sloping(41, 23)).Resample(8, 12)
	if miss := relative(values(a)[2*12:], values(b)[2*12:]); !(miss < 1e-4) {
		t.Errorf("away from the source the fields differ by %g", miss)
	}
	if got, want := a.At(3, 5), square.At(Point{X: 5000.0 / 11, Z: 3000.0 / 7}); !(cmplx.Abs(got-want) < 1e-12) {
		t.Errorf("Resample gives %v where At gives %v", got, want)
	}
	if same, _ := square.Resample(31, 31); !mat.CEqual(same, square.Grid()) {
		t.Error("resampling on the speed grid differs from Grid")
	}
	if !cmplx.IsNaN(square.At(Point{X: 1001, Z: 5})) || square.At(Point{X: 7}) != 0 {
		t.Error("the field must be NaN outside the domain, and 0 on the surface")
	}
}

func TestDefaultOrderFollowsTheWavelength(t *testing.T) {
	speed := sample(40, 40, func(int, int) float64 { return 1500 })
	for frequency, order := range map[float64]int{5: 2, 15: 3, 24: 4} {
		p := Problem{Spacing: 20, Frequency: frequency, Source: Point{410, 10}}
		got := solve(t, p, speed)
		p.Order = 5
		miss := relative(values(got.Grid())[4*40:], values(solve(t, p, speed).Grid())[4*40:])
		if got.Order() != order || !(miss < 0.005) {
			t.Errorf("%g Hz: order %d with error %g, want order %d and at most 0.005", frequency, got.Order(), miss, order)
		}
	}
}

// A slow disc has a sharp edge, but too few slow cells for dispersion to call for order 3.
func TestDefaultOrderFollowsTheContrast(t *testing.T) {
	speed := sample(32, 40, func(i, j int) float64 {
		if math.Hypot(float64(i-18), float64(j-20)) < 8 {
			return 1500
		}
		return 4500
	})
	p := Problem{Spacing: 20, Frequency: 12, Source: Point{310, 30}}
	below := func(order int) []complex128 {
		p.Order = order
		return values(solve(t, p, speed).Grid())[5*40:]
	}
	exact := below(6)
	if chosen, second := relative(below(0), exact), relative(below(2), exact); !(chosen < 0.01 && second > 0.01) {
		t.Errorf("the default is wrong by %g and order 2 by %g; want them on either side of 0.01", chosen, second)
	}
}
