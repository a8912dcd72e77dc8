package blocks_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/device"
	"github.com/oplab/oplab/operators/internal/gradients"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// A layer's inputs are weights too, so that their gradients are compared.
type layer func(s *blocks.Scope) *graph.Node

func tokens(s *blocks.Scope, name string, dims ...int) *graph.Node {
	return s.Weight(name, blocks.Normal(1), dims...)
}

func needKernels(t *testing.T) {
	xlatest.Backend(t)
	if d, _ := device.Open(); strings.HasPrefix(d.Kernels(), "off") {
		t.Skip("kernels are " + d.Kernels())
	}
}

// derivatives runs a layer, its gradient, and with second the gradient of that gradient's square.
func derivatives(t *testing.T, l layer, dtype dtypes.DType, second bool) map[string][]float64 {
	t.Helper()
	weights := trace.Tensors{}
	p, err := trace.Compile(xlatest.Backend(t), func(p *trace.Program) {
		pass := trace.NewPass(p)
		pass.DType = dtype
		s := blocks.Root(pass)
		y := l(s)
		if dtype == dtypes.Float32 && gradients.Note(y) == nil {
			t.Error("no kernel made the result")
		}
		names, nodes := pass.Trained()
		found := graph.Gradient(graph.ReduceAllSum(graph.Mul(y, seededNode(s, "probe", y.Shape().Dimensions...))), nodes...)
		if second {
			found = graph.Gradient(graph.ReduceAllSum(graph.Square(found[0])), nodes...)
		}
		for i, node := range append(found, y) {
			p.Output(append(names, "result")[i], graph.ConvertDType(node, dtypes.Float64))
		}
		for _, w := range pass.Weights {
			values := make([]float32, w.Node.Shape().Size())
			for i, v := range seededNormals(w.Name, w.Dims...) {
				if values[i] = float32(v); strings.HasSuffix(w.Name, "weight") {
					values[i] /= 4
				}
			}
			weights[trace.WeightPrefix+w.Name] = tensors.FromFlatDataAndDimensions(values, w.Dims...)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Free()
	var all map[string][]float64
	for range 3 {
		results, err := p.Run(weights)
		if err != nil {
			t.Fatal(err)
		}
		before := all
		all = map[string][]float64{}
		for name, value := range results {
			if all[name] = tensors.MustCopyFlatData[float64](value); before != nil && !slices.Equal(before[name], all[name]) {
				t.Errorf("%s changed from one run to the next", name)
			}
		}
	}
	return all
}

// mustMatchFloat64 compares kernels with the graph, which float64 always takes.
func mustMatchFloat64(t *testing.T, l layer, second bool) {
	t.Helper()
	got := derivatives(t, l, dtypes.Float32, second)
	for name, want := range derivatives(t, l, dtypes.Float64, second) {
		if miss := floats.Distance(got[name], want, 2); !(miss <= 2e-5*floats.Norm(want, 2)+1e-12) {
			t.Errorf("%s is off by %.2g of its size", name, miss/floats.Norm(want, 2))
		}
	}
}

func pointwiseLayers(rows, width int) map[string]layer {
	x := func(s *blocks.Scope) *graph.Node { return tokens(s, "x", rows, width) }
	return map[string]layer{
		"norm and MLP": func(s *blocks.Scope) *graph.Node {
			return blocks.Residual(x(s), blocks.MLP(s.In("mlp"), blocks.LayerNorm(s, x(s), 1e-5), 4*width, width))
		},
		"narrowed": func(s *blocks.Scope) *graph.Node {
			y := blocks.Residual(x(s), blocks.MLP(s.In("mlp"), blocks.LayerNorm(s, x(s), 1e-5), 4*width, width))
			return blocks.Linear(s.In("last"), blocks.Linear(s.In("out"), y, 2), 3)
		},
		"gated": func(s *blocks.Scope) *graph.Node { return blocks.Residual(x(s), blocks.GatedFeedForward(s, x(s))) },
		"shared weights, and a hidden value with two uses": func(s *blocks.Scope) *graph.Node {
			hidden := blocks.GELU(blocks.Project(s, blocks.Normalise(x(s), 1e-3), width))
			return blocks.Linear(s.In("out"), graph.Mul(hidden, blocks.ReLU(blocks.Project(s, hidden, width))), 1)
		},
	}
}

func fourierLayers(batch, width, modes int, grid ...int) map[string]layer {
	block := func(noPointwise bool, body func(s *blocks.Scope, v *graph.Node, mix func(*graph.Node) *graph.Node) *graph.Node) layer {
		return func(s *blocks.Scope) *graph.Node {
			in := blocks.Input{Field: tokens(s, "x", slices.Concat([]int{batch}, grid, []int{2})...), TrainedGrid: grid}
			for _, n := range grid {
				in.Axes = append(in.Axes, s.Constant(make([]float64, n), 1, n))
			}
			frame := blocks.FourierFrame{Input: in, Padding: 2, NoPointwise: noPointwise}
			return body(s, frame.Lift(s, 5, width), func(v *graph.Node) *graph.Node { return frame.Mix(s, v, modes) })
		}
	}
	type mixer = func(*graph.Node) *graph.Node
	return map[string]layer{
		"ReLU": block(false, func(_ *blocks.Scope, v *graph.Node, mix mixer) *graph.Node { return mix(blocks.ReLU(mix(v))) }),
		"ReLU and residual": block(false, func(_ *blocks.Scope, v *graph.Node, mix mixer) *graph.Node {
			v = mix(v)
			return blocks.Residual(v, mix(blocks.ReLU(v)))
		}),
		"narrowed": block(false, func(s *blocks.Scope, v *graph.Node, mix mixer) *graph.Node {
			return blocks.GELU(blocks.Linear(s.In("out"), mix(blocks.ReLU(v)), width/2))
		}),
		"bare, narrowed": block(true, func(s *blocks.Scope, v *graph.Node, mix mixer) *graph.Node {
			return blocks.Project(s.In("out"), mix(v), 1)
		}),
		"bare": block(true, func(_ *blocks.Scope, v *graph.Node, mix mixer) *graph.Node {
			v = mix(v)
			return blocks.Residual(v, mix(v))
		}),
		"GELU, after a lift with another use": block(false, func(s *blocks.Scope, v *graph.Node, mix mixer) *graph.Node {
			return blocks.Linear(s.In("out"), blocks.Residual(v, blocks.GELU(mix(v))), 2)
		}),
		"norm, GELU and residual": block(false, func(s *blocks.Scope, v *graph.Node, mix mixer) *graph.Node {
			return blocks.Residual(v, blocks.GELU(mix(blocks.LayerNorm(s, v, 1e-5))))
		}),
	}
}

func attentionLayers(kind blocks.AttentionKind, batch, n, width, heads, axes int) map[string]layer {
	rotary := func(s *blocks.Scope, name string, batch, n int) blocks.Rotary {
		return blocks.Rotary{Positions: tokens(s.Frozen(), name, batch, n, axes), Turns: []float64{3, 2}[:axes]}
	}
	return map[string]layer{
		"self": func(s *blocks.Scope) *graph.Node {
			x, r := tokens(s, "x", batch, n, width), rotary(s, "at", batch, n)
			return blocks.Residual(x, blocks.Attention{Kind: kind, Heads: heads, Queries: r, Keys: r}.Apply(s, x, x))
		},
		"embedded": func(s *blocks.Scope) *graph.Node {
			x := blocks.Project(s.In("embed"), tokens(s, "x", batch, n, 3), width)
			return blocks.Residual(x, blocks.Attention{Kind: kind, Heads: heads}.Apply(s, x, x))
		},
		"shared queries": func(s *blocks.Scope) *graph.Node {
			z := tokens(s, "z", batch, n, width+3)
			return blocks.Attention{Kind: kind, Heads: heads, Output: true, Queries: rotary(s, "at", 1, n+7)}.Apply(s, tokens(s, "x", 1, n+7, width), z)
		},
	}
}

func TestKernelsEqualTheGraph(t *testing.T) {
	needKernels(t)
	for size, layers := range map[string]map[string]layer{
		"33×3":                   pointwiseLayers(33, 3),
		"1301×37":                pointwiseLayers(1301, 37),
		"300×36":                 pointwiseLayers(300, 36),
		"even sizes, every mode": fourierLayers(3, 20, 4, 6, 4),
		"1D":                     fourierLayers(3, 5, 4, 17),
		"1D, wide":               fourierLayers(3, 18, 4, 17),
		"2D":                     fourierLayers(1, 7, 3, 9, 6),
		"2D in several tiles":    fourierLayers(5, 19, 5, 29, 41),
		"Galerkin":               attentionLayers(blocks.Galerkin, 3, 21, 10, 1, 1),
		"Fourier":                attentionLayers(blocks.Fourier, 2, 37, 12, 2, 2),
		"in several tiles":       attentionLayers(blocks.Fourier, 9, 601, 52, 3, 1),
		"Galerkin with heads":    attentionLayers(blocks.Galerkin, 4, 530, 8, 2, 2),
	} {
		for name, l := range layers {
			t.Run(size+" "+name, func(t *testing.T) { mustMatchFloat64(t, l, false) })
		}
	}
}

func TestKernelsHaveSecondDerivatives(t *testing.T) {
	needKernels(t)
	for _, l := range []layer{
		fourierLayers(2, 18, 2, 5, 6)["ReLU"], // wide enough to absorb its lift
		fourierLayers(2, 5, 2, 5, 6)["narrowed"], pointwiseLayers(40, 5)["norm and MLP"], fourierLayers(2, 5, 2, 5, 6)["norm, GELU and residual"], attentionLayers(blocks.Fourier, 2, 20, 6, 2, 1)["self"],
	} {
		mustMatchFloat64(t, l, true)
	}
}

func TestKernelsPassOnNaNAndKeepGELUExact(t *testing.T) {
	needKernels(t)
	x := append(floats.Span(make([]float64, 801), -20, 20), 1e30, -1e30, math.NaN())
	for name, c := range map[string]struct {
		activate func(*graph.Node) *graph.Node
		exact    func(float64) float64
	}{
		"GELU": {blocks.GELU, func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }},
		"ReLU": {blocks.ReLU, func(x float64) float64 { return max(x, 0) }},
	} {
		p, err := trace.Compile(xlatest.Backend(t), func(p *trace.Program) {
			s := blocks.Root(trace.NewPass(p))
			p.Output("y", c.activate(blocks.Apply(s.Constant(x, len(x), 1), s.Constant([]float64{1}, 1, 1))))
		})
		if err != nil {
			t.Fatal(err)
		}
		results, err := p.Run()
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range tensors.MustCopyFlatData[float32](results["y"]) {
			if want := c.exact(x[i]); math.IsNaN(want) != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 4e-7*max(1, want) {
				t.Errorf("%s(%g) = %g, want %g", name, x[i], got, want)
			}
		}
	}
}

// A process has one set of kernels, so the others need their own.
func TestAVX2KernelsOnThreeThreads(t *testing.T) {
	needKernels(t)
	cmd := exec.Command(os.Args[0], "-test.run=^TestKernels(Equal|PassOn)")
	cmd.Env = append(os.Environ(), "OPLAB_KERNELS=avx2", fmt.Sprint("OPLAB_THREADS=", 3))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
