package fractional

import (
	"math"
	"math/cmplx"
)

// The untempered kernel has the Laplace transform 1/(p^α − μ). Folding the
// inversion contour onto the negative axis gives
//
//	K(t) = ∫₀^∞ ρ(r)·e^(−rt) dr + a residue if μ > 0,
//	ρ(r) = sin(πα)/π · r^α / |r^α·e^(iπα) − μ|²,
//
// and the trapezoidal rule in ln r turns that into a sum of exponentials, with
// an error of about e^(−π²/logStep).
const (
	logStep = math.Ln2 / 2
	// forgotten is the x beyond which e^(−x) is lost in rounding.
	forgotten = 37
	// slowModes exponentials interpolate e^(−rt) to 1e-14 for all r·t ≤ 1.
	slowModes = 11
)

// A mode is one term weight·e^(−rate·t) of the untempered kernel.
type mode struct{ rate, weight float64 }

// A pole is the term Re[weight·e^(−rate·t)] that the rule cannot supply. Its
// share of the response to u₀ = 1 is initial·Re e^(−rate·t).
type pole struct {
	rate, weight complex128
	initial      float64
}

// findPole returns the residue at p^α = μ. For μ > 0 it is the growing part of
// the solution. For μ < 0 it lies just behind the branch cut when α is near 1,
// where ρ has a peak too sharp for any fixed step; the rule's error from that
// peak is a known fraction of the residue, provided that the peak falls midway
// between two nodes.
func findPole(alpha, mu float64) pole {
	if alpha == 1 {
		return pole{rate: complex(-mu, 0), weight: 1, initial: 1}
	}
	// The residue is p^(1−α)/α·e^(pt), and p^(1−α) = p/μ.
	ratio, share := complex(math.Pow(math.Abs(mu), (1-alpha)/alpha), 0), 1.0
	switch {
	case mu == 0 || mu < 0 && alpha <= 2.0/3:
		return pole{}
	case mu < 0:
		depth := math.Pi * (1 - alpha) / alpha
		ratio *= cmplx.Rect(1, depth)
		share = 2 / (1 + math.Exp(2*math.Pi*depth/logStep))
	}
	return pole{rate: ratio * complex(-mu, 0), weight: ratio * complex(share/alpha, 0), initial: share / alpha}
}

// spectrum returns the rule's nodes with rates from e^lo to e^hi, in order.
func spectrum(alpha, mu, lo, hi float64) []mode {
	peak := 0.0
	if mu < 0 && alpha > 2.0/3 {
		peak = math.Log(-mu) / alpha
	}
	sin, cos := math.Sin(math.Pi*min(alpha, 1-alpha)), math.Cos(math.Pi*alpha)
	modes := make([]mode, 0, int((hi-lo)/logStep)+2)
	for k := math.Floor((lo - peak) / logStep); peak+k*logStep < hi; k++ {
		x := peak + (k+0.5)*logStep
		rate, power := math.Exp(x), math.Exp(alpha*x)
		distance := math.Hypot(power-mu*cos, mu*sin)
		modes = append(modes, mode{rate, logStep / math.Pi * (power / distance) * (sin / distance) * rate})
	}
	return modes
}

// tails returns what the modes and the pole leave out at the two ends of the
// spectrum: a weight at rate 0, and an instant response. Both ends decay too
// slowly to sum when α is near 0 or 1, but they are the only unknowns in
//
//	1/(p^α − μ) = Σ weight/(p + rate) + constant/p + instant,
//
// which is two real equations at p = (1 + i)·scale.
func tails(alpha, mu float64, modes []mode, pole pole, scale float64) (constant, instant float64) {
	p := complex(scale, scale)
	rest := 1 / (cmplx.Pow(p, complex(alpha, 0)) - complex(mu, 0))
	rest -= (pole.weight/(p+pole.rate) + cmplx.Conj(pole.weight)/(p+cmplx.Conj(pole.rate))) / 2
	for _, m := range modes {
		rest -= complex(m.weight, 0) / (p + complex(m.rate, 0))
	}
	return -2 * scale * imag(rest), real(rest) + imag(rest)
}

// condense replaces any number of modes with rates up to limit by slowModes of
// them, by interpolating e^(−rt) in r at Chebyshev points.
func condense(modes []mode, limit float64) []mode {
	// moments[j] = Σ weight·T_j(x), where x maps the rates to [−1, 1].
	var moments [slowModes]float64
	for _, m := range modes {
		x := 2*m.rate/limit - 1
		previous, current := x, 1.0
		for j := range moments {
			moments[j] += m.weight * current
			previous, current = current, 2*x*current-previous
		}
	}
	condensed := make([]mode, slowModes)
	for k := range condensed {
		angle := math.Pi * (slowModes - 0.5 - float64(k)) / slowModes
		weight := moments[0]
		for j := 1; j < slowModes; j++ {
			weight += 2 * moments[j] * math.Cos(float64(j)*angle)
		}
		condensed[k] = mode{limit * (1 + math.Cos(angle)) / 2, weight / slowModes}
	}
	return condensed
}
