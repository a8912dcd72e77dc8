package study

import (
	"slices"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/problems"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/analysis"
)

func TestThePaperPresetHasTheAuthorsPlane(t *testing.T) {
	e := catalogue.Named("helmholtz-7", spec.Paper).WithModel("fno").WithPath()
	samples := e.Problem.(problems.WaveProblem).Samples.Train
	if epochs := e.Recipe.Steps() * e.Recipe[0].Batch / samples; e.Snapshots != 100 || epochs != 100 {
		t.Errorf("%d snapshots of %d epochs", e.Snapshots, epochs)
	}
	plane, err := Resolve(Plane{}, e, analysis.Path{Coordinates: [][]float64{{-80, -40, 0}, {-5, 69, 0}}})
	if err != nil || plane.Samples != 0 || plane.Test || !slices.Equal(plane.A, Multiples(2.5, -36, 45)) || plane.B[0] != -50 || plane.B[48] != 70 || len(plane.B) != 49 {
		t.Errorf("got %+v (%v)", plane, err)
	}
}
