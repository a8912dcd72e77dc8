package helmholtz

import (
	"math"

	"github.com/oplab/oplab/solvers/helmholtz/internal/lobatto"
)

// phaseGoal is the phase error, in radians, that the default order keeps to.
const phaseGoal = 0.005

// chooseOrder resolves an order of zero, and estimates the phase error.
func (m *medium) chooseOrder() {
	free := m.order == 0
	if free {
		m.order = 2
	}
	for ; ; m.order++ {
		m.phaseError = m.dispersionError() + m.contrastError()
		if !free || m.phaseError <= phaseGoal || m.order == maxOrder {
			return
		}
	}
}

// dispersionError is the mean phase error of a wave that runs the length of the domain along an axis.
// At order n, the wave number k is off by a fraction (n!/(2n)!)²·(kh)^(2n) / (2n·(2n+1)), to leading order.
func (m *medium) dispersionError() float64 {
	h, n := max(m.dx, m.dz), float64(m.order)
	var sum float64
	for _, c := range m.speed {
		kh := m.omega * h / c
		power := kh
		for range m.order {
			power *= kh * kh
		}
		sum += power
	}
	ratio := math.Gamma(n+1) / math.Gamma(2*n+1)
	return ratio * ratio / (2 * n * (2*n + 1)) * sum / float64(len(m.speed)) * (max(m.width(), m.depth()) / h)
}

// contrastError is the phase error of a wave that crosses the sharpest change of speed twice.
// Between speeds a and b the mean of 1/c² is 1/(ab), and the element's quadrature gets it only nearly right.
func (m *medium) contrastError() float64 {
	a, b, sharpest := 1.0, 1.0, 0.0
	consider := func(c, d float64) {
		if math.Abs(c-d) > sharpest*c*d {
			a, b, sharpest = c, d, math.Abs(1/c-1/d)
		}
	}
	for row := 0; row < len(m.speed); row += m.cols {
		for i := row; i < row+m.cols; i++ {
			if i > row {
				consider(m.speed[i], m.speed[i-1])
			}
			if row > 0 {
				consider(m.speed[i], m.speed[i-m.cols])
			}
		}
	}
	if sharpest == 0 {
		return 0
	}
	e, ratio := lobatto.New(m.order), 0.0 // of the quadrature to the true mean
	for i, x := range e.Nodes {
		c := (1-x)*a + x*b
		ratio += e.Weights[i] * (a / c) * (b / c)
	}
	return math.Abs(ratio-1) * m.omega * max(m.dx, m.dz) / math.Sqrt(a*b)
}
