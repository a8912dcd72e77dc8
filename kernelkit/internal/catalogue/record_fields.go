package catalogue

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/dataset"
)

// Fields is described in package experiment.
type Fields struct {
	Experiment string `json:"experiment"`
	// Labels are those of the experiment's problem.
	Labels spec.Labels `json:"labels"`
	Axes   [][]float64 `json:"axes"`
	// Misses has prediction − target under each variant's label, so that a small error keeps its digits.
	Inputs  packed            `json:"inputs"`
	Targets packed            `json:"targets"`
	Misses  map[string]packed `json:"misses"`
}

// packed is an array as a grey PNG, with a column for each node of the grid's last axis.
// A pixel g stands for Centre + Peak·t·|t|, where t = (g − 127)/127.
type packed struct {
	Shape  []int   `json:"shape"`
	Centre float64 `json:"centre"`
	Peak   float64 `json:"peak"`
	PNG    []byte  `json:"png"`
}

const greyMiddle = 127

// Keep adds a variant's predictions for a few samples to the record. An experiment's variants must share the samples.
func Keep(r *Record, e spec.Experiment, label string, set dataset.Set, predictions dataset.Array) (err error) {
	if !slices.Equal(predictions.Shape, set.Targets.Shape) || set.Len() == 0 {
		return fmt.Errorf("cannot keep predictions of shape %v for targets of shape %v", predictions.Shape, set.Targets.Shape)
	}
	fields := Fields{Experiment: e.Name, Labels: e.Problem.Labels(), Misses: map[string]packed{}}
	for axis := range set.Grid() {
		fields.Axes = append(fields.Axes, set.Coordinates(0, axis))
	}
	var faults [3]error
	fields.Inputs, faults[0] = pack(set.Inputs.Floats(), set.Inputs.Shape)
	fields.Targets, faults[1] = pack(set.Targets.Floats(), set.Targets.Shape)
	misses := predictions.Floats()
	floats.Sub(misses, set.Targets.Floats())
	fields.Misses[label], faults[2] = pack(misses, predictions.Shape)
	at := slices.IndexFunc(r.Fields, func(f Fields) bool { return f.Experiment == e.Name })
	switch err := errors.Join(faults[:]...); {
	case err != nil:
		return err
	case at < 0:
		r.Fields = append(r.Fields, fields)
	case !bytes.Equal(r.Fields[at].Targets.PNG, fields.Targets.PNG):
		return fmt.Errorf("%s has other test samples than the other variants of %s", label, e.Name)
	default:
		r.Fields[at].Misses[label] = fields.Misses[label]
	}
	return nil
}

// Samples are the kept inputs and targets.
func (f Fields) Samples() (set dataset.Set, err error) {
	var fault error
	set.Inputs, fault = f.Inputs.unpack()
	set.Targets, err = f.Targets.unpack()
	for _, axis := range f.Axes {
		set.Axes = append(set.Axes, dataset.NewArray(axis))
	}
	if err = errors.Join(fault, err); err == nil {
		err = set.Check()
	}
	return set, err
}

// Predictions are those of the variant with that label, for the kept samples.
func (f Fields) Predictions(label string) (dataset.Array, error) {
	misses, kept := f.Misses[label]
	if !kept || !slices.Equal(misses.Shape, f.Targets.Shape) {
		return dataset.Array{}, fmt.Errorf("the record has no predictions of %q for the samples of %s", label, f.Experiment)
	}
	predictions, fault := misses.unpack()
	targets, err := f.Targets.unpack()
	if err = errors.Join(fault, err); err != nil {
		return dataset.Array{}, err
	}
	for i, target := range targets.Values {
		predictions.Values[i] += target
	}
	return predictions, nil
}

// pixel places value i of an array [samples, grid…, channels]. Each channel has rows of its own, which compress better.
func pixel(i, size, channels int) int { return i%channels*(size/channels) + i/channels }

func pack(values []float64, shape []int) (packed, error) {
	p := packed{Shape: shape, Centre: stat.Mean(values, nil)}
	if p.Peak = max(floats.Max(values)-p.Centre, p.Centre-floats.Min(values), math.SmallestNonzeroFloat32); !(p.Peak < math.MaxFloat32) {
		return p, errors.New("a field to keep in the record is not finite")
	}
	columns, channels := shape[len(shape)-2], shape[len(shape)-1]
	picture := image.NewGray(image.Rect(0, 0, columns, len(values)/columns))
	for i, v := range values {
		t := math.Copysign(math.Sqrt(math.Abs(v-p.Centre)/p.Peak), v-p.Centre)
		picture.Pix[pixel(i, len(values), channels)] = uint8(math.Round(greyMiddle * (1 + t)))
	}
	var file bytes.Buffer
	err := png.Encode(&file, picture)
	p.PNG = file.Bytes()
	return p, err
}

func (p packed) unpack() (dataset.Array, error) {
	decoded, err := png.Decode(bytes.NewReader(p.PNG))
	picture, grey := decoded.(*image.Gray)
	size := 1.0
	for _, n := range p.Shape {
		size *= float64(max(n, 0))
	}
	if err != nil || !grey || len(p.Shape) < 3 || size != float64(len(picture.Pix)) {
		return dataset.Array{}, errors.Join(fmt.Errorf("a field of the record is not a grey picture of shape %v", p.Shape), err)
	}
	a := dataset.Zeros(p.Shape...)
	for i := range a.Values {
		t := float64(picture.Pix[pixel(i, len(a.Values), p.Shape[len(p.Shape)-1])])/greyMiddle - 1
		a.Values[i] = float32(p.Centre + p.Peak*t*math.Abs(t))
	}
	return a, nil
}
