package bench

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

const productSize = 1024

// largeProduct measures the machine's rate in float32 matrix products.
var largeProduct = row{
	name:  "large matrix product",
	flops: 2 * productSize * productSize * productSize,
	ours: func(context.Context, string) (workload, error) {
		square := func() blas32.General {
			m := blas32.General{Rows: productSize, Cols: productSize, Stride: productSize, Data: make([]float32, productSize*productSize)}
			for i := range m.Data {
				m.Data[i] = 1
			}
			return m
		}
		a, c := square(), square()
		return workload{run: func() error {
			blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, a, a, 0, c)
			return nil
		}}, nil
	},
}
