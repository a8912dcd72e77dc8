package lab_test

import (
	"errors"
	"math"
	"testing"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/lab"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/analysis"
	"github.com/oplab/oplab/operators/blocks"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/plotting"
)

// integrator is the trapezoid rule for c + ∫₀ᵗ f, so its kernel is that of D^α u = f at α = 1.
type integrator struct{}

func (integrator) Forward(s *blocks.Scope, in blocks.Input) *graph.Node {
	n := in.Grid()[0]
	part := func(x *graph.Node, from int) *graph.Node {
		return graph.SliceAxis(x, 1, graph.AxisRange(from, from+n-1))
	}
	f, t := graph.Squeeze(in.Field, -1), in.Axes[0]
	areas := graph.Mul(graph.Add(part(f, 0), part(f, 1)), graph.Sub(part(t, 1), part(t, 0)))
	sums := make([]float64, (n-1)*n) // [step, node]
	for at := range sums {
		if at/n < at%n {
			sums[at] = 0.5
		}
	}
	return graph.Add(graph.InsertAxes(blocks.Apply(areas, s.Constant(sums, n-1, n)), -1), s.Weight("c", blocks.Normal(1), 1, 1, 1))
}

func oneStep(t *testing.T, name string, model operators.Model) *lab.Run {
	e := experiment.Named(name, experiment.Smoke)
	e.Model, e.Recipe = model, fit.Recipe{{Steps: 1, Batch: 2}}
	return train(t, e)
}

func TestSensitivityOfAKnownKernel(t *testing.T) {
	run := oneStep(t, "smooth-1", integrator{})
	set := kernelkit.Must(lab.AtOrders(t.Context(), run.Experiment, []float64{0.3, 0.6, 1}, nil))
	s := kernelkit.Must(lab.MeasureSensitivity(t.Context(), run, set))
	for i, alpha := range []float64{0.3, 0.6, 1} {
		model, exact := s.Model[i], s.Exact[i]
		if math.Abs(model.Exponent()) > 1e-3 || math.Abs(exact.Exponent()-(alpha-1)) > 1e-3 || !(model.Leak() < 0.01 && exact.Leak() < 0.01) {
			t.Errorf("α = %v: exponents %v and %v, leaks %v and %v", alpha, model.Exponent(), exact.Exponent(), model.Leak(), exact.Leak())
		}
		if distance := model.Distance(exact); (distance < 1e-5) != (alpha == 1) {
			t.Errorf("α = %v: the distance is %v", alpha, distance)
		}
	}
	drawAll(t, s.Slider(), lab.SensitivityCurves(s, s))
	if row := kernelkit.Must(s.Table()()).(kernelkit.Table).Rows[1]; row[0] != "α = 0.6" || row[5] != s.Exact[1].Exponent() {
		t.Errorf("the row is %v", row)
	}
}

// The neuron starts at rest, so its kernel applied to its pulses must give its voltage.
func TestTheNeuronsKernelGivesItsTargets(t *testing.T) {
	run := oneStep(t, "lif-2", integrator{})
	set := kernelkit.Must(lab.AtOrders(t.Context(), run.Experiment, []float64{0.45}, nil))
	exact := kernelkit.Must(lab.MeasureSensitivity(t.Context(), run, set)).Exact[0]
	var heights, u mat.VecDense
	kernelkit.MustDo(heights.SolveVec(exact.Directions.Basis, mat.NewVecDense(set.Grid()[0], set.Inputs.Floats())))
	u.MulVec(exact.Responses, &heights)
	if want := set.Targets.Floats(); heights.Len() != 3 || floats.Distance(u.RawVector().Data, want, 2) > 1e-3*floats.Norm(want, 2) || exact.Leak() != 0 {
		t.Errorf("%d pulses with a leak of %v give\n%.4f, want\n%.4f", heights.Len(), exact.Leak(), u.RawVector().Data, want)
	}

	run.Experiment = experiment.Named("lif-1", experiment.Smoke)
	if _, err := lab.MeasureSensitivity(t.Context(), run, set); !errors.Is(err, analysis.ErrFixedForcing) {
		t.Errorf("a fixed forcing gave %v", err)
	}
}

func TestAttentionViewsOverBothOrders(t *testing.T) {
	run := oneStep(t, "smooth-3", operators.Transformer{Width: 8, Layers: 1})
	set := kernelkit.Must(lab.AtOrders(t.Context(), run.Experiment, []float64{0.8, 0.2}, []float64{0.1, 0.5}))
	sliders := kernelkit.Must(lab.AttentionSlider(run, set, 1)()).(kernelkit.Sliders)
	curves := sliders.Draw([]float64{0.2, 0.1}).(plotting.Grid).Panels[0].(plotting.Lines)
	if len(sliders.Knobs) != 2 || !floats.Equal(curves.Series[1].Y, set.Targets.At(2).Floats()) {
		t.Errorf("the knobs %v show %q at α = 0.2, σ = 0.1", sliders.Knobs, curves.Title)
	}
	drawAll(t, lab.FeatureMaps(run, set), lab.TokenWeights(run, set), lab.RelevantFeatures(run, set), lab.AttentionSlider(run, set.Pick(0, 0, 1, 3), 1))

	_, err := lab.AttentionSlider(run, set, 2)()
	wantError(t, err, "layers 1 to 1")
	_, err = lab.AtOrders(t.Context(), run.Experiment, []float64{0.5}, nil)
	wantError(t, err, "tempered")
	_, err = lab.AtOrders(t.Context(), experiment.Named("diffusion", experiment.Smoke), []float64{0.5}, nil)
	wantError(t, err, "in time alone")
}
