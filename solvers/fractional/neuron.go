package fractional

import (
	"cmp"
	"fmt"
)

// A Neuron is the fractional leaky integrate-and-fire model
//
//	τ·D v = −v + R·I(t),   v(0) = 0,
//
// where D is the tempered Caputo derivative, and voltages are measured from
// rest. Without a Threshold it is linear.
//
// With one, the neuron fires when v reaches it, and v drops to Reset. The
// memory of the voltage before is kept, and the drop is not part of D v: it
// adds (Reset − Threshold)·e^(−σs)·E_α(−s^α/τ) to v a time s later. For α = 1
// that is the classical model. The threshold is tested at the nodes and at the
// edges of pulses, and a crossing is then located within the step.
type Neuron struct {
	Alpha float64 // the order α, with 0 < α ≤ 1
	Sigma float64 // the tempering σ ≥ 0
	Tau   float64 // the time constant τ = RC; zero means 1
	R     float64 // the resistance; zero means 1

	Threshold float64 // zero means that the neuron never fires
	Reset     float64 // the voltage after a spike, below Threshold

	Method Method // zero means Exact, which a Threshold needs
}

// A Trace is a neuron's response.
type Trace struct {
	Voltage []float64 // v at each node
	Spikes  []float64 // the times at which the neuron fired
}

// Solve returns the response at the times t to a current that has the given
// values there and is linear in between.
func (n Neuron) Solve(t, current []float64) (Trace, error) {
	f, err := sampled(current, len(t))
	if err = cmp.Or(checkMesh(t), err); err != nil {
		return Trace{}, err
	}
	return n.solve(t, f)
}

// SolvePulses returns the response at the times t to pulses of current, which
// are treated as by [Equation.SolvePulses].
func (n Neuron) SolvePulses(t []float64, current Pulses) (Trace, error) {
	if err := cmp.Or(checkMesh(t), current.check()); err != nil {
		return Trace{}, err
	}
	if n.Method != Exact {
		return n.Solve(t, current.At(t))
	}
	mesh, f := current.refine(t)
	trace, err := n.solve(mesh, f)
	if err != nil {
		return Trace{}, err
	}
	trace.Voltage = restrict(trace.Voltage, mesh, t)
	return trace, nil
}

func (n Neuron) solve(t []float64, current forcing) (Trace, error) {
	n.Tau, n.R = cmp.Or(n.Tau, 1), cmp.Or(n.R, 1)
	e := Equation{Alpha: n.Alpha, Sigma: n.Sigma, Mu: -1 / n.Tau, Method: n.Method}
	if err := cmp.Or(n.check(), e.check()); err != nil {
		return Trace{}, err
	}
	f := func(step int) (float64, float64) {
		i0, i1 := current(step)
		return n.R / n.Tau * i0, n.R / n.Tau * i1
	}
	if n.Threshold != 0 {
		return n.fire(e, t, f)
	}
	v, err := e.solveOnce(t, f)
	return Trace{Voltage: v}, err
}

func (n Neuron) check() error {
	switch {
	case n.Tau < 0 || !finite(n.Tau):
		return fmt.Errorf("the time constant Tau is %v; it must be positive and finite", n.Tau)
	case n.R < 0 || !finite(n.R):
		return fmt.Errorf("the resistance R is %v; it must be positive and finite", n.R)
	case n.Threshold < 0 || !finite(n.Threshold):
		return fmt.Errorf("the Threshold is %v; it is measured from rest, so it must be positive and finite, or zero for none", n.Threshold)
	case n.Threshold == 0:
		return nil
	case n.Reset >= n.Threshold || !finite(n.Reset):
		return fmt.Errorf("the Reset is %v; it must be finite and below the Threshold, %v", n.Reset, n.Threshold)
	case n.Method != Exact:
		return fmt.Errorf("the method %v cannot locate spikes; use Exact, or no Threshold", n.Method)
	}
	return nil
}
