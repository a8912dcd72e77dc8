package gradients_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	_ "github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

type node = *graph.Node

type operation struct {
	a, b []int
	f    func(a, b node) node
}

// twisted makes a complex number whose parts both depend on x.
func twisted(x node) node { return graph.Complex(x, graph.Sin(graph.MulScalar(x, 3))) }

func convolve(stride int, padding [2]int) func(a, b node) node {
	return func(a, b node) node {
		return graph.Convolve(a, b).Strides(stride).PaddingPerDim(slices.Repeat([][2]int{padding}, a.Rank()-2)).Done()
	}
}

func einsum(equation string) func(a, b node) node {
	return func(a, b node) node { return graph.Einsum(equation, a, b) }
}

func pointwise(f func(z node) node) operation {
	return operation{[]int{3}, []int{3}, func(a, b node) node { return f(graph.Complex(a, b)) }}
}

func transform(dims []int, f func(z node) node) operation {
	return operation{dims, dims, func(a, b node) node { return f(graph.Complex(a, b)) }}
}

var operations = map[string]operation{
	"product":         {[]int{3, 4}, []int{4, 2}, einsum("ij,jk->ik")},
	"batched product": {[]int{3, 2, 4, 5}, []int{5, 6, 2, 3}, einsum("ibjk,klbi->blj")},
	"outer product":   {[]int{3}, []int{2}, einsum("i,j->ij")},
	"second derivative": {[]int{3, 4}, []int{4, 2}, func(a, b node) node {
		return graph.Gradient(graph.ReduceAllSum(graph.Sin(graph.MatMul(a, b))), a)[0]
	}},
	"complex product":   {[]int{3, 4}, []int{4, 2}, func(a, b node) node { return graph.MatMul(twisted(a), twisted(b)) }},
	"complex multiply":  {[]int{3, 4}, []int{1, 4}, func(a, b node) node { return graph.Mul(twisted(a), twisted(b)) }},
	"complex divide":    {[]int{3}, []int{3}, func(a, b node) node { return graph.Div(twisted(a), twisted(b)) }},
	"complex exp":       pointwise(graph.Exp),
	"complex log":       pointwise(graph.Log),
	"complex sqrt":      pointwise(graph.Sqrt),
	"complex modulus":   pointwise(graph.Abs),
	"FFT 1D":            transform([]int{2, 5}, func(z node) node { return graph.FFT(z) }),
	"FFT 2D":            transform([]int{2, 3, 4}, func(z node) node { return graph.FFT(z, 3, 4) }),
	"inverse FFT 2D":    transform([]int{2, 3, 4}, func(z node) node { return graph.InverseFFT(z, 3, 4) }),
	"real FFT even":     transform([]int{2, 3, 4}, func(z node) node { return graph.RealFFT(graph.Real(z), 3, 4) }),
	"real FFT odd":      transform([]int{2, 4, 5}, func(z node) node { return graph.RealFFT(graph.Real(z), 4, 5) }),
	"inverse real even": transform([]int{2, 3, 3}, func(z node) node { return graph.InverseRealFFT(z, 3, 4) }),
	"inverse real odd":  transform([]int{2, 4, 3}, func(z node) node { return graph.InverseRealFFT(z, 4, 5) }),
	"odd kernel":        {[]int{2, 7, 2}, []int{3, 2, 3}, convolve(1, [2]int{1, 1})},
	"even kernel":       {[]int{2, 7, 2}, []int{4, 2, 3}, convolve(1, [2]int{1, 2})},
	"even kernel 2D":    {[]int{1, 6, 7, 2}, []int{2, 3, 2, 2}, convolve(2, [2]int{})},
	"pad": {[]int{3, 4}, nil, func(a, b node) node {
		return graph.Pad(a, b, backends.PadAxis{Start: 1, Interior: 1}, backends.PadAxis{Start: -1, End: 2})
	}},
	"reverse":  {[]int{3, 4}, nil, func(a, _ node) node { return graph.Reverse(a, 1) }},
	"rsqrt":    {[]int{4}, nil, func(a, _ node) node { return graph.Rsqrt(graph.Exp(a)) }},
	"expm1":    {[]int{4}, nil, func(a, _ node) node { return graph.Expm1(a) }},
	"identity": {[]int{4}, nil, func(a, _ node) node { return graph.Identity(a) }},
	"clamp":    {[]int{30}, nil, func(a, b node) node { return graph.Clamp(graph.Neg(graph.Abs(b)), a, graph.Abs(b)) }},
}

// score reduces any output to a scalar that weighs each entry differently.
func score(y node) node {
	if y.DType().IsComplex() {
		y = graph.Stack([]node{graph.Real(y), graph.Imag(y)}, 0)
	}
	return graph.ReduceAllSum(graph.Mul(y, graph.Cos(graph.IotaFull(y.Graph(), y.Shape()))))
}

func TestGradientsEqualFiniteDifferences(t *testing.T) {
	backend := xlatest.Backend(t)
	for name, op := range operations {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			dims := [][]int{op.a, op.b}
			values := make([][]float64, 2)
			for i := range values {
				for range (shapes.Shape{Dimensions: dims[i]}).Size() {
					values[i] = append(values[i], random.NormFloat64())
				}
			}
			exec := graph.MustNewExec(backend, func(a, b node) []node {
				value := score(op.f(a, b))
				return append(graph.Gradient(value, a, b), value)
			})
			run := func() []*tensors.Tensor {
				return exec.MustExec(tensors.FromFlatDataAndDimensions(values[0], op.a...), tensors.FromFlatDataAndDimensions(values[1], op.b...))
			}
			for i, gradient := range run()[:2] {
				for at, got := range tensors.MustCopyFlatData[float64](gradient) {
					const h = 1e-6
					values[i][at] += h
					above := run()[2].Value().(float64)
					values[i][at] -= 2 * h
					below := run()[2].Value().(float64)
					values[i][at] += h
					if want := (above - below) / (2 * h); !(math.Abs(got-want) < 1e-6*(1+math.Abs(want))) {
						t.Fatalf("input %d, entry %d: gradient %g, finite difference %g", i, at, got, want)
					}
				}
			}
		})
	}
}

func TestConvolutionsWithoutAGradientAreRefusedByName(t *testing.T) {
	for want, f := range map[string]func(x, kernel node) node{
		"transposed convolution": func(x, kernel node) node {
			return graph.Convolve(x, graph.Concatenate([]node{kernel, kernel}, 1)).InputDilationPerAxis(2).Done()
		},
		"even kernel": func(x, kernel node) node { return graph.Convolve(x, kernel).ChannelGroupCount(2).Done() },
	} {
		_, err := graph.ExecOnce(xlatest.Backend(t), func(x, kernel node) node { return graph.Gradient(score(f(x, kernel)), x)[0] },
			tensors.FromScalarAndDimensions(1.0, 1, 6, 2), tensors.FromScalarAndDimensions(1.0, 2, 1, 2))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal naming %q", err, want)
		}
	}
}
