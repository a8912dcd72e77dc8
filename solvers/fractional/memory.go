package fractional

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
)

// A memory is an equation's kernel as a sum of exponentials. Each term is an
// ordinary equation y′ = −(rate + σ)·y + weight·f that can be stepped exactly,
// and u is the sum of the y.
type memory struct {
	sigma   float64
	modes   []mode
	initial []float64 // each y at the start, when u₀ = 1
	times   []float64 // each 1/(rate + σ)
	pole    pole

	// Modes that forget within the shortest step need no state. Together they
	// add instant·f − lag·shortest·f′ to u.
	instant, lag, shortest float64
}

// newMemory is accurate for steps of at least shortest, up to the time longest.
func newMemory(e Equation, shortest, longest float64) (*memory, error) {
	m := &memory{sigma: e.Sigma, pole: findPole(e.Alpha, e.Mu), shortest: shortest}
	if e.Alpha == 1 {
		return m, nil
	}
	slowest, fastest := 1/longest, max(1/shortest, e.Sigma)
	if slowest < 1e-280 || fastest > 1e280 {
		return nil, fmt.Errorf("the time scales run from %g to %g, outside the range 1e-280 to 1e280; change the unit of time, or grade the mesh less", 1/fastest, longest)
	}
	all := spectrum(e.Alpha, e.Mu, math.Log(slowest)-forgotten, math.Log(fastest)+forgotten)
	constant, _ := tails(e.Alpha, e.Mu, all, m.pole, slowest)
	_, m.instant = tails(e.Alpha, e.Mu, all, m.pole, fastest)

	firstAbove := func(rate float64) int {
		return slices.IndexFunc(all, func(m mode) bool { return m.rate > rate })
	}
	slow, fast := firstAbove(slowest), firstAbove(30/shortest)
	m.modes = condense(append(all[:slow:slow], mode{0, constant}), slowest)
	m.modes = append(m.modes, all[slow:fast]...)

	// The response to u₀ = 1 is e^(−σt)·(1 + μ∫K), with K untempered. Its
	// constant part rides on one more mode, which the forcing does not reach.
	level := 1 - m.pole.initial + e.Mu*m.instant
	for _, mode := range m.modes {
		m.initial = append(m.initial, -e.Mu*mode.weight/mode.rate)
		level += e.Mu * mode.weight / mode.rate
	}
	for _, mode := range all[fast:] {
		rate := mode.rate + e.Sigma
		m.instant += mode.weight / rate
		m.lag += mode.weight / rate / (rate * shortest)
		level += e.Mu * (mode.weight / mode.rate)
	}
	m.modes, m.initial = append(m.modes, mode{}), append(m.initial, level)
	for _, mode := range m.modes {
		m.times = append(m.times, 1/(mode.rate+e.Sigma))
	}
	return m, nil
}

// A state holds the y of every mode: all that the past leaves to the future.
type state struct {
	modes []float64
	pole  complex128
}

func (m *memory) newState(u0 float64) state {
	s := state{modes: make([]float64, len(m.modes))}
	m.kick(&s, u0)
	return s
}

// kick adds a free solution that starts now, from the value jump.
func (m *memory) kick(s *state, jump float64) {
	for k, y := range m.initial {
		s.modes[k] += jump * y
	}
	s.pole += complex(jump*m.pole.initial, 0)
}

// flush zeroes modes that have all but decayed. Left alone they would stick at
// subnormal numbers, on which arithmetic is many times slower.
func (s *state) flush() {
	const negligible = 1e-280
	for k, y := range s.modes {
		if math.Abs(y) < negligible {
			s.modes[k] = 0
		}
	}
	if cmplx.Abs(s.pole) < negligible {
		s.pole = 0
	}
}
