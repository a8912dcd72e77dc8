package fractional

import (
	"math"
	"math/cmplx"
)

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
	fade, perH := math.Exp(-m.sigma*h), 1/h
	var twoBack, oneBack float64 // e^(−rate·h) of earlier modes, where fit for squaring
	for k, mode := range m.modes {
		z, wh := (mode.rate+m.sigma)*h, mode.weight*h
		if z < seriesLimit {
			tr.modes[k] = seriesUpdate(z, wh, phi2(z))
			continue
		}
		// Above the condensed modes the rate doubles at every second one, so most
		// exponentials are squares. Squaring one near 1 would magnify its rounding.
		decay := 0.0
		if z < forgotten {
			if decay = twoBack * twoBack; decay == 0 || mode.rate == 0 {
				decay = math.Exp(-mode.rate * h)
			}
			if k >= slowModes && decay < 0.95 {
				twoBack, oneBack = oneBack, decay
			}
		}
		tr.modes[k] = directUpdate(m.times[k]*perH, wh, fade*decay)
	}
	if m.pole.initial == 0 {
		return
	}
	z, wh := (m.pole.rate+complex(m.sigma, 0))*complex(h, 0), m.pole.weight*complex(h, 0)
	if math.Abs(real(z))+math.Abs(imag(z)) < seriesLimit {
		tr.pole = seriesUpdate(z, wh, phi2(z))
	} else {
		tr.pole = directUpdate(1/z, wh, cmplx.Exp(-z))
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

// directUpdate takes 1/z and e^(−z).
func directUpdate[T float64 | complex128](inverse, wh, decay T) update[T] {
	phi1 := (1 - decay) * inverse
	return update[T]{decay - 1, wh * phi1, wh * (1 - phi1) * inverse}
}

// apply steps from one state into another, which may be the same, and returns u.
func (tr *transition) apply(from, to *state, f0, f1 float64) float64 {
	rise := f1 - f0
	to.pole = from.pole + (tr.pole.change*from.pole + tr.pole.level*complex(f0, 0) + tr.pole.rise*complex(rise, 0))
	u := real(to.pole) + tr.instant*f1 - tr.lag*rise
	before, after := from.modes[:len(tr.modes)], to.modes[:len(tr.modes)]
	for k := range tr.modes {
		c, y := &tr.modes[k], before[k]
		y += c.change*y + (c.level*f0 + c.rise*rise)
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
