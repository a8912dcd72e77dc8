package device

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

// ProductError is the relative error of one float32 matrix product against float64: near 1e-7 at full precision, and above
// 1e-4 where a GPU uses TF32. It is the worst of three that take different routes there: real, complex, and as a convolution.
func (d *Device) ProductError() (worst float64, err error) {
	const n = 128
	random := rand.New(rand.NewPCG(1, 2))
	a, z := make([]float32, n*n), make([]complex64, n*n)
	for i := range a {
		a[i] = float32(random.NormFloat64())
		z[i] = complex(a[i], float32(random.NormFloat64()))
	}
	square := func(x *graph.Node) *graph.Node { return graph.MatMul(x, x) }
	// The convolution's kernel has three taps, so that XLA does not make a product of it: row i of x meets its neighbours too.
	convolve := func(x *graph.Node) *graph.Node {
		return graph.Convolve(graph.Reshape(x, 1, n, n), graph.BroadcastToDims(graph.Reshape(x, 1, n, n), 3, n, n)).PadSame().Done()
	}
	for _, c := range []struct {
		name  string
		build func(*graph.Node) *graph.Node
		x     *tensors.Tensor
		reach int
	}{
		{"a real product", square, tensors.FromFlatDataAndDimensions(a, n, n), 0},
		{"a complex product", square, tensors.FromFlatDataAndDimensions(z, n, n), 0},
		{"a convolution", convolve, tensors.FromFlatDataAndDimensions(a, n, n), 1},
	} {
		result, err := graph.ExecOnce(d.Backend, c.build, c.x)
		if err != nil {
			return 0, fmt.Errorf("%s on %s: %w", c.name, d.Description, err)
		}
		x := widened(c.x)
		var difference, norm float64
		for at, got := range widened(result) {
			var want complex128
			for row := max(at/n-c.reach, 0); row <= min(at/n+c.reach, n-1); row++ {
				for k := range n {
					want += x[row*n+k] * x[k*n+at%n]
				}
			}
			difference, norm = math.Hypot(difference, cmplx.Abs(got-want)), math.Hypot(norm, cmplx.Abs(want))
		}
		worst = max(worst, difference/norm)
	}
	return worst, nil
}

func widened(t *tensors.Tensor) (values []complex128) {
	if t.DType().IsComplex() {
		for _, z := range tensors.MustCopyFlatData[complex64](t) {
			values = append(values, complex128(z))
		}
		return values
	}
	for _, x := range tensors.MustCopyFlatData[float32](t) {
		values = append(values, complex(float64(x), 0))
	}
	return values
}
