package fractional

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Method is a way to step an equation in time. The zero value is [Exact].
type Method int

const (
	// Exact integrates the forcing against the equation's memory kernel, written
	// as a sum of exponentials. For forcing that is linear between nodes, or
	// made of pulses, it is right to about 1e-11 of the solution's size on any
	// mesh. N steps cost O(N).
	Exact Method = iota
	// L1 is the classical implicit scheme, which takes e^(σt)·u as linear between
	// nodes. It needs σ·step well below 1. N steps cost O(N²).
	L1
	// CorrectedL1 adds one starting weight to L1, which makes it exact for t^α,
	// the leading term of most solutions. N steps cost O(N²).
	CorrectedL1
)

var methodNames = []string{Exact: "exact", L1: "l1", CorrectedL1: "corrected-l1"}

// Order returns the p for which the largest error over the nodes falls as
// N^(−p) on Graded(end, N, power), when the forcing is smooth and the solution
// starts like t^α:
//
//	Exact        2, from sampling the forcing
//	L1           min(power·α, 2 − α)
//	CorrectedL1  min(2·power·α, 2 − α)
//
// With a nonlinear right-hand side, Exact has order min(2·power·α, 2).
func (m Method) Order(alpha, power float64) float64 {
	switch m {
	case Exact:
		return 2
	case L1:
		return min(power*alpha, 2-alpha)
	case CorrectedL1:
		return min(2*power*alpha, 2-alpha)
	}
	return math.NaN()
}

// String returns "exact", "l1" or "corrected-l1".
func (m Method) String() string {
	if m.check() != nil {
		return fmt.Sprintf("Method(%d)", int(m))
	}
	return methodNames[m]
}

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), m.check() }

// UnmarshalText sets the method from its name.
func (m *Method) UnmarshalText(text []byte) error {
	i := slices.Index(methodNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("there is no method %q; choose from %s", text, strings.Join(methodNames, ", "))
	}
	*m = Method(i)
	return nil
}

func (m Method) check() error {
	if m < 0 || int(m) >= len(methodNames) {
		return fmt.Errorf("there is no method %d; choose Exact, L1 or CorrectedL1", int(m))
	}
	return nil
}
