package blocks_test

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
)

// plainVolumeSpectral is the documented formula on a 3D grid, term by term.
func plainVolumeSpectral(x, weight []float64, grid []int, width, modes int) []float64 {
	nodes, y := grid[0]*grid[1]*grid[2], make([]float64, len(x))
	for frequency := range 4 * modes * modes * modes {
		l, k1, k0 := frequency/(4*modes*modes), frequency/(2*modes)%(2*modes)-modes, frequency%(2*modes)-modes
		wave := make([]complex128, nodes)
		for node := range wave {
			i0, i1, i2 := node/(grid[1]*grid[2]), node/grid[2]%grid[1], node%grid[2]
			wave[node] = cmplx.Rect(1, 2*math.Pi*(float64(k0*i0)/float64(grid[0])+float64(k1*i1)/float64(grid[1])+float64(l*i2)/float64(grid[2])))
		}
		addFrequency(y, x, weight, wave, frequency, width, l == 0 || 2*l == grid[2])
	}
	return y
}

func TestSpectralOnAVolumeEqualsAPlainDFT(t *testing.T) {
	const batch, width = 2, 4
	// The second grid holds 3 modes and no more, along every axis.
	for modes, grid := range map[int][]int{2: {5, 7, 9}, 3: {6, 6, 4}} {
		dims := slices.Concat([]int{batch}, grid, []int{1})
		got, err := inFloat64(t, func(s *blocks.Scope, _ *trace.Pass) []*graph.Node {
			in := blocks.Input{Field: s.Constant(seededNormals("x", dims...), dims...), TrainedGrid: grid}
			for _, n := range grid {
				in.Axes = append(in.Axes, s.Constant(floats.Span(make([]float64, n), 0, 1), 1, n))
			}
			frame, bare := blocks.FourierFrame{Input: in}, blocks.FourierFrame{Input: in, NoPointwise: true}
			v := frame.Lift(s, width)
			return []*graph.Node{frame.Field(v), blocks.Spectral(s.In("spectral"), frame.Field(v), modes),
				frame.Field(bare.Mix(s, v, modes)), frame.Field(frame.Mix(s, v, modes))}
		})
		if err != nil {
			t.Fatal(err)
		}
		x, bias, matrix := got[0], seededNormals("pointwise/bias", width), seededNormals("pointwise/weight", width, width)
		want := plainVolumeSpectral(x, seededNormals("spectral/weight", modes, 2*modes, 2*modes, width, 2, width), grid, width, modes)
		check := func(name string, got []float64) {
			if miss := floats.Distance(got, want, math.Inf(1)); !(miss < 1e-11) {
				t.Errorf("grid %v: %s misses the plain DFT by %g", grid, name, miss)
			}
		}
		check("Kx", got[1])
		for at := range want {
			want[at] += bias[at%width]
		}
		check("Kx + b", got[2])
		for at := range want {
			for in := range width {
				want[at] += x[at-at%width+in] * matrix[in*width+at%width]
			}
		}
		check("Kx + b + Wx", got[3])
	}
}
