package datafiles

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/kernelkit/internal/samples"
	"github.com/oplab/oplab/operators/dataset"
	"github.com/oplab/oplab/operators/device/disk"
)

// heldValues bounds an array that is kept in memory. A larger one is read again from its file, a sample
// at a time. Where that would be slow, as for compressed files or with the samples last, it goes to a scratch file.
var heldValues = 1 << 22

// slabValues is how many are read at once: more where each slab costs a pass over the file.
const slabValues, scatteredSlabValues = 1 << 21, 1 << 24

// table is a user's array as a set has it, [samples, …, channels] in float32, with every value checked.
type table struct {
	shape []int
	read  func(sample, offset int, into []float32) error
}

// rules say what an array may hold.
type rules struct {
	// role names the array in messages.
	role string
	// missing allows NaN. Points are where its values lie, if each sample has its own.
	missing bool
	points  *table
	// fewer lets a file have fewer points than others. Advice follows the message about a NaN.
	fewer  bool
	advice string
	// nonZero wants of each sample, or of each state from this one on, a value other than zero.
	nonZero bool
	from    int
}

// loader turns files into a table.
type loader struct {
	rules
	files  joined
	layout Layout
	shape  []int
	// peaks has each channel's largest size in the files' own precision.
	peaks []float64
}

func (j joined) load(ctx context.Context, l Layout, r rules) (*table, error) {
	if err := j.checkAlike(l, map[bool]string{true: "nx", false: "n"}[r.fewer]); err != nil {
		return nil, err
	}
	shape := j.shape(l)
	grid, channels := l.read(shape)
	if grid == nil && l != "nc" {
		return nil, fmt.Errorf("%s: an array of shape %s does not have the layout %s", j, arrays.FormatShape(shape), l)
	}
	d := loader{r, j, l, slices.Concat([]int{shape[l.index('n')]}, grid, []int{channels}), make([]float64, channels)}
	if j.isComplex() {
		d.shape[len(d.shape)-1] *= 2
	}
	keep, read, err := d.keeper()
	if err != nil {
		return nil, err
	}
	if err := d.scan(ctx, keep); err != nil {
		return nil, err
	}
	return &table{d.shape, read}, nil
}

// keeper chooses where the samples will be found again. Keep is given each in turn.
func (d loader) keeper() (keep func(row []float32) error, read func(sample, offset int, into []float32) error, err error) {
	each, along := samples.Size(d.shape[1:]), d.layout.index('n')
	if each*d.shape[0] <= heldValues {
		values := make([]float32, 0, each*d.shape[0])
		return func(row []float32) error { values = append(values, row...); return nil },
			func(sample, offset int, into []float32) error { copy(into, values[sample*each+offset:]); return nil }, nil
	}
	if !slices.ContainsFunc(d.files, func(p *piece) bool { return p.fileAxis(along) < 0 || !p.Direct(p.fileAxis(along)) }) {
		var sums []uint32
		for _, p := range d.files {
			p.kept = true
		}
		return func(row []float32) error { sums = append(sums, crc32.ChecksumIEEE(samples.Bytes(row))); return nil },
			func(sample, offset int, into []float32) error { return d.reread(sample, sums[sample], offset, into) }, nil
	}
	scratch, err := scratchFile()
	return func(row []float32) error {
			_, err := scratch.Write(samples.Bytes(row))
			return err
		}, func(sample, offset int, into []float32) error {
			_, err := scratch.ReadAt(samples.Bytes(into), 4*int64(sample*each+offset))
			return err
		}, err
}

// scratchFile has no name, so it goes when the process does. It is in oplab's home, as a temporary folder may be in memory.
func scratchFile() (*os.File, error) {
	folder, err := disk.Home("scratch")
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(folder, "samples-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// reread makes sure that a sample is still the one that was checked, and that the data's id was made of.
func (d loader) reread(sample int, sum uint32, offset int, into []float32) error {
	along, first := d.layout.index('n'), 0
	for _, p := range d.files {
		if sample >= first+p.shape[along] {
			first += p.shape[along]
			continue
		}
		a, err := p.slab(along, sample-first, 1)
		if err != nil {
			return err
		}
		field, err := d.convert(a, sample)
		if err == nil && crc32.ChecksumIEEE(samples.Bytes(field.Values)) != sum {
			err = fmt.Errorf("%s has changed since it was first read: ask again", p.name)
		}
		copy(into, field.Values[offset:])
		return err
	}
	return fmt.Errorf("%s have no sample %d", d.files, sample)
}

func (d loader) scan(ctx context.Context, keep func(row []float32) error) error {
	along, before := d.layout.index('n'), 0
	for _, p := range d.files {
		step := max(slabValues/samples.Size(d.shape[1:]), 1)
		if axis := p.fileAxis(along); axis >= 0 && !p.Direct(axis) {
			step = max(scatteredSlabValues/samples.Size(d.shape[1:]), 1)
		}
		for first := 0; first < p.shape[along]; first += step {
			if err := ctx.Err(); err != nil {
				return err
			}
			a, err := p.slab(along, first, min(step, p.shape[along]-first))
			if err != nil {
				return err
			}
			stride := samples.Size(a.Shape[d.layout.index('c')+1:])
			notePeaks(a, d.peaks, func(at int) int { return at / stride % len(d.peaks) })
			if err := checkPeaks(d.peaks, false); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			field, err := d.convert(a, before+first)
			for i := 0; i < field.Len() && err == nil; i++ {
				if err = d.check(field.At(i), p, before, first+i); err == nil {
					err = keep(field.At(i).Values)
				}
			}
			if err != nil {
				return err
			}
		}
		before += p.shape[along]
	}
	if err := checkPeaks(d.peaks, true); err != nil {
		return fmt.Errorf("%s: %w", d.files, err)
	}
	return nil
}

// convert gives some samples the table's shape, and NaN at the points that they lack.
func (d loader) convert(a arrays.Array, first int) (dataset.Array, error) {
	if d.files.isComplex() && !a.IsComplex() {
		a = arrays.New(a.Complex128s(), a.Shape...)
	}
	field, rank := d.layout.toField(a), len(d.shape)
	if !slices.Equal(field.Shape[1:], d.shape[1:]) {
		padded := dataset.Array{Shape: append([]int{field.Len()}, d.shape[1:]...)}
		for row := range slices.Chunk(field.Values, samples.Size(field.Shape[rank-2:])) {
			padded.Values = append(append(padded.Values, row...), slices.Repeat([]float32{nan}, samples.Size(d.shape[rank-2:])-len(row))...)
		}
		field = padded
	}
	if d.points != nil {
		field.Values = slices.Clone(field.Values) // they may be the file's own
	}
	for i := 0; d.points != nil && i < field.Len(); i++ {
		absent, err := d.points.absent(first + i)
		if err != nil {
			return field, err
		}
		for at, values := 0, field.At(i).Values; at < len(values); at++ {
			if absent[at/d.shape[rank-1]%len(absent)] {
				values[at] = nan
			}
		}
	}
	return field, nil
}

var nan = float32(math.NaN())

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

// absent marks the points that a sample lacks. It is nil for a nil table.
func (t *table) absent(sample int) ([]bool, error) {
	if t == nil {
		return nil, nil
	}
	points, absent := dataset.Zeros(t.shape[1:]...), make([]bool, t.shape[1])
	err := t.read(sample, 0, points.Values)
	for i := range absent {
		absent[i] = isNaN(points.Values[i*t.shape[2]])
	}
	return absent, err
}

// check names a sample by its place in its file, before the split gives it another.
func (d loader) check(row dataset.Array, p *piece, before, sample int) error {
	absent, err := d.points.absent(before + sample)
	if err != nil {
		return err
	}
	for at, v := range row.Values {
		switch {
		case v >= -math.MaxFloat32 && v <= math.MaxFloat32:
		case isNaN(v) && p.Ragged != "" && !d.fewer:
			return fmt.Errorf("%s: %s, and only samples with points of their own may differ so: slice them to one length", p.name, p.Ragged)
		case isNaN(v) && (d.missing || absent != nil && absent[at/d.shape[len(d.shape)-1]%len(absent)]):
		case len(d.files) > 1:
			return fmt.Errorf("%s holds %v in its sample %d: every value must be finite%s", p.name, v, sample, d.adviceOn(v))
		default:
			return fmt.Errorf("%s: %s hold %v in sample %d: every value must be finite%s", p.name, d.role, v, sample, d.adviceOn(v))
		}
	}
	return d.checkNotZero(row, p, sample)
}

func (d loader) adviceOn(v float32) string { return map[bool]string{true: d.advice}[isNaN(v)] }

func (d loader) checkNotZero(row dataset.Array, p *piece, sample int) error {
	isZero := func(a dataset.Array) bool {
		return !slices.ContainsFunc(a.Values, func(v float32) bool { return v > 0 || v < 0 })
	}
	zero := map[bool]string{true: "zero or missing", false: "zero"}[d.missing]
	if err := checkPeaks(d.peaks, true); err != nil && d.nonZero && isZero(row) {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	if d.nonZero && d.from == 0 && isZero(row) {
		return fmt.Errorf("%s: the target of sample %d is %s everywhere, so it has no relative error: leave that sample out", p.name, sample, zero)
	}
	for t := d.from; d.nonZero && t > 0 && t < row.Len(); t++ {
		if isZero(row.At(t)) {
			return fmt.Errorf("%s: state %d of sample %d is %s everywhere, so it has no relative error: leave that sample or that time out with a slice", p.name, t, sample, zero)
		}
	}
	return nil
}

// whole is a table in memory.
func (t *table) whole() (dataset.Array, error) {
	a := dataset.Zeros(t.shape...)
	for i := range a.Len() {
		if err := t.read(i, 0, a.At(i).Values); err != nil {
			return a, err
		}
	}
	return a, nil
}
