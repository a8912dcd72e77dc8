package gpucheck

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

// probe measures one float32 operation against float64. Full precision gives about 2e-7, and TF32 3e-4.
type probe struct {
	name    string
	limit   float64
	measure func(backends.Backend) (float64, error)
}

// The sizes are ones that a GPU gives to its tensor cores.
var probes = []probe{
	{"real product", 1e-5, func(b backends.Backend) (float64, error) {
		return productError(b, normal(side*side), func(x float32) complex128 { return complex(float64(x), 0) })
	}},
	{"complex product", 1e-5, func(b backends.Backend) (float64, error) {
		parts, a := normal(2*side*side), make([]complex64, side*side)
		for i := range a {
			a[i] = complex(parts[2*i], parts[2*i+1])
		}
		return productError(b, a, func(x complex64) complex128 { return complex128(x) })
	}},
	{"convolution", 5e-5, convolutionError}, // Winograd's method loses a digit
}

const side = 128

func (p probe) finding() string { return "precision: " + p.name }

func (c checker) checkPrecision(ctx context.Context, p probe) (string, error) {
	var miss float64
	if err := c.work(ctx, &miss, nil, "precision", p.name); err != nil {
		return "", err
	}
	if !(miss < p.limit) {
		return "", fmt.Errorf("relative error %.1e, above %.0e: if it is near 3e-4 this is TF32, which NVIDIA_TF32_OVERRIDE=0 turns off", miss, p.limit)
	}
	return fmt.Sprintf("relative error %.1e", miss), nil
}

func normal(count int) []float32 {
	random, values := rand.New(rand.NewPCG(uint64(count), 2)), make([]float32, count)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func productError[T float32 | complex64](backend backends.Backend, a []T, exact func(T) complex128) (float64, error) {
	square, err := graph.ExecOnce(backend, func(x *graph.Node) *graph.Node { return graph.MatMul(x, x) }, tensors.FromFlatDataAndDimensions(a, side, side))
	if err != nil {
		return 0, err
	}
	var difference, norm float64
	for at, got := range tensors.MustCopyFlatData[T](square) {
		var want complex128
		for k := range side {
			want += exact(a[at/side*side+k]) * exact(a[k*side+at%side])
		}
		difference, norm = math.Hypot(difference, cmplx.Abs(exact(got)-want)), math.Hypot(norm, cmplx.Abs(want))
	}
	return difference / norm, nil
}

func convolutionError(backend backends.Backend) (float64, error) {
	const batch, n, channels, taps, m = 4, 18, 64, 3, 16 // m = n − taps + 1
	x, kernel := normal(batch*n*n*channels), normal(taps*taps*channels*channels)
	y, err := graph.ExecOnce(backend, func(x, kernel *graph.Node) *graph.Node { return graph.Convolve(x, kernel).NoPadding().Done() },
		tensors.FromFlatDataAndDimensions(x, batch, n, n, channels), tensors.FromFlatDataAndDimensions(kernel, taps, taps, channels, channels))
	if err != nil {
		return 0, err
	}
	var difference, norm float64
	for at, got := range tensors.MustCopyFlatData[float32](y) {
		sample, row, column, out := at/(m*m*channels), at/(m*channels)%m, at/channels%m, at%channels
		var want float64
		for tap := range taps * taps {
			pixel := (sample*n+row+tap/taps)*n + column + tap%taps
			for in := range channels {
				want += float64(x[pixel*channels+in]) * float64(kernel[(tap*channels+in)*channels+out])
			}
		}
		difference, norm = math.Hypot(difference, float64(got)-want), math.Hypot(norm, want)
	}
	return difference / norm, nil
}
