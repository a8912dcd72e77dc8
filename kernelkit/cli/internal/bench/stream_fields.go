package bench

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

const (
	inputsFile, targetsFile = "inputs.npy", "targets.npy"

	fieldSide  = 64
	fieldWaves = 4 // along each axis
	pairBytes  = 2 * 4 * fieldSide * fieldSide
	// fieldsAtOnce are made before they are written.
	fieldsAtOnce = 64
)

// writeFields writes pairs that cost one product a value. An input is u(x) v(y), for random sums u and v of
// sin(kπx), and its target is the same with each wave divided by its k, which is a linear smoothing.
func writeFields(ctx context.Context, folder string, pairs int) error {
	var both errgroup.Group
	for name, decay := range map[string]float64{inputsFile: 0, targetsFile: 1} {
		both.Go(func() error { return writeProducts(ctx, filepath.Join(folder, name), pairs, decay) })
	}
	return both.Wait()
}

// writeProducts draws the same amplitudes on every call, and divides wave k by k to the power decay.
func writeProducts(ctx context.Context, path string, count int, decay float64) error {
	var waves [fieldWaves][fieldSide]float32
	for i := range waves {
		for j := range fieldSide {
			k := float64(i + 1)
			waves[i][j] = float32(math.Sin(k*math.Pi*float64(j)/(fieldSide-1)) / math.Pow(k, decay))
		}
	}
	random := rand.New(rand.NewPCG(0, 0))
	profile := func() (sum [fieldSide]float32) {
		for i := range waves {
			amplitude := float32(random.NormFloat64())
			for j := range sum {
				sum[j] += amplitude * waves[i][j]
			}
		}
		return sum
	}
	values := make([]float32, fieldsAtOnce*fieldSide*fieldSide)
	return arrays.WriteParts(path, []int{count, fieldSide, fieldSide}, func(add func(arrays.Array) error) error {
		for first := 0; first < count; first += fieldsAtOnce {
			n := min(fieldsAtOnce, count-first)
			for sample := range n {
				u, v := profile(), profile()
				for i := range u {
					line := (*[fieldSide]float32)(values[(sample*fieldSide+i)*fieldSide:])
					for j := range v {
						line[j] = u[i] * v[j]
					}
				}
			}
			if err := cmp.Or(ctx.Err(), add(arrays.New(values[:n*fieldSide*fieldSide], n, fieldSide, fieldSide))); err != nil {
				return err
			}
		}
		return nil
	})
}
