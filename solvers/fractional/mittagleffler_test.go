package fractional

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestMittagLefflerMeetsReference(t *testing.T) {
	cases := loadReference().MittagLeffler
	for _, row := range must(csv.NewReader(bytes.NewReader(must(os.ReadFile("testdata/mittagleffler.csv")))).ReadAll())[1:] {
		number := func(i int) float64 { return must(strconv.ParseFloat(row[i], 64)) }
		cases = append(cases, struct{ Alpha, Beta, Z, Value float64 }{number(0), number(1), number(2), number(3)})
	}
	for _, c := range cases {
		near(t, c, []float64{MittagLeffler(c.Alpha, c.Beta, c.Z)}, []float64{c.Value}, 1e-12*math.Abs(c.Value))
	}
}

func TestMittagLefflerClosedForms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		z := rapid.Float64Range(-20, 20).Draw(t, "z")
		near(t, "E_1/2", []float64{MittagLeffler(.5, 1, z) / (math.Exp(z*z) * math.Erfc(-z))}, []float64{1}, 1e-12)
		if z != 0 {
			near(t, "E_1,2", []float64{MittagLeffler(1, 2, z) / (math.Expm1(z) / z)}, []float64{1}, 1e-13)
		}
	})
}

func TestMittagLefflerRecurrence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alpha, beta := rapid.Float64Range(.01, 1).Draw(t, "alpha"), rapid.Float64Range(-1, 30).Draw(t, "beta")
		z := rapid.Float64Range(-50, math.Pow(100, alpha)).Draw(t, "z")
		first, rest := inverseGamma(beta), z*MittagLeffler(alpha, alpha+beta, z)
		near(t, "E", []float64{MittagLeffler(alpha, beta, z)}, []float64{first + rest}, 1e-11*(math.Abs(first)+math.Abs(rest)+inverseGamma(max(beta, 1))))
	})
}

func TestMittagLefflerSpecialValues(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range [][4]float64{
		{.5, 1, 0, 1}, {.5, 0, 0, 0}, {.5, 1, -inf, 0}, {.5, 1, inf, inf}, {.02, 1, 2, inf}, {.02, 1, 1e300, inf}, {.5, 500, -1, 0},
		{0, 1, 1, nan}, {1.5, 1, 1, nan}, {nan, 1, 1, nan}, {.5, inf, 1, nan}, {.5, 1, nan, nan},
	} {
		if got := MittagLeffler(c[0], c[1], c[2]); got != c[3] && !(math.IsNaN(got) && math.IsNaN(c[3])) {
			t.Errorf("MittagLeffler(%v) = %v, want %v", c[:3], got, c[3])
		}
	}
}
