package bench

import (
	"context"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/device"
)

const productSize = 2048

// largeProduct measures the rate of one large float32 matrix product in XLA.
var largeProduct = row{
	name:  "large matrix product",
	flops: 2 * productSize * productSize * productSize,
	ours: func(context.Context, string) (workload, error) {
		d, err := device.Open()
		if err != nil {
			return workload{}, err
		}
		// One row is fetched, to wait for the product without copying it.
		square, err := graph.NewExec(d.Backend, func(a *graph.Node) (product, firstRow *graph.Node) {
			product = graph.MatMul(a, a)
			return product, graph.Slice(product, graph.AxisElem(0))
		})
		a := tensors.FromScalarAndDimensions(float32(1), productSize, productSize)
		return workload{place: placeOf(d), run: func() error {
			product, firstRow, err := square.Exec2(a)
			if err == nil {
				err = firstRow.ConstFlatData(func(any) {})
			}
			if err == nil {
				err = product.FinalizeAll()
			}
			return err
		}}, err
	},
}
