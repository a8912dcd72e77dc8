// Package samples handles a set's arrays by name, whether they are in memory or on disk.
package samples

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Data is a [dataset.Data] whose parts are each a [dataset.Set] or a [Far].
type Data struct{ Train, Validation, Test dataset.Source }

// Held is data in memory.
func Held(data dataset.Data) Data { return Data{data.Train, data.Validation, data.Test} }

// The names of a set's arrays, as the store has them. Those of its Axes are "axis0" and so on.
const (
	Inputs, Params, Targets      = "inputs", "params", "targets"
	States, Points, TargetPoints = "states", "points", "target_points"
)

// Part is one of a set's arrays, which may be empty.
type Part struct {
	Name string
	*dataset.Array
	// Own says that it has a row for each sample, and is not shared.
	Own bool
}

// Parts lists a set's arrays, in the order in which they enter a digest.
func Parts(set *dataset.Set) []Part {
	parts := []Part{{Inputs, &set.Inputs, true}, {Params, &set.Params, true}, {Targets, &set.Targets, true}}
	for i := range set.Axes {
		parts = append(parts, Part{fmt.Sprint("axis", i), &set.Axes[i], len(set.Axes[i].Shape) == 2})
	}
	return append(parts, Part{States, &set.States, true},
		Part{Points, &set.Points, len(set.Points.Shape) == 3}, Part{TargetPoints, &set.TargetPoints, len(set.TargetPoints.Shape) == 3})
}

// Size is the number of values in an array of that shape.
func Size(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}

// Bytes is the memory of values, which is little-endian on every machine that oplab runs on.
func Bytes(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

// Far is a source whose samples are read when they are asked for.
type Far struct {
	// Form has the arrays that samples share, and of the others the shapes alone.
	Form dataset.Set
	// Read fills into from a sample's row of the named array, starting at an offset. It is called concurrently.
	Read func(name string, sample, offset int, into []float32) error
}

func (f Far) Len() int                   { return f.Form.Len() }
func (f Far) Geometry() dataset.Geometry { return f.Form.Geometry() }

func (f Far) Batch(samples ...int) (dataset.Set, error) { return f.Spans(samples, nil, 0) }

// readers is how many reads are under way at once, which a disk serves sooner than one after another.
const readers = 8

// Spans is Batch with only count states of each trajectory, from its start on. With no starts it has them all.
func (f Far) Spans(samples, starts []int, count int) (dataset.Set, error) {
	set := f.resized(len(samples))
	parts := slices.DeleteFunc(Parts(&set), func(p Part) bool { return !p.Own || p.Shape == nil })
	if starts != nil {
		set.States.Shape[1] = count
	}
	for _, p := range parts {
		*p.Array = dataset.Zeros(p.Shape...)
	}
	var reading errgroup.Group
	for reader := range min(readers, len(samples)) {
		reading.Go(func() error {
			for i := reader * len(samples) / min(readers, len(samples)); i < (reader+1)*len(samples)/min(readers, len(samples)); i++ {
				for _, p := range parts {
					offset := 0
					if p.Name == States && starts != nil {
						offset = starts[i] * Size(p.Shape[2:])
					}
					if err := f.Read(p.Name, samples[i], offset, p.At(i).Values); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return set, reading.Wait()
}

func (f Far) resized(count int) dataset.Set {
	set := f.Form
	set.Axes = slices.Clone(set.Axes)
	for _, p := range Parts(&set) {
		if p.Own && p.Shape != nil {
			p.Shape = append([]int{count}, p.Shape[1:]...)
		}
	}
	return set
}

// Pick is some of the samples, in that order.
func (f Far) Pick(samples []int) Far {
	return Far{f.resized(len(samples)), func(name string, sample, offset int, into []float32) error {
		return f.Read(name, samples[sample], offset, into)
	}}
}

// FormOf is a source's Form. That of a set is the set.
func FormOf(source dataset.Source) dataset.Set {
	if far, is := source.(Far); is {
		return far.Form
	}
	return source.(dataset.Set)
}

// Each visits one of the source's arrays: a sample's row at a time, or whole if it is shared. The values are only lent.
func Each(source dataset.Source, p Part, visit func(values []float32) error) (err error) {
	far, is := source.(Far)
	if !p.Own || p.Shape == nil {
		return visit(p.Values)
	}
	var row []float32
	if is {
		row = make([]float32, Size(p.Shape[1:]))
	}
	for i := 0; i < p.Len() && err == nil; i++ {
		if is {
			err = far.Read(p.Name, i, 0, row)
		} else {
			row = p.At(i).Values
		}
		if err == nil {
			err = visit(row)
		}
	}
	return err
}

// Head is a source's first n samples in memory, or all when it has fewer.
func Head(source dataset.Source, n int) (dataset.Set, error) {
	if set, held := source.(dataset.Set); held && n >= set.Len() {
		return set, nil
	}
	rows := make([]int, max(min(n, source.Len()), 0))
	for i := range rows {
		rows[i] = i
	}
	return source.Batch(rows...)
}

// InMemory is all of a source's samples, if there is room for them.
func InMemory(source dataset.Source) (dataset.Set, error) {
	if set, held := source.(dataset.Set); held {
		return set, nil
	}
	if err := spec.CheckRoom(float64(source.Len()) * float64(source.Geometry().Values())); err != nil {
		return dataset.Set{}, err
	}
	return Head(source, source.Len())
}
