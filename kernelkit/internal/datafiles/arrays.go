package datafiles

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit/internal/arrays"
	"github.com/oplab/oplab/operators/dataset"
)

// ReadArray joins files as float32, with a last axis for the two parts of complex values.
func ReadArray(ctx context.Context, files ...string) (dataset.Array, error) {
	a, err := arrays.ReadJoined(ctx, files, os.Stderr)
	if err != nil {
		return dataset.Array{}, err
	}
	peak := []float64{0}
	notePeaks(a, peak, func(int) int { return 0 })
	if err := checkPeaks(peak, true); err != nil {
		return dataset.Array{}, fmt.Errorf("%s: %w", strings.Join(files, ", "), err)
	}
	return float32sOf(a), nil
}

// notePeaks raises each channel's peak to its largest finite size, where values have double precision.
func notePeaks(a arrays.Array, peaks []float64, channelOf func(at int) int) {
	note := func(at int, size float64) {
		if size <= math.MaxFloat64 {
			peaks[channelOf(at)] = max(peaks[channelOf(at)], size)
		}
	}
	switch a.DType() {
	case "float64":
		values, _ := a.Float64s() // it refuses only complex arrays
		for at, v := range values {
			note(at, math.Abs(v))
		}
	case "complex128":
		for at, z := range a.Complex128s() {
			note(at, max(math.Abs(real(z)), math.Abs(imag(z))))
		}
	}
}

// checkPeaks refuses values that float32 would turn into infinities and, once all are noted, a channel that it would turn into zeros.
func checkPeaks(peaks []float64, all bool) error {
	for _, peak := range peaks {
		if peak > math.MaxFloat32 || all && peak > 0 && peak < 1e-36 {
			return fmt.Errorf("values that reach %.2g lie outside the range of float32, in which models train: rescale them", peak)
		}
	}
	return nil
}

func float32sOf(a arrays.Array) dataset.Array {
	if !a.IsComplex() {
		values, _ := a.Float32s() // it refuses only complex arrays
		return dataset.Array{Shape: a.Shape, Values: values}
	}
	values := make([]float32, 0, 2*a.Len())
	for _, z := range a.Complex128s() {
		values = append(values, float32(real(z)), float32(imag(z)))
	}
	return dataset.Array{Shape: append(slices.Clone(a.Shape), 2), Values: values}
}
