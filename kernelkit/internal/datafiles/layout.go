package datafiles

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/operators/dataset"
)

// Layout is described in package experiment.
type Layout string

var layouts = []Layout{"nx", "nxc", "ncx", "nxy", "nxyc", "ncxy"}

// fewChannels is the longest axis that is taken for channels rather than a grid, when both would fit.
const fewChannels = 4

// read gives a shape's grid and its number of channels, or nil when the layout does not fit it.
func (l Layout) read(shape []int) (grid []int, channels int) {
	if len(l) != len(shape) {
		return nil, 0
	}
	channels = 1
	for i, axis := range l[1:] {
		if axis == 'c' {
			channels = shape[1+i]
		} else {
			grid = append(grid, shape[1+i])
		}
	}
	return grid, channels
}

func (l Layout) candidates() ([]Layout, error) {
	if l == "" {
		return layouts, nil
	}
	if !slices.Contains(layouts, l) {
		return nil, fmt.Errorf("the layout is %q: it must be one of %v", l, layouts)
	}
	return []Layout{l}, nil
}

// inferLayouts finds the reading of two shapes that puts them on one grid: of
// those with no short grid axis, if any, the one with the fewest channels.
func inferLayouts(inputs, targets []int, given [2]Layout) (best [2]Layout, err error) {
	ins, inFault := given[0].candidates()
	outs, outFault := given[1].candidates()
	if err := errors.Join(inFault, outFault); err != nil {
		return best, err
	}
	var lowest []int
	var rivals []string
	for _, in := range ins {
		for _, out := range outs {
			grid, channels := in.read(inputs)
			other, outputs := out.read(targets)
			if grid == nil || !slices.Equal(grid, other) {
				continue
			}
			cost := []int{0, channels + outputs}
			if slices.Min(grid) <= fewChannels {
				cost[0] = 1
			}
			if order := slices.Compare(cost, lowest); lowest == nil || order < 0 {
				best, lowest, rivals = [2]Layout{in, out}, cost, []string{string(in + "," + out)}
			} else if order == 0 {
				rivals = append(rivals, string(in+","+out))
			}
		}
	}
	shapes := fmt.Sprintf("inputs of shape %s and targets of shape %s", arrays.FormatShape(inputs), arrays.FormatShape(targets))
	switch {
	case lowest == nil:
		return best, fmt.Errorf("%s do not lie on one 1D or 2D grid: each must have samples first, in a layout such as nx, nxc, nxy or ncxy", shapes)
	case len(rivals) > 1:
		return best, fmt.Errorf("%s can be read in several ways: give the layouts as one of %s", shapes, strings.Join(rivals, " or "))
	}
	return best, nil
}

// place is where the file keeps a sample's node and channel.
func (l Layout) place(sample, node, channel, nodes, channels int) int {
	if l[1] == 'c' {
		return (sample*channels+channel)*nodes + node
	}
	return (sample*nodes+node)*channels + channel
}

// toField rearranges an array as [samples, grid…, channels].
func (l Layout) toField(a arrays.Array) (dataset.Array, error) {
	grid, channels := l.read(a.Shape)
	if grid == nil || a.Len() == 0 {
		return dataset.Array{}, fmt.Errorf("an array of shape %s does not have the layout %s, samples first", arrays.FormatShape(a.Shape), l)
	}
	nodes := a.Len() / a.Shape[0] / channels
	stride := l.place(0, 0, 1, nodes, channels)
	if err := checkRange(a, channels, func(at int) int { return at / stride % channels }); err != nil {
		return dataset.Array{}, err
	}
	values := float32sOf(a).Values
	parts := len(values) / a.Len() // 2 if it is complex
	field := dataset.Zeros(slices.Concat(a.Shape[:1], grid, []int{parts * channels})...)
	for at := range a.Len() {
		from := l.place(at/channels/nodes, at/channels%nodes, at%channels, nodes, channels)
		copy(field.Values[parts*at:], values[parts*from:parts*(from+1)])
	}
	return field, nil
}

// fromField is the inverse of toField.
func (l Layout) fromField(field dataset.Array, isComplex bool) arrays.Array {
	parts, last := 1, len(field.Shape)-1
	if isComplex {
		parts = 2
	}
	channels, shape := field.Shape[last]/parts, slices.Clone(field.Shape[:last])
	if at := strings.IndexByte(string(l), 'c'); at > 0 {
		shape = slices.Insert(shape, at, channels)
	}
	nodes := len(field.Values) / field.Len() / field.Shape[last]
	values := make([]float32, len(field.Values))
	for at := range len(values) / parts {
		to := l.place(at/channels/nodes, at/channels%nodes, at%channels, nodes, channels)
		copy(values[parts*to:], field.Values[parts*at:parts*(at+1)])
	}
	if !isComplex {
		return arrays.New(values, shape...)
	}
	joined := make([]complex128, len(values)/2)
	for i := range joined {
		joined[i] = complex(float64(values[2*i]), float64(values[2*i+1]))
	}
	return arrays.New(joined, shape...)
}
