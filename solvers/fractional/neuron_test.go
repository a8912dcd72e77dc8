package fractional

import (
	"math"
	"testing"
)

var steadyCurrent = Pulses{{0, math.Inf(1), 1}}

func TestClassicalNeuronFiresRegularly(t *testing.T) {
	n := Neuron{Alpha: 1, Tau: .1, R: 2, Threshold: 1, Reset: .5}
	var want []float64
	for time := .1 * math.Ln2; time < 1; time += .1 * math.Log(1.5) {
		want = append(want, time)
	}
	for _, steps := range []int{1, 7, 1000} {
		near(t, steps, must(n.SolvePulses(Uniform(1, steps), steadyCurrent)).Spikes, want, 1e-10)
	}
}

func TestFiringNeuronMeetsItsClosedForm(t *testing.T) {
	for _, alpha := range []float64{.5, .9} {
		n := Neuron{Alpha: alpha, Tau: .2, R: 2, Threshold: 1, Reset: -.2}
		e, mesh := Equation{Alpha: alpha, Mu: -1 / n.Tau}, Uniform(1, 50)
		trace := must(n.Solve(mesh, evaluate(mesh, func(t float64) float64 { return 1 + t })))
		voltage := func(t float64) float64 {
			v := n.R / n.Tau * (e.power(0, t) + e.power(1, t))
			for _, spike := range trace.Spikes {
				if spike < t {
					v += (n.Reset - n.Threshold) * e.power(-alpha, t-spike)
				}
			}
			return v
		}
		if len(trace.Spikes) < 5 {
			t.Fatalf("%+v fired at %v only", n, trace.Spikes)
		}
		near(t, n, trace.Voltage, evaluate(mesh, voltage), 1e-9)
		near(t, n, evaluate(trace.Spikes, voltage), evaluate(trace.Spikes, func(float64) float64 { return n.Threshold }), 1e-9)
	}
}

func TestNeuronByL1ApproachesExact(t *testing.T) {
	mesh, current := must(Segmented([]float64{0, .1, .11, .2}, []int{4, 100, 100}, 3)), Pulses{{.1, .11, .1}}
	n := Neuron{Alpha: .641, Tau: .0255, R: 5.1}
	exact := must(n.SolvePulses(mesh, current)).Voltage
	near(t, "peak", exact[104:105], []float64{.3969}, 5e-5)
	n.Method = L1
	near(t, n, must(n.SolvePulses(mesh, current)).Voltage, exact, 2e-3)
}

func TestBadNeurons(t *testing.T) {
	for want, n := range map[string]Neuron{
		"Tau is -1":       {Alpha: .5, Tau: -1},
		"R is -1":         {Alpha: .5, R: -1},
		"Threshold is -5": {Alpha: .5, Threshold: -5},
		"Reset is 2":      {Alpha: .5, Threshold: 1, Reset: 2},
		"use Exact":       {Alpha: .5, Threshold: 1, Method: L1},
		"fires too fast":  {Alpha: .1, Tau: .01, Threshold: .5},
	} {
		wantError(t, failure(n.SolvePulses(Uniform(1, 10), steadyCurrent)), want)
	}
}
