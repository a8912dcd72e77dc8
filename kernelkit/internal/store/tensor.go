package store

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/nlpodyssey/safetensors"
)

// Tensor is an array in row-major order. An empty Shape is a scalar.
type Tensor struct {
	Shape []int
	// Data is a slice of float32, float64, int32, int64, uint8, uint32, uint64 or bool, or a [Stream].
	Data any
}

// Tensors is the content of one file, by name.
type Tensors map[string]Tensor

// Values returns the elements and shape of the named tensor, or an error if it
// is absent or its elements are not of type T.
func Values[T any](tensors Tensors, name string) ([]T, []int, error) {
	tensor, ok := tensors[name]
	if !ok {
		return nil, nil, fmt.Errorf("no stored tensor %q among %q", name, slices.Sorted(maps.Keys(tensors)))
	}
	values, ok := tensor.Data.([]T)
	if !ok {
		return nil, nil, fmt.Errorf("stored tensor %q is %T, not %T", name, tensor.Data, values)
	}
	return values, tensor.Shape, nil
}

// Elements go to and from disk as they lie in memory, with no copy: safetensors
// is little-endian, as is every machine that oplab runs on.
var elementTypes = map[safetensors.DType]reflect.Type{
	safetensors.F32:  reflect.TypeFor[float32](),
	safetensors.F64:  reflect.TypeFor[float64](),
	safetensors.I32:  reflect.TypeFor[int32](),
	safetensors.I64:  reflect.TypeFor[int64](),
	safetensors.U8:   reflect.TypeFor[uint8](),
	safetensors.U32:  reflect.TypeFor[uint32](),
	safetensors.U64:  reflect.TypeFor[uint64](),
	safetensors.BOOL: reflect.TypeFor[bool](),
}

func (tensors Tensors) encode(w io.Writer) error {
	views := make(map[string]view, len(tensors))
	for name, tensor := range tensors {
		if _, streamed := tensor.Data.(Stream); streamed {
			return tensors.encodeStreams(w)
		}
		if name == "__metadata__" {
			return fmt.Errorf("safetensors reserves the name %q", name)
		}
		var err error
		if views[name], err = tensor.view(); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	return safetensors.SerializeToWriter(views, nil, w)
}

// view is a [safetensors.View]. The library's own refuses scalars.
type view struct {
	dtype safetensors.DType
	shape []uint64
	data  []byte
}

func (v view) DType() safetensors.DType { return v.dtype }
func (v view) Shape() []uint64          { return v.shape }
func (v view) Data() []byte             { return v.data }
func (v view) DataLen() uint64          { return uint64(len(v.data)) }

func (t Tensor) view() (view, error) {
	for dtype, element := range elementTypes {
		if reflect.TypeOf(t.Data) != reflect.SliceOf(element) {
			continue
		}
		data, shape, count := reflect.ValueOf(t.Data), make([]uint64, len(t.Shape)), 1
		for i, n := range t.Shape {
			shape[i], count = uint64(n), count*n
		}
		if count != data.Len() || slices.ContainsFunc(t.Shape, func(n int) bool { return n < 0 }) {
			return view{}, fmt.Errorf("%d values do not fill shape %v", data.Len(), t.Shape)
		}
		return view{dtype, shape, unsafe.Slice((*byte)(data.UnsafePointer()), count*int(element.Size()))}, nil
	}
	return view{}, fmt.Errorf("cannot store %T: use a slice of float32, float64, int32, int64, uint8, uint32, uint64 or bool", t.Data)
}

// decodeTensors returns tensors that share data's memory.
func decodeTensors(data []byte) (Tensors, error) {
	file, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, err
	}
	tensors := make(Tensors, file.Len())
	for _, named := range file.Tensors() {
		element, ok := elementTypes[named.TensorView.DType()]
		if !ok {
			return nil, fmt.Errorf("tensor %q has the unknown type %s", named.Name, named.TensorView.DType())
		}
		tensor := Tensor{Data: reinterpret(named.TensorView.Data(), element)}
		for _, n := range named.TensorView.Shape() {
			tensor.Shape = append(tensor.Shape, int(n))
		}
		tensors[named.Name] = tensor
	}
	return tensors, nil
}

func reinterpret(raw []byte, element reflect.Type) any {
	if len(raw) == 0 {
		return reflect.MakeSlice(reflect.SliceOf(element), 0, 0).Interface()
	}
	if uintptr(unsafe.Pointer(&raw[0]))%element.Size() != 0 {
		raw = bytes.Clone(raw) // a fresh allocation is aligned for its size
	}
	return reflect.SliceAt(element, unsafe.Pointer(&raw[0]), len(raw)/int(element.Size())).Interface()
}
