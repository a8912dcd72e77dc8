package blocks

import "math/rand/v2"

// Given starts a weight at these values, in row-major order.
func Given(values []float64) Init {
	return func(*rand.Rand, []int) []float64 { return values }
}

// Identity starts a square weight as the identity matrix.
func Identity() Init {
	return func(_ *rand.Rand, dims []int) []float64 {
		if len(dims) != 2 || dims[0] != dims[1] {
			Refuse("Identity needs a square shape, not %v", dims)
		}
		values := make([]float64, product(dims))
		for i := range dims[0] {
			values[i*dims[0]+i] = 1
		}
		return values
	}
}
