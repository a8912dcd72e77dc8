package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/internal/trace"
)

func checkFilled(name string, a dataset.Array) error {
	if len(a.Values) != (shapes.Shape{Dimensions: a.Shape}).Size() {
		return fmt.Errorf("%s holds %d values, which do not fill its shape %v", name, len(a.Values), a.Shape)
	}
	return nil
}

func toTensor(a dataset.Array) *tensors.Tensor {
	return tensors.FromFlatDataAndDimensions(a.Values, a.Shape...)
}

func toTensors(arrays map[string]dataset.Array, prefix string) trace.Tensors {
	converted := trace.Tensors{}
	for name, a := range arrays {
		converted[prefix+name] = toTensor(a)
	}
	return converted
}

func toArray(t *tensors.Tensor) (dataset.Array, error) {
	values, err := trace.Floats(t)
	return dataset.Array{Shape: slices.Clone(t.Shape().Dimensions), Values: values}, err
}

// toArrays copies the tensors whose names have the prefix, and drops it.
func toArrays(from trace.Tensors, prefix string) (arrays map[string]dataset.Array, err error) {
	arrays = map[string]dataset.Array{}
	for name, t := range from {
		if name, ok := strings.CutPrefix(name, prefix); ok {
			if arrays[name], err = toArray(t); err != nil {
				return nil, err
			}
		}
	}
	return arrays, nil
}
