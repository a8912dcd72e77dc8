// Package dataset holds samples of an operator as arrays, and their splits.
package dataset

import (
	"fmt"
	"slices"
)

// Array is a tensor of float32 values in row-major order, as NumPy's default.
type Array struct {
	Shape  []int
	Values []float32
}

// Zeros is a new array of the given shape.
func Zeros(shape ...int) Array {
	return Array{Shape: slices.Clone(shape), Values: make([]float32, size(shape))}
}

// NewArray copies row-major values. With no shape, the array has one axis.
func NewArray(values []float64, shape ...int) Array {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	a := Array{Shape: slices.Clone(shape), Values: make([]float32, len(values))}
	for i, v := range values {
		a.Values[i] = float32(v)
	}
	return a
}

func size(shape []int) int {
	n := 1
	for _, dim := range shape {
		n *= dim
	}
	return n
}

// Len is the size of the first axis, and 0 for an empty array.
func (a Array) Len() int {
	if len(a.Shape) == 0 {
		return 0
	}
	return a.Shape[0]
}

// At is the part of a at the given leading indices. It shares a's values and,
// like a slice, panics on an index out of range.
func (a Array) At(indices ...int) Array {
	for _, i := range indices {
		if i < 0 || i >= a.Len() {
			panic(fmt.Sprintf("index %d is out of range for an array of shape %v", i, a.Shape))
		}
		n := size(a.Shape[1:])
		a = Array{Shape: a.Shape[1:], Values: a.Values[i*n : (i+1)*n : (i+1)*n]}
	}
	return a
}

// Pick copies the given entries of the first axis. An empty array stays empty.
func (a Array) Pick(rows ...int) Array {
	if a.Len() == 0 {
		return a
	}
	picked := Array{Shape: append([]int{len(rows)}, a.Shape[1:]...), Values: make([]float32, 0, len(rows)*size(a.Shape[1:]))}
	for _, i := range rows {
		picked.Values = append(picked.Values, a.At(i).Values...)
	}
	return picked
}

// Channel copies one entry of the last axis, and drops that axis.
func (a Array) Channel(c int) Array {
	last := len(a.Shape) - 1
	if last < 0 || c < 0 || c >= a.Shape[last] {
		panic(fmt.Sprintf("channel %d is out of range for an array of shape %v", c, a.Shape))
	}
	channel := Zeros(a.Shape[:last]...)
	for i := range channel.Values {
		channel.Values[i] = a.Values[i*a.Shape[last]+c]
	}
	return channel
}

// Floats copies the values as float64, for solvers and figures.
func (a Array) Floats() []float64 {
	values := make([]float64, len(a.Values))
	for i, v := range a.Values {
		values[i] = float64(v)
	}
	return values
}

// Rows copies the values as float64, one row for each entry of the first axis.
func (a Array) Rows() [][]float64 {
	rows := make([][]float64, a.Len())
	for i := range rows {
		rows[i] = a.At(i).Floats()
	}
	return rows
}

// String gives the shape, not the values.
func (a Array) String() string { return fmt.Sprintf("array of shape %v", a.Shape) }
