package blocks_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
	"github.com/oplab/oplab/operators/internal/xlatest"
)

// seededNormals are exact in float32, and depend on the name and the size alone.
func seededNormals(name string, dims ...int) []float64 {
	random := rand.New(rand.NewChaCha8([32]byte([]byte(fmt.Sprintf("%32s", name)))))
	values := make([]float64, shapes.Shape{Dimensions: dims}.Size())
	for i := range values {
		values[i] = float64(float32(random.NormFloat64()))
	}
	return values
}

// inFloat64 evaluates what build returns, with seededNormals as every weight.
func inFloat64(t *testing.T, build func(s *blocks.Scope, pass *trace.Pass) []*graph.Node) ([][]float64, error) {
	program, err := trace.Compile(xlatest.Backend(t), func(p *trace.Program) {
		pass := trace.NewPass(p)
		pass.DType = dtypes.Float64
		s := blocks.Root(pass)
		pass.Adjust = func(w *trace.Weight) *graph.Node {
			return s.Constant(seededNormals(w.Name, w.Dims...), w.Dims...)
		}
		for i, result := range build(s, pass) {
			p.Output(fmt.Sprint(i), result)
		}
		for _, w := range pass.Weights {
			p.Constant(trace.WeightPrefix+w.Name, tensors.FromShape(shapes.Make(dtypes.Float32, w.Dims...)))
		}
	})
	if err != nil {
		return nil, err
	}
	defer program.Free()
	results, err := program.Run()
	values := make([][]float64, len(results))
	for i := range values {
		values[i] = tensors.MustCopyFlatData[float64](results[fmt.Sprint(i)])
	}
	return values, err
}

// addFrequency adds one wave's term to y: twice, for its conjugate, unless it has no mirror image on the last axis.
func addFrequency(y, x, weight []float64, wave []complex128, frequency, width int, noMirror bool) {
	nodes := len(wave)
	copies := 2.0
	if noMirror {
		copies = 1
	}
	for start := 0; start < len(x); start += nodes * width {
		for in := range width {
			var coefficient complex128
			for node, w := range wave {
				coefficient += complex(x[start+node*width+in], 0) * cmplx.Conj(w)
			}
			for out := range width {
				at := (frequency*width+in)*2*width + out
				for node, w := range wave {
					y[start+node*width+out] += copies * real(coefficient*complex(weight[at], weight[at+width])*w) / float64(nodes)
				}
			}
		}
	}
}

// plainSpectral is the documented formula, term by term. A 1D grid is one row, with k = 0 alone.
func plainSpectral(x, weight []float64, grid []int, width, modes int) []float64 {
	rows, columns, firstK, countK := 1, grid[0], 0, 1
	if len(grid) == 2 {
		rows, columns, firstK, countK = grid[0], grid[1], -modes, 2*modes
	}
	nodes := rows * columns
	y := make([]float64, len(x))
	for frequency := range modes * countK {
		l, k := frequency/countK, firstK+frequency%countK
		wave := make([]complex128, nodes)
		for node := range wave {
			wave[node] = cmplx.Rect(1, 2*math.Pi*(float64(k*(node/columns))/float64(rows)+float64(l*(node%columns))/float64(columns)))
		}
		addFrequency(y, x, weight, wave, frequency, width, l == 0 || 2*l == columns)
	}
	return y
}

func TestSpectralEqualsAPlainDFTAndItsFiniteDifferences(t *testing.T) {
	const batch, width = 2, 3
	// The last three hold 5 modes and no more.
	for _, grid := range [][]int{{15}, {16}, {17}, {15, 15}, {16, 16}, {17, 17}, {24, 40}, {8}, {10, 8}, {11, 9}} {
		for _, modes := range []int{4, 5} {
			dims := slices.Concat([]int{batch}, grid, []int{width})
			x, probe := seededNormals("x", dims...), seededNormals("probe", dims...)
			got, err := inFloat64(t, func(s *blocks.Scope, pass *trace.Pass) []*graph.Node {
				field := s.Constant(x, dims...)
				y := blocks.Spectral(s, field, modes)
				return append(graph.Gradient(graph.ReduceAllSum(graph.Mul(y, s.Constant(probe, dims...))), field, pass.Weights[0].Node), y)
			})
			if err != nil {
				t.Fatal(err)
			}
			weight := seededNormals("weight", len(got[1]))
			if miss := floats.Distance(got[2], plainSpectral(x, weight, grid, width, modes), math.Inf(1)); !(miss < 1e-12) {
				t.Errorf("grid %v, %d modes: the layer misses the plain DFT by %g", grid, modes, miss)
			}
			for i, values := range [][]float64{x, weight} {
				const h = 1e-3
				direction := seededNormals("direction", len(values))
				moved := func(step float64) float64 {
					floats.AddScaled(values, step, direction)
					return floats.Dot(probe, plainSpectral(x, weight, grid, width, modes))
				}
				want := (moved(h) - moved(-2*h)) / (2 * h)
				floats.AddScaled(values, h, direction)
				if slope := floats.Dot(got[i], direction); !(math.Abs(slope-want) < 1e-8*(1+math.Abs(want))) {
					t.Errorf("grid %v, %d modes, input %d: slope %g, finite difference %g", grid, modes, i, slope, want)
				}
			}
		}
	}
}

func TestSpectralRefusesModesThatTheGridCannotHold(t *testing.T) {
	for _, c := range []struct {
		grid  []int
		modes int
		want  string
	}{
		{[]int{16, 16}, 32, "32 modes do not fit along axis 0 of the grid (rows): its 16 points, padding included, hold at most 8"},
		{[]int{17, 40}, 9, "(rows): its 17 points, padding included, hold at most 8"},
		{[]int{40, 16}, 32, "axis 1 of the grid (columns): its 16 points, padding included, hold at most 9"},
		{[]int{15}, 9, "axis 0 of the grid: its 15 points, padding included, hold at most 8"},
		{[]int{15}, 0, "0 modes"},
		{[]int{5, 8, 8}, 3, "axis 0 of the grid: its 5 points, padding included, hold at most 2"},
		{[]int{8, 7, 8}, 4, "axis 1 of the grid: its 7 points, padding included, hold at most 3"},
		{[]int{8, 8, 5}, 4, "axis 2 of the grid: its 5 points, padding included, hold at most 3"},
		{[]int{2, 2, 2, 2}, 1, "this one has 4"},
	} {
		_, err := inFloat64(t, func(s *blocks.Scope, _ *trace.Pass) []*graph.Node {
			dims := slices.Concat([]int{1}, c.grid, []int{2})
			return []*graph.Node{blocks.Spectral(s, s.Constant(seededNormals("x", dims...), dims...), c.modes)}
		})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("grid %v: got %v, want %q", c.grid, err, c.want)
		}
	}
}

// onCoarseNodes applies a layer to f on a square of n² nodes, spaced 1/intervals, and keeps every stride-th.
func onCoarseNodes(t *testing.T, n, intervals, stride int, f func(x, y float64) float64, layer func(*blocks.Scope, blocks.Input) *graph.Node) []float64 {
	field, axis := make([]float64, n*n), floats.Span(make([]float64, n), 0, 1)
	for node := range field {
		field[node] = f(float64(node/n)/float64(intervals), float64(node%n)/float64(intervals))
	}
	got, err := inFloat64(t, func(s *blocks.Scope, _ *trace.Pass) []*graph.Node {
		in := blocks.Input{Field: s.Constant(field, 1, n, n, 1), Outputs: 1, TrainedGrid: []int{32, 32},
			Axes: []*graph.Node{s.Constant(axis, 1, n), s.Constant(axis, 1, n)}}
		coarse := graph.AxisRange().Stride(stride)
		return []*graph.Node{graph.Slice(layer(s, in), graph.AxisRange(), coarse, coarse)}
	})
	if err != nil {
		t.Fatal(err)
	}
	return got[0]
}

func TestSpectralGivesTheSameValuesOnFinerPeriodicGrids(t *testing.T) {
	f := func(x, y float64) float64 { return math.Exp(math.Sin(2*math.Pi*x) * math.Cos(2*math.Pi*y+1)) }
	layer := func(s *blocks.Scope, in blocks.Input) *graph.Node { return blocks.Spectral(s, in.Field, 5) }
	coarse := onCoarseNodes(t, 32, 32, 1, f, layer)
	for _, n := range []int{64, 128} {
		if miss := floats.Distance(onCoarseNodes(t, n, n, n/32, f, layer), coarse, math.Inf(1)); !(miss < 1e-12) {
			t.Errorf("%d points differ from 32 by %g", n, miss)
		}
	}
}

// With both ends, 63, 125 and 249 nodes share those of 32; half open, 64, 128 and 256 do.
// The jump to the padding makes the order 1; with a fixed number of zeros it would be 0.
func TestPaddedFrameConvergesAsTheGridIsRefined(t *testing.T) {
	f := func(x, y float64) float64 { return math.Sin(2*x+1) * math.Exp(y) }
	for intervals, halfOpen := range map[int]bool{31: false, 32: true} {
		on := func(stride int, mix bool) []float64 {
			return onCoarseNodes(t, intervals*stride+32-intervals, intervals*stride, stride, f, func(s *blocks.Scope, in blocks.Input) *graph.Node {
				frame := blocks.FourierFrame{Input: in, Padding: 9, HalfOpen: halfOpen}
				v := frame.Lift(s, 3)
				if mix {
					v = frame.Mix(s, v, 5)
				}
				return frame.Project(s, v)
			})
		}
		if !floats.EqualApprox(on(1, false), on(2, false), 1e-12) {
			t.Errorf("half open %t: a shared node has two positions", halfOpen)
		}
		var gaps []float64
		previous := on(1, true)
		for _, stride := range []int{2, 4, 8} {
			next := on(stride, true)
			gaps, previous = append(gaps, floats.Distance(next, previous, 2)/floats.Norm(next, 2)), next
		}
		if !(gaps[0] < 0.1 && gaps[1] < 0.55*gaps[0] && gaps[2] < 0.55*gaps[1]) {
			t.Errorf("half open %t: successive grids differ by %.2g, want each gap half the last", halfOpen, gaps)
		}
	}
}
