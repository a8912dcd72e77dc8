package device

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
)

// ProductError is the relative error of one float32 matrix product against
// float64: near 1e-7 at full precision, and above 1e-4 where a GPU uses TF32.
func (d *Device) ProductError() (float64, error) {
	const n = 128
	random := rand.New(rand.NewPCG(1, 2))
	a := make([]float32, n*n)
	for i := range a {
		a[i] = float32(random.NormFloat64())
	}
	square, err := graph.ExecOnce(d.Backend, func(x *graph.Node) *graph.Node { return graph.MatMul(x, x) },
		tensors.FromFlatDataAndDimensions(a, n, n))
	if err != nil {
		return 0, fmt.Errorf("multiplying two matrices on %s: %w", d.Description, err)
	}
	var difference, norm float64
	for at, got := range tensors.MustCopyFlatData[float32](square) {
		var want float64
		for k := range n {
			want += float64(a[at/n*n+k]) * float64(a[k*n+at%n])
		}
		difference, norm = math.Hypot(difference, float64(got)-want), math.Hypot(norm, want)
	}
	return difference / norm, nil
}
