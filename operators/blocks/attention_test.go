package blocks_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
)

func seededNode(s *blocks.Scope, name string, dims ...int) *graph.Node {
	return s.Constant(seededNormals(name, dims...), dims...)
}

func mustBuild(t *testing.T, build func(s *blocks.Scope, pass *trace.Pass) []*graph.Node) [][]float64 {
	t.Helper()
	values, err := inFloat64(t, build)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func plainNormalise(x []float64) {
	mean, variance := stat.PopMeanVariance(x, nil)
	floats.AddConst(-mean, x)
	floats.Scale(1/math.Sqrt(variance+1e-5), x)
}

func plainRotary(x, position, turns []float64) {
	d := len(x) / len(turns)
	for axis, turn := range turns {
		for i := range d / 2 {
			sin, cos := math.Sincos(turn * position[axis] * math.Pow(10000, -2*float64(i)/float64(d)))
			a, b := &x[axis*d+i], &x[axis*d+i+d/2]
			*a, *b = *a*cos-*b*sin, *b*cos+*a*sin
		}
	}
}

// plainAttention scores every query against every key of one sample. Positions have one axis.
func plainAttention(a blocks.Attention, x, source *mat.Dense, at, from, turns []float64) []float64 {
	m, width := x.Dims()
	n, _ := source.Dims()
	project := func(name string, tokens *mat.Dense, outputs int) (y mat.Dense) {
		_, inputs := tokens.Dims()
		y.Mul(tokens, mat.NewDense(inputs, outputs, seededNormals(name+"/weight", inputs, outputs)))
		return y
	}
	q, k, v := project("query", x, a.Heads*width), project("key", source, a.Heads*width), project("value", source, a.Heads*width)
	mixed := mat.NewDense(m, a.Heads*width, nil)
	for h := range a.Heads {
		head := func(all *mat.Dense, token int, normalised bool) []float64 {
			row := slices.Clone(all.RawRowView(token)[h*width:][:width])
			if normalised {
				plainNormalise(row)
			}
			return row
		}
		for i := range m {
			query, scores := head(&q, i, a.Kind == blocks.Fourier), make([]float64, n)
			plainRotary(query, at[i:], turns)
			for j := range n {
				key := head(&k, j, a.Kind != blocks.Softmax)
				plainRotary(key, from[j:], turns)
				scores[j] = floats.Dot(query, key) / float64(n)
				if a.Kind == blocks.Softmax {
					scores[j] = math.Exp(floats.Dot(query, key) / math.Sqrt(float64(width)))
				}
			}
			if a.Kind == blocks.Softmax {
				floats.Scale(1/floats.Sum(scores), scores)
			}
			for j, score := range scores {
				floats.AddScaled(mixed.RawRowView(i)[h*width:][:width], score, head(&v, j, a.Kind == blocks.Galerkin))
			}
		}
	}
	if a.Heads == 1 && !a.Output {
		return mixed.RawMatrix().Data
	}
	y := project("out", mixed, width)
	for i := range m {
		floats.Add(y.RawRowView(i), seededNormals("out/bias", width))
	}
	return y.RawMatrix().Data
}

func TestAttentionEqualsPlainLoops(t *testing.T) {
	const batch, m, n, width, inputs = 2, 3, 5, 4, 6
	turns := []float64{7}
	type layer struct {
		blocks.Attention
		queries int // 1 when the samples share them
	}
	var layers []layer
	for _, kind := range []blocks.AttentionKind{blocks.Galerkin, blocks.Fourier, blocks.Softmax} {
		layers = append(layers, layer{blocks.Attention{Kind: kind, Heads: 1}, batch},
			layer{blocks.Attention{Kind: kind, Heads: 1, Output: true}, 1},
			layer{blocks.Attention{Kind: kind, Heads: 3}, 1}, layer{blocks.Attention{Kind: kind, Heads: 3}, batch})
	}
	for _, heads := range []int{1, 3} { // a program has one shape for each weight
		some := slices.DeleteFunc(slices.Clone(layers), func(l layer) bool { return l.Heads != heads })
		got := mustBuild(t, func(s *blocks.Scope, _ *trace.Pass) (results []*graph.Node) {
			for _, l := range some {
				l.Queries = blocks.Rotary{Positions: seededNode(s, "at", 1, m, 1), Turns: turns}
				l.Keys = blocks.Rotary{Positions: seededNode(s, "from", batch, n, 1), Turns: turns}
				results = append(results, l.Apply(s, seededNode(s, "x", l.queries, m, width), seededNode(s, "source", batch, n, inputs)))
			}
			return results
		})
		for i, l := range some {
			var want []float64
			for sample := range batch {
				x := mat.NewDense(m, width, seededNormals("x", batch, m, width)[sample%l.queries*m*width:][:m*width])
				source := mat.NewDense(n, inputs, seededNormals("source", batch, n, inputs)[sample*n*inputs:][:n*inputs])
				want = append(want, plainAttention(l.Attention, x, source, seededNormals("at", m), seededNormals("from", batch, n)[sample*n:], turns)...)
			}
			if !floats.EqualApprox(got[i], want, 1e-10) {
				t.Errorf("%+v:\n got %v\nwant %v", l, got[i], want)
			}
		}
	}
}

// Float32 has its own sine, and must stay accurate at thousands of radians.
func TestRotaryEqualsPlainLoops(t *testing.T) {
	const tokens, heads, d = 50, 2, 12
	for _, turns := range [][]float64{{3000}, {40, 9}} {
		for dtype, tolerance := range map[dtypes.DType]float64{dtypes.Float64: 1e-10, dtypes.Float32: 2e-6} {
			got := mustBuild(t, func(s *blocks.Scope, _ *trace.Pass) []*graph.Node {
				rotary := blocks.Rotary{Positions: graph.ConvertDType(seededNode(s, "at", 1, tokens, len(turns)), dtype), Turns: turns}
				return []*graph.Node{graph.ConvertDType(rotary.Apply(graph.ConvertDType(seededNode(s, "x", 1, tokens, heads, d), dtype)), dtypes.Float64)}
			})[0]
			want, at := seededNormals("x", tokens, heads, d), seededNormals("at", tokens, len(turns))
			for row := range tokens * heads {
				plainRotary(want[row*d:][:d], at[row/heads*len(turns):], turns)
			}
			if distance := floats.Distance(got, want, math.Inf(1)); !(distance < tolerance) {
				t.Errorf("turns %v in %v: off by %g", turns, dtype, distance)
			}
		}
	}
}

func TestHandWrittenGradientsAndTheirsEqualFiniteDifferences(t *testing.T) {
	type layer func(s *blocks.Scope, x *graph.Node) *graph.Node
	layers := map[string]layer{
		"GELU":      func(_ *blocks.Scope, x *graph.Node) *graph.Node { return blocks.GELU(x) },
		"LayerNorm": func(s *blocks.Scope, x *graph.Node) *graph.Node { return blocks.LayerNorm(s, x, 1e-2) },
		"gate":      blocks.GatedFeedForward,
	}
	for _, kind := range []blocks.AttentionKind{blocks.Galerkin, blocks.Fourier} {
		layers[fmt.Sprint(kind)] = func(s *blocks.Scope, x *graph.Node) *graph.Node {
			rotary := blocks.Rotary{Positions: seededNode(s, "at", 1, 3, 1), Turns: []float64{2}}
			return blocks.Attention{Kind: kind, Queries: rotary, Keys: rotary}.Apply(s, x, x)
		}
	}
	const h = 1e-6
	for name, apply := range layers {
		// The input and every weight move along a line. One program holds its three points.
		got := mustBuild(t, func(s *blocks.Scope, pass *trace.Pass) (results []*graph.Node) {
			for i, distance := range []float64{0, h, -h} {
				along, moved := s.Constant([]float64{distance}), trace.NewPass(pass.Program)
				point := func(name string, dims ...int) *graph.Node {
					return graph.Add(seededNode(s, name, dims...), graph.Mul(along, seededNode(s, "towards "+name, dims...)))
				}
				moved.DType, moved.Adjust = pass.DType, func(w *trace.Weight) *graph.Node { return point(w.Name, w.Dims...) }
				value := graph.ReduceAllSum(graph.Mul(apply(blocks.Root(moved), point("x", 2, 3, 4)), seededNode(s, "probe", 2, 3, 4)))
				slope := graph.Gradient(value, along)[0]
				if results, pass.Weights = append(results, value, slope), moved.Weights; i == 0 {
					results = append(results, graph.Gradient(slope, along)[0])
				}
			}
			return results
		})
		for order := range 2 {
			if want := (got[3+order][0] - got[5+order][0]) / (2 * h); !(math.Abs(got[1+order][0]/want-1) < 1e-6) {
				t.Errorf("%s: derivative %d is %g, and its finite difference %g", name, order+1, got[1+order][0], want)
			}
		}
	}
}
