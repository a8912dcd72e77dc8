package fractional

import "fmt"

const (
	// spikeResolution is how closely a spike is located, as a share of the span.
	spikeResolution = 1e-13
	// maxSpikes, or one a node if that is more, stops runaway firing: the interval
	// between spikes shrinks like the 1/α-th power of the current.
	maxSpikes = 50_000
)

// fire solves e, the neuron's linear equation, with the threshold and reset.
func (n Neuron) fire(e Equation, t []float64, f forcing) (Trace, error) {
	resolution := min(shortestStep(t), spikeResolution*span(t))
	m, err := newMemory(e, resolution, span(t))
	if err != nil {
		return Trace{}, err
	}
	trace := Trace{Voltage: make([]float64, len(t))}
	now, trial := m.newState(0), m.newState(0)
	limit := max(maxSpikes, len(t))
	var tr transition
	for j := 1; j < len(t); j++ {
		f0, f1 := f(j)
		left := t[j] - t[j-1]
		slope := (f1 - f0) / left
		// ahead leaves in trial the state a time h from now, and returns v there.
		ahead := func(h float64) float64 {
			if tr.length != h {
				m.fill(&tr, h)
			}
			start := f1 - slope*left
			return tr.apply(&now, &trial, start, start+slope*h)
		}
		v := ahead(left)
		for v >= n.Threshold {
			wait := firstCrossing(ahead, n.Threshold, left, resolution)
			if ahead(wait)-n.Threshold > 0.01*(n.Threshold-n.Reset) || len(trace.Spikes) == limit {
				return Trace{}, fmt.Errorf("the neuron fires too fast near t = %g: the limits are %d spikes, located to %.1g; lower the current, or raise Alpha or Threshold", t[j]-left, limit, resolution)
			}
			now, trial, left = trial, now, left-wait
			m.kick(&now, n.Reset-n.Threshold)
			trace.Spikes = append(trace.Spikes, t[j]-left)
			if left < resolution {
				v, now, trial = n.Reset, trial, now // swapped back below
				break
			}
			v = ahead(left)
		}
		if !finite(v) {
			return Trace{}, overflowError(t[j])
		}
		now, trial, trace.Voltage[j] = trial, now, v
	}
	return trace, nil
}

// firstCrossing bisects for the time in (0, limit] at which v rises to level.
func firstCrossing(v func(float64) float64, level, limit, resolution float64) float64 {
	below, above := 0.0, limit
	for above-below > max(2*resolution, 1e-15*above) {
		if middle := (below + above) / 2; v(middle) >= level {
			above = middle
		} else {
			below = middle
		}
	}
	return above
}
