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
	return m, nil
}

// An update is y ← y + change·y + level·f0 + rise·(f1 − f0). Keeping the change
// apart from 1 stops rounding from building up over millions of short steps.
type update[T float64 | complex128] struct{ change, level, rise T }

// A transition holds the updates for one length of step.
type transition struct {
	length       float64
	modes        []update[float64]
	pole         update[complex128]
	instant, lag float64
}

// fill makes tr the transition over a step h. With z = (rate + σ)·h,
//
//	change = e^(−z) − 1,   level = weight·h·φ₁,   rise = weight·h·φ₂,
//	φ₁ = (1 − e^(−z))/z,   φ₂ = (1 − φ₁)/z.
func (m *memory) fill(tr *transition, h float64) {
	if tr.modes == nil {
		tr.modes = make([]update[float64], len(m.modes))
	}
	tr.length, tr.instant, tr.lag = h, m.instant, m.lag*(m.shortest/h)
	for k, mode := range m.modes {
		z, wh := (mode.rate+m.sigma)*h, mode.weight*h
		switch {
		case z < seriesLimit:
			tr.modes[k] = seriesUpdate(z, wh, phi2(z))
		case z < forgotten:
			tr.modes[k] = directUpdate(z, wh, math.Exp(-z))
		default:
			tr.modes[k] = directUpdate(z, wh, 0)
		}
	}
	if m.pole.initial == 0 {
		return
	}
	z, wh := (m.pole.rate+complex(m.sigma, 0))*complex(h, 0), m.pole.weight*complex(h, 0)
	if math.Abs(real(z))+math.Abs(imag(z)) < seriesLimit {
		tr.pole = seriesUpdate(z, wh, phi2(z))
	} else {
		tr.pole = directUpdate(z, wh, cmplx.Exp(-z))
	}
}

// seriesLimit is the |z| below which φ₂ comes from its Taylor series.
const seriesLimit = 0.1

func phi2[T float64 | complex128](z T) T {
	q := z * z
	return 1.0/2 - z*(1.0/6) + q*(1.0/24-z*(1.0/120)+q*(1.0/720-z*(1.0/5040)+q*(1.0/40320-z*(1.0/362880))))
}

func seriesUpdate[T float64 | complex128](z, wh, phi2 T) update[T] {
	phi1 := 1 - z*phi2
	return update[T]{-z * phi1, wh * phi1, wh * phi2}
}

func directUpdate[T float64 | complex128](z, wh, decay T) update[T] {
	inverse := 1 / z
	phi1 := (1 - decay) * inverse
	return update[T]{decay - 1, wh * phi1, wh * (1 - phi1) * inverse}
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

// apply steps from one state into another, which may be the same, and returns u.
func (tr *transition) apply(from, to *state, f0, f1 float64) float64 {
	rise := f1 - f0
	to.pole = from.pole + (tr.pole.change*from.pole + tr.pole.level*complex(f0, 0) + tr.pole.rise*complex(rise, 0))
	u := real(to.pole) + tr.instant*f1 - tr.lag*rise
	before, after := from.modes[:len(tr.modes)], to.modes[:len(tr.modes)]
	for k := range tr.modes {
		c, y := &tr.modes[k], before[k]
		// A mode left to decay would reach subnormal numbers, which are slow.
		y += c.change*y + (c.level*f0 + c.rise*rise + 1e-300)
		after[k] = y
		u += y
	}
	return u
}

// gain returns how much the u of apply grows with f1.
func (tr *transition) gain() float64 {
	gain := real(tr.pole.rise) + tr.instant - tr.lag
	for _, c := range tr.modes {
		gain += c.rise
	}
	return gain
}
