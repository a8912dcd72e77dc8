package fractional

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// l1Scheme replaces D u at node n by Σ_k c[k]·u_k, with k from 0 to n.
type l1Scheme struct {
	Equation
	t     []float64
	rises []float64   // t_k^α − t_{k−1}^α, for the correction
	table [][]float64 // c for each n, if tabulated
}

func newL1Scheme(e Equation, t []float64) (*l1Scheme, error) {
	s := &l1Scheme{Equation: e, t: t}
	for n := 1; n < len(t) && e.Mu > 0; n++ {
		// The implicit step divides by h^(−α)/Γ(2−α) − μ.
		if limit := math.Pow(e.Mu*math.Gamma(2-e.Alpha), -1/e.Alpha); t[n]-t[n-1] >= limit {
			return nil, fmt.Errorf("the step to t = %g is too long for %v with mu = %g; keep steps well below %.3g, or use the exact method", t[n], e.Method, e.Mu, limit)
		}
	}
	if e.Method == CorrectedL1 {
		s.rises = make([]float64, len(t))
		for k := 1; k < len(t); k++ {
			s.rises[k] = powerRise(t[k-1]-t[0], t[k]-t[k-1], e.Alpha)
		}
	}
	return s, nil
}

// powerRise returns (x + h)^p − x^p without cancellation, taking 0^p as 0.
func powerRise(x, h, p float64) float64 {
	if x == 0 {
		return math.Pow(h, p)
	}
	return math.Exp(p*math.Log(x)) * math.Expm1(p*math.Log1p(h/x))
}

// fill writes the weights of node n = len(c) − 1.
func (s *l1Scheme) fill(c []float64) {
	n, t := len(c)-1, s.t
	clear(c)
	scale := 1 / math.Gamma(2-s.Alpha)
	defect := math.Gamma(1 + s.Alpha) // D^α t^α, less what L1 makes of it
	for k := 1; k <= n; k++ {
		h := t[k] - t[k-1]
		a := scale * powerRise(t[n]-t[k], h, 1-s.Alpha) / h // multiplies u_k − u_{k−1}
		c[k] += a
		c[k-1] -= a
		if s.rises != nil {
			defect -= a * s.rises[k]
		}
	}
	if s.rises != nil {
		c[1] += defect / s.rises[1]
		c[0] -= defect / s.rises[1]
	}
	// Stepping e^(σt)·u would overflow; only ratios of that factor are needed.
	for k := 0; k < n && s.Sigma != 0; k++ {
		c[k] *= math.Exp(-s.Sigma * (t[n] - t[k]))
	}
}

func (s *l1Scheme) tabulate() {
	if len(s.t)/2 > maxTable/len(s.t) {
		return
	}
	s.table = make([][]float64, len(s.t))
	for n := 1; n < len(s.t); n++ {
		s.table[n] = make([]float64, n+1)
		s.fill(s.table[n])
	}
}

func (s *l1Scheme) start(u0 float64) stepper {
	r := &l1Stepper{l1Scheme: s, u: make([]float64, len(s.t))}
	r.u[0] = u0
	return r
}

type l1Stepper struct {
	*l1Scheme
	u, scratch []float64
}

func (r *l1Stepper) weights(n int) []float64 {
	if r.table != nil {
		return r.table[n]
	}
	if len(r.scratch) != n+1 {
		r.scratch = append(r.scratch, make([]float64, n+1-len(r.scratch))...)
		r.fill(r.scratch)
	}
	return r.scratch
}

func (r *l1Stepper) preview(n int, _ float64) (base, gain float64) {
	c := r.weights(n)
	gain = 1 / (c[n] - r.Mu)
	return -gain * floats.Dot(c[:n], r.u[:n]), gain
}

func (r *l1Stepper) advance(n int, f0, f1 float64) float64 {
	base, gain := r.preview(n, f0)
	r.u[n] = base + gain*f1
	return r.u[n]
}
