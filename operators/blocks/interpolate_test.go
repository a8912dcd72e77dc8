package blocks_test

import (
	"math"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"

	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/internal/trace"
)

// The small grid is interpolated by a product, and the large one by gathering corners.
func TestInterpolateEqualsTheBilinearFormula(t *testing.T) {
	const batch, m, channels = 2, 4, 3
	at := []float64{0, 0, 1, 1, 0.5, 0.31, 0.999, 0.2, 1, 0, 0.07, 1, 0.6, 0.6, 0.25, 0.75}
	shares := [][2]int{{batch, batch}, {1, batch}, {batch, 1}} // samples of the field, and of the positions
	for _, grid := range [][2]int{{5, 4}, {37, 30}} {
		rows, columns := grid[0], grid[1]
		got := mustBuild(t, func(s *blocks.Scope, _ *trace.Pass) (results []*graph.Node) {
			for _, n := range shares {
				results = append(results, blocks.Interpolate(seededNode(s, "x", n[0], rows, columns, channels), s.Constant(at[:n[1]*m*2], n[1], m, 2)))
			}
			return results
		})
		x := seededNormals("x", batch, rows, columns, channels)
		for k, n := range shares {
			for entry := range batch * m * channels {
				sample, channel := entry/(m*channels), entry%channels
				point := at[entry/channels%(n[1]*m)*2:]
				u, v := point[0]*float64(rows-1), point[1]*float64(columns-1)
				i, j := min(int(u), rows-2), min(int(v), columns-2)
				u, v = u-float64(i), v-float64(j)
				node := func(i, j int) float64 { return x[((sample%n[0]*rows+i)*columns+j)*channels+channel] }
				want := (1-u)*((1-v)*node(i, j)+v*node(i, j+1)) + u*((1-v)*node(i+1, j)+v*node(i+1, j+1))
				if !(math.Abs(got[k][entry]-want) < 1e-12) {
					t.Errorf("grid %v, samples %v, entry %d: got %g, want %g", grid, n, entry, got[k][entry], want)
				}
			}
		}
	}
}
