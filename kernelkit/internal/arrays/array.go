// Package arrays reads and writes users' data files.
//
// It reads .npy, .npz, safetensors and CSV itself, and MATLAB, HDF5 and PyTorch
// files through oplab's private Python. It writes .npy and CSV. Whatever the
// file's layout, an element is at the indices where NumPy, or for .mat MATLAB,
// shows it, and is returned in row-major order.
package arrays

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// Array is an array of numbers, held in the element type that its file had.
// Slices that go into [New] or come out of its methods may share its memory.
type Array struct {
	// Shape is empty for a scalar. A CSV file is always [rows, columns].
	Shape []int
	// Columns names a table's columns. It is nil for a CSV file with no header,
	// and for every other format.
	Columns []string

	source string // for messages
	dtype  dtype
	raw    []byte // row-major and little-endian, like every machine that oplab runs on
}

// New returns an array of values in row-major order. With no shape it is a vector.
func New[T float32 | float64 | complex128 | int64](values []T, shape ...int) Array {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	t := reflect.TypeFor[T]()
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(t.Size()))
	return Array{Shape: shape, source: "the array", dtype: dtype{t.Name()[0], int(t.Size())}, raw: raw}
}

// DType returns NumPy's name for the element type, such as "float32".
func (a Array) DType() string { return a.dtype.String() }

// IsComplex reports whether the elements are complex.
func (a Array) IsComplex() bool { return a.dtype.kind == 'c' }

// Len returns the number of elements.
func (a Array) Len() int { return len(a.raw) / max(a.dtype.size, 1) }

// Float64s returns the elements, with false and true as 0 and 1. It refuses a complex array.
func (a Array) Float64s() ([]float64, error) { return reals[float64](a) }

// Float32s is like Float64s, but rounds.
func (a Array) Float32s() ([]float32, error) { return reals[float32](a) }

// Complex128s returns the elements of a real or complex array.
func (a Array) Complex128s() []complex128 {
	switch a.dtype {
	case dtype{'c', 16}:
		return view[complex128](a.raw)
	case dtype{'c', 8}:
		return mapped(view[complex64](a.raw), func(z complex64) complex128 { return complex128(z) })
	}
	values, _ := a.Float64s()
	return mapped(values, func(x float64) complex128 { return complex(x, 0) })
}

func reals[T float32 | float64](a Array) ([]T, error) {
	switch a.dtype.String() {
	case "bool", "uint8":
		return convert[uint8, T](a.raw), nil
	case "uint16":
		return convert[uint16, T](a.raw), nil
	case "uint32":
		return convert[uint32, T](a.raw), nil
	case "uint64":
		return convert[uint64, T](a.raw), nil
	case "int8":
		return convert[int8, T](a.raw), nil
	case "int16":
		return convert[int16, T](a.raw), nil
	case "int32":
		return convert[int32, T](a.raw), nil
	case "int64":
		return convert[int64, T](a.raw), nil
	case "float16":
		return mapped(view[uint16](a.raw), func(bits uint16) T { return T(fromFloat16(bits)) }), nil
	case "float32":
		return convert[float32, T](a.raw), nil
	case "float64":
		return convert[float64, T](a.raw), nil
	}
	return nil, fmt.Errorf("%s is %s, and real numbers are needed here: save its real and imaginary parts as two channels or arrays", a.source, a.dtype)
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func convert[From, To number](raw []byte) []To {
	from := view[From](raw)
	if same, ok := any(from).([]To); ok {
		return same
	}
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = To(x)
	}
	return to
}

func mapped[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = f(x)
	}
	return to
}

// view returns raw as elements. Each raw starts an allocation, or came from elements, so is aligned.
func view[T any](raw []byte) []T {
	if len(raw) == 0 {
		return []T{}
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&raw[0])), len(raw)/int(reflect.TypeFor[T]().Size()))
}

// FormatShape spells a shape as "1000×16×16", or "scalar".
func FormatShape(shape []int) string {
	if len(shape) == 0 {
		return "scalar"
	}
	return strings.Join(mapped(shape, strconv.Itoa), "×")
}
