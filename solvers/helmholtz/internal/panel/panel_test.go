package panel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

const stride = 48

// inBothForms runs check on the portable code and, where the processor has it, on the vector code.
// random gives a matrix of 12 rows.
func inBothForms(t *testing.T, check func(t *testing.T, random func() []float64)) {
	defer func(was bool) { vector = was }(vector)
	for _, vector = range slices.Compact([]bool{false, vector}) {
		source := rand.New(rand.NewPCG(1, 2))
		t.Run(fmt.Sprint("vector=", vector), func(t *testing.T) {
			check(t, func() []float64 {
				m := make([]float64, 12*stride)
				for i := range m {
					m[i] = source.NormFloat64()
				}
				return m
			})
		})
	}
}

func expect(t *testing.T, got, want []float64, sizes ...int) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-13) {
		t.Errorf("sizes %v: wrong by %g", sizes, floats.Distance(got, want, 2))
	}
}

func TestUpdate(t *testing.T) {
	inBothForms(t, func(t *testing.T, random func() []float64) {
		for width := Height; width < stride; width += Height {
			for depth := 1; depth < 10; depth++ {
				a, b, c := random()[:Height*depth], random(), random()
				if depth < Height {
					b = c
				}
				want := slices.Clone(c)
				for i, multiplier := range a {
					floats.AddScaled(want[i%Height*stride:][:width], -multiplier, b[i/Height*stride:][:width])
				}
				Update(c, b, stride, width, a)
				expect(t, c, want, width, depth)
			}
		}
	})
}

func TestMultipliers(t *testing.T) {
	inBothForms(t, func(t *testing.T, random func() []float64) {
		for depth := 2; depth < 10; depth += 2 {
			a, u, scale := random(), random(), random()[:depth]
			want := slices.Clone(a)
			for i := range Height * depth {
				want[i] = scale[i/Height] * u[i/Height*stride+i%Height]
			}
			Multipliers(a, u, stride, scale)
			expect(t, a, want, depth)

			for i := 0; i < Height*depth; i += 2 {
				k, column := i/Height&^1, i%Height/2
				z := complex(scale[k], scale[k+1]) * complex(u[k*stride+column], u[(k+1)*stride+column])
				if i/Height%2 == 1 {
					z *= 1i
				}
				want[i], want[i+1] = real(z), imag(z)
			}
			ComplexMultipliers(a, u, stride, scale)
			expect(t, a, want, depth)
		}
	})
}

func TestAddTakesOnlyItsBlock(t *testing.T) {
	inBothForms(t, func(t *testing.T, random func() []float64) {
		for width := 1; width < 14; width++ {
			for rows := 1; rows < 4; rows++ {
				dst, src := random(), random()
				src[width] = math.NaN()
				want := slices.Clone(dst)
				for r := range rows {
					floats.Add(want[1+2*r*stride:][:width], src[r*stride:][:width])
				}
				Add(dst[1:], 2*stride, src, stride, rows, width)
				expect(t, dst, want, rows, width)
			}
		}
	})
}

func TestDot(t *testing.T) {
	inBothForms(t, func(t *testing.T, random func() []float64) {
		var got [2][Height]float64
		for width := stride; width >= 0; width -= Height {
			u, x, y := random(), random()[:width], random()[:width]
			Dot(&got, u, stride, x, y)
			for r := range Height {
				row := u[r*stride:][:width]
				expect(t, []float64{got[0][r], got[1][r]}, []float64{floats.Dot(row, x), floats.Dot(row, y)}, width)
			}
		}
	})
}
