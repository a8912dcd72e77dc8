package xlatest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/oplab/oplab/operators/dataset"
)

// Task is a small operator to learn on a grid of any rank: the input is a few
// random waves f, the one param is a, and the target is 1 + a·∫f along the first axis.
func Task(samples int, seed uint64, grid ...int) dataset.Set {
	shape := slices.Concat([]int{samples}, grid, []int{1})
	set := dataset.Set{Inputs: dataset.Zeros(shape...), Params: dataset.Zeros(samples, 1), Targets: dataset.Zeros(shape...)}
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range samples {
		a, f, u := 1+random.Float64(), set.Inputs.At(i).Values, set.Targets.At(i).Values
		set.Params.Values[i] = float32(a)
		across := len(f) / grid[0]
		waves := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		for at := range f {
			t, profile := float64(at/across)/float64(grid[0]-1), math.Cos(float64(at%across)/float64(across))
			u[at] = 1
			for k, amplitude := range waves {
				w := math.Pi * float64(k+1)
				f[at] += float32(profile * amplitude * math.Cos(w*t))
				u[at] += float32(a * profile * amplitude * math.Sin(w*t) / w)
			}
		}
	}
	return set
}
