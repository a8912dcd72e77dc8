package datafiles

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

// joined is the arrays of files that follow each other along their samples. They are open, and not yet read.
type joined []*piece

// piece is one of them. Its shape is the array's, but for axes of length 1 that the file leaves out or has spare.
type piece struct {
	*arrays.Lazy
	name  string
	shape []int
	// kept says that its samples will be read from it later.
	kept bool
}

func openJoined(ctx context.Context, specs []string) (j joined, err error) {
	for _, spec := range specs {
		lazy, err := arrays.Open(ctx, spec, os.Stderr)
		if err == nil {
			j = append(j, &piece{Lazy: lazy, name: spec, shape: lazy.Shape})
			err = j.checkLast()
		}
		if err != nil {
			j.close()
			return nil, err
		}
	}
	return j, nil
}

func (j joined) checkLast() error {
	switch first, last := j[0], j[len(j)-1]; {
	case len(last.shape) == 0 || slices.Contains(last.shape, 0):
		return fmt.Errorf("%s has the shape %s, so it holds no samples", last.name, arrays.FormatShape(last.shape))
	case len(last.shape) != len(first.shape):
		return first.unlike(last)
	case !arrays.SameColumns(first.Columns, last.Columns):
		return fmt.Errorf("%s has the columns %q and %s has %q: give them the same, or pick them as FILE:A,B", first.name, first.Columns, last.name, last.Columns)
	}
	return nil
}

func (p *piece) unlike(other *piece) error {
	return fmt.Errorf("%s is %s and %s is %s: files that are joined may differ only in their number of samples, and of points",
		p.name, arrays.FormatShape(p.Shape), other.name, arrays.FormatShape(other.Shape))
}

func (j joined) close() {
	for _, p := range j {
		if !p.kept {
			p.Close()
		}
	}
}

func (j joined) String() string {
	var names []string
	for _, p := range j {
		names = append(names, p.name)
	}
	return strings.Join(names, ", ")
}

func (j joined) isComplex() bool { return slices.ContainsFunc(j, (*piece).IsComplex) }

// shape sums the axis of samples, and has the longest of each other. That axis is the first, unless a layout that fits says otherwise.
func (j joined) shape(l Layout) []int {
	shape, along := make([]int, len(j[0].shape)), 0
	if len(l) == len(shape) {
		along = max(l.index('n'), 0)
	}
	for _, p := range j {
		for axis, n := range p.shape {
			if axis == along {
				shape[axis] += n
			} else {
				shape[axis] = max(shape[axis], n)
			}
		}
	}
	return shape
}

// checkAlike allows pieces to differ along the named axes.
func (j joined) checkAlike(l Layout, axes string) error {
	for _, p := range j {
		for axis, n := range p.shape {
			if n != j[0].shape[axis] && !strings.Contains(axes, string(l[axis])) {
				return j[0].unlike(p)
			}
		}
	}
	return nil
}

// insert gives every piece an axis of length 1.
func (j joined) insert(axis int) {
	for _, p := range j {
		p.shape = slices.Insert(slices.Clone(p.shape), axis, 1)
	}
}

// fileAxis is where the file has the samples, or −1 for a lone sample that has no such axis.
func (p *piece) fileAxis(along int) int {
	if slices.Equal(p.shape, p.Shape) {
		return along
	}
	longer := func(shape []int) (axes []int) {
		for axis, n := range shape {
			if n > 1 {
				axes = append(axes, axis)
			}
		}
		return axes
	}
	if at := slices.Index(longer(p.shape), along); at >= 0 {
		return longer(p.Shape)[at]
	}
	return -1
}

// slab reads some samples.
func (p *piece) slab(along, first, count int) (a arrays.Array, err error) {
	if axis := p.fileAxis(along); axis >= 0 {
		a, err = p.Slab(axis, first, count)
	} else {
		a, err = p.Slab(0, 0, p.Shape[0])
	}
	a.Shape = slices.Clone(p.shape)
	a.Shape[along] = count
	return a, err
}
