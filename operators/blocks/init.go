package blocks

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Init draws a weight's first values, in row-major order. Each weight has its
// own stream, which depends on the run's seed and the weight's name alone.
type Init func(random *rand.Rand, dims []int) []float64

func each(draw func(random *rand.Rand) float64) Init {
	return func(random *rand.Rand, dims []int) []float64 {
		values := make([]float64, product(dims))
		for i := range values {
			values[i] = draw(random)
		}
		return values
	}
}

func product(dims []int) int {
	size := 1
	for _, n := range dims {
		size *= n
	}
	return size
}

// Filled starts every entry at value.
func Filled(value float64) Init { return each(func(*rand.Rand) float64 { return value }) }

// Uniform draws from [low, high).
func Uniform(low, high float64) Init {
	return each(func(random *rand.Rand) float64 { return low + (high-low)*random.Float64() })
}

// Normal draws from a centred normal distribution with that standard deviation.
func Normal(deviation float64) Init {
	return each(func(random *rand.Rand) float64 { return deviation * random.NormFloat64() })
}

// FanIn is uniform on ±1/√inputs, the usual start of a linear map.
func FanIn(inputs int) Init {
	bound := 1 / math.Sqrt(float64(inputs))
	return Uniform(-bound, bound)
}

// NearIdentity fills a [d, heads·d] weight with blocks (O + I)/d, each O a
// random orthogonal matrix, as in OFormer (Li, Meidani and Farimani, 2023).
func NearIdentity() Init {
	return func(random *rand.Rand, dims []int) []float64 {
		if len(dims) != 2 || dims[1]%dims[0] != 0 {
			Refuse("NearIdentity needs a shape [d, heads·d], not %v", dims)
		}
		d := dims[0]
		values := make([]float64, product(dims))
		for start := 0; start < dims[1]; start += d {
			var qr mat.QR
			var q, r mat.Dense
			qr.Factorize(mat.NewDense(d, d, Normal(1)(random, []int{d, d})))
			qr.QTo(&q)
			qr.RTo(&r)
			for i := range d {
				for j := range d {
					// The signs of R's diagonal make O uniform over the orthogonal group.
					values[i*dims[1]+start+j] = q.At(i, j) * math.Copysign(1, r.At(j, j)) / float64(d)
				}
				values[i*dims[1]+start+i] += 1 / float64(d)
			}
		}
		return values
	}
}
