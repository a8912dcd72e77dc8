package command

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

type inverted struct {
	Analysis, Sought string
	Warnings         []string
}

type foundFile struct {
	arrays.Array
	reals []float64
}

// invertTo runs a command line, and reads the answer that it wrote.
func invertTo(t *testing.T, line string, parts ...string) (result inverted, answer foundFile) {
	t.Helper()
	if err := json.Unmarshal([]byte(expectOutput(t, strings.Fields("invert "+line+" --out found.npy --json"), 0, parts...)), &result); err != nil {
		t.Fatal(err)
	}
	a, err := arrays.Read(t.Context(), "found.npy", nil)
	if err != nil {
		t.Fatal(err)
	}
	reals, _ := a.Float64s() // none for a complex answer
	return result, foundFile{a, reals}
}

func TestInvertFindsParamsOrInputsInTheirOwnUnits(t *testing.T) {
	workInNewFolder(t)
	const count, n = 60, 9
	f, _ := waves(count, n, 1)
	var p, u []float64 // u = 300 + f + a/1000 + 1000·b·x
	random := rand.New(rand.NewPCG(1, 1))
	for i := range count {
		a, b := 1000+1000*random.Float64(), 1e-3*random.Float64()
		if i == 0 {
			a, b = 1300, 7e-4
		}
		p = append(p, a, b)
		for j := range n {
			u = append(u, 300+f[i*n+j]+a/1000+1000*b*float64(j)/(n-1))
		}
	}
	save(t, "f.npy", f, count, n)
	save(t, "p.npy", p, count, 2)
	save(t, "u.npy", u, count, n)
	run := oplab(t, "train --inputs f.npy --params p.npy --targets u.npy --model linear").Run

	seen := slices.Clone(u[:n])
	seen[2], seen[5] = math.NaN(), math.NaN()
	save(t, "seen.npy", seen, n)
	save(t, "guess.npy", []float64{1500, 5e-4}, 2)
	line := run + " --observed seen.npy --start guess.npy --inputs f.npy[0]"
	first, answer := invertTo(t, line)
	if got := answer.reals; !slices.Equal(answer.Shape, []int{2}) || math.Abs(got[0]-1300) > 2 || math.Abs(got[1]-7e-4) > 2e-6 || len(first.Warnings) > 0 {
		t.Errorf("found %v of shape %v, with the warnings %q", got, answer.Shape, first.Warnings)
	}
	if again, _ := invertTo(t, line+" --steps 200"); again.Analysis != first.Analysis {
		t.Error("the same question has two stored answers")
	}
	if bounded, answer := invertTo(t, line+" --low 1500,-inf", "param 0 sits on a bound, 1500"); bounded.Analysis == first.Analysis || answer.reals[0] > 1500.5 {
		t.Errorf("bounds gave %v", answer.reals)
	}
	if _, answer := invertTo(t, line+" --low 1400,6e-4 --high 1400,1", "first guess of param 1 lay outside"); answer.reals[0] != 1400 {
		t.Errorf("a fixed param gave %v", answer.reals)
	}
	save(t, "seen.npy", times(1.02, seen), n)
	invertTo(t, line, "fits the observations badly")
	invertTo(t, line+" --low -inf --high inf", "standard deviations from its mean")

	save(t, "zeros.npy", make([]float64, 2*n), 2, n)
	result, answer := invertTo(t, run+" --observed u.npy[:2] --start zeros.npy --params p.npy[:2] --smoothness 0")
	if result.Sought != "inputs" || !slices.Equal(answer.Shape, []int{2, n}) || !floats.EqualApprox(answer.reals, f[:2*n], 1e-3) {
		t.Errorf("found the %s %v, want %v", result.Sought, answer.reals, f[:2*n])
	}

	for flags, want := range map[string]string{
		"":                                     "give the --inputs to seek the params",
		" --inputs f.npy[0] --params p.npy[0]": "nothing is left to find",
		" --inputs f.npy[:2]":                  "reading --start as the params",
		" --inputs f.npy[0] --optimizer sgd":   "lbfgs",
		" --inputs f.npy[0] --rate 0.1":        "would play no part",
		" --inputs f.npy[0] --smoothness 1":    "not for params",
	} {
		refused(t, "invert "+run+" --observed seen.npy --start guess.npy --out found.npy"+flags, want)
	}
}

func TestInvertKeepsALayoutAndTakesAComplexNaNAsUnobserved(t *testing.T) {
	workInNewFolder(t)
	const count, n = 80, 5
	write := func(name string, values []complex128, shape ...int) {
		if err := arrays.Write(name, arrays.New(values, shape...)); err != nil {
			t.Fatal(err)
		}
	}
	var f, u []complex128 // [nodes, samples], and u = f + its mean
	random := rand.New(rand.NewPCG(1, 1))
	for range n * count {
		f = append(f, complex(random.NormFloat64(), random.NormFloat64()))
	}
	for at, z := range f {
		for j := range n {
			z += f[j*count+at%count] / n
		}
		u = append(u, z+5i)
	}
	write("f.npy", f, n, count)
	write("u.npy", u, n, count)
	run := oplab(t, "train --inputs f.npy --targets u.npy --layout xn --model linear").Run
	var want, seen []complex128
	for j := range n {
		want, seen = append(want, f[j*count:][:2]...), append(seen, u[j*count:][:2]...)
	}
	seen[0] = complex(math.NaN(), 0)
	write("seen.npy", seen, n, 2)
	start := slices.Clone(want)
	for j := range n {
		start[2*j+1] = 0
	}
	write("start.npy", start, n, 2)
	_, answer := invertTo(t, run+" --observed seen.npy --start start.npy --smoothness 0 --low -inf --high inf", "In sample 0, there are fewer observed values than unknowns")
	if !slices.Equal(answer.Shape, []int{n, 2}) || !cmplxs.EqualApprox(answer.Complex128s(), want, 0.01) {
		t.Errorf("found %v of shape %v, want %v", answer.Complex128s(), answer.Shape, want)
	}
}

func TestInvertARunOfParamsAlone(t *testing.T) {
	workInNewFolder(t)
	var p, u []float64
	for i := range 40 {
		a := float64(i * 7 % 40)
		p, u = append(p, a), append(u, 1+a, 2-a, 3*a, 4)
	}
	save(t, "p.npy", p, 40)
	save(t, "u.npy", u, 40, 4)
	save(t, "guess.npy", []float64{20, 20}, 2)
	run := oplab(t, "train --params p.npy --targets u.npy --model linear").Run
	if _, answer := invertTo(t, run+" --observed u.npy[1:3] --start guess.npy"); !floats.EqualApprox(answer.reals, p[1:3], 1e-3) || len(answer.Shape) != 1 {
		t.Errorf("found %v of shape %v", answer.reals, answer.Shape)
	}
	run = oplab(t, "train --params p.npy --targets u.npy --model mean").Run
	invertTo(t, run+" --observed u.npy[1:3] --start guess.npy", "do not change with param 0")
}
