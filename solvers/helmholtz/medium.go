package helmholtz

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	maxOrder      = 8
	maxUnknowns   = 1 << 24 // their factors take over 10 GB
	maxAspect     = 1000    // between the two spacings
	minGridPoints = 3       // a wavelength, on the speed grid, when the order is left to us
	minPoints     = 4       // a wavelength, inner nodes included; below π no order carries a wave
)

// A medium is a checked Problem with its speed, and with every default resolved.
type medium struct {
	domain
	speed      []float64
	omega      float64
	order      int
	phaseError float64
}

// A domain is the speed grid: its numbers of nodes, and its spacings.
type domain struct {
	rows, cols int
	dz, dx     float64
}

func (d domain) width() float64 { return float64(d.cols-1) * d.dx }
func (d domain) depth() float64 { return float64(d.rows-1) * d.dz }

// contains allows for the rounding of a spacing such as 1270/63, typed to six digits.
func (d domain) contains(p Point) bool {
	const slack = 1 + 1e-5
	return p.X >= 0 && p.X <= slack*d.width() && p.Z >= 0 && p.Z <= slack*d.depth()
}

func (d domain) checkSource(p Point) error {
	if !d.contains(p) {
		return fmt.Errorf("helmholtz: the source at x = %g m, z = %g m is outside the domain; x must be from 0 to %.6g m, and the depth z from 0 to %.6g m",
			p.X, p.Z, d.width(), d.depth())
	}
	if p.Z == 0 {
		return fmt.Errorf("helmholtz: the source at x = %g m, z = 0 m is on the free surface, where it makes no sound; give it a depth, such as z = %.6g m", p.X, d.dz/2)
	}
	return nil
}

func newMedium(p Problem, speed mat.Matrix) (*medium, error) {
	if p.DepthSpacing == 0 {
		p.DepthSpacing = p.Spacing
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	if dense, ok := speed.(*mat.Dense); speed == nil || ok && dense == nil {
		return nil, errors.New("helmholtz: the speed is nil; pass a matrix of at least 2×2 nodes, in m/s")
	}
	m := &medium{domain: domain{dz: p.DepthSpacing, dx: p.Spacing}, omega: 2 * math.Pi * p.Frequency, order: p.Order}
	if m.rows, m.cols = speed.Dims(); m.rows < 2 || m.cols < 2 {
		return nil, fmt.Errorf("helmholtz: the speed grid is %d×%d; it needs at least 2×2 nodes", m.rows, m.cols)
	}
	if err := m.checkSize(); err != nil {
		return nil, err
	}
	m.speed = make([]float64, m.rows*m.cols)
	mat.NewDense(m.rows, m.cols, m.speed).Copy(speed)
	if i := slices.IndexFunc(m.speed, func(c float64) bool { return !positive(c) }); i >= 0 {
		return nil, fmt.Errorf("helmholtz: the speed at row %d, column %d (counted from 0) is %g m/s; every speed must be positive and finite", i/m.cols, i%m.cols, m.speed[i])
	}
	if err := checkResolution(p, slices.Min(m.speed)); err != nil {
		return nil, err
	}
	m.chooseOrder()
	return m, m.checkSize()
}

func positive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

func (p Problem) check() error {
	switch {
	case !positive(p.Spacing):
		return fmt.Errorf("helmholtz: the spacing is %g m; it must be positive and finite", p.Spacing)
	case !(p.DepthSpacing >= p.Spacing/maxAspect && p.DepthSpacing/maxAspect <= p.Spacing):
		return fmt.Errorf("helmholtz: the depth spacing is %g m; it must be within a factor of %d of the spacing, %g m, or 0 to equal it", p.DepthSpacing, maxAspect, p.Spacing)
	case !positive(p.Frequency):
		return fmt.Errorf("helmholtz: the frequency is %g Hz; it must be positive and finite", p.Frequency)
	case p.Order < 0 || p.Order > maxOrder:
		return fmt.Errorf("helmholtz: the order is %d; it must be from 1 to %d, or 0 to suit the medium", p.Order, maxOrder)
	}
	return nil
}

func (m *medium) checkSize() error {
	order := float64(max(m.order, 1))
	if n := float64(m.rows-1) * order * (float64(m.cols-1)*order + 1); n > maxUnknowns {
		return fmt.Errorf("helmholtz: a %d×%d grid at order %g has %.0f unknowns, and the limit is %d; use a coarser grid or a lower order",
			m.rows, m.cols, order, n, maxUnknowns)
	}
	return nil
}

// checkResolution refuses a grid that is too coarse for the shortest wave.
func checkResolution(p Problem, slowest float64) error {
	spacing, wavelength := max(p.Spacing, p.DepthSpacing), slowest/p.Frequency
	cells := wavelength / spacing
	points, needed, where := cells, float64(minGridPoints), "on the grid"
	if p.Order > 0 {
		points, needed, where = cells*float64(p.Order), minPoints, fmt.Sprintf("at order %d", p.Order)
	}
	if points >= needed*(1-1e-12) {
		return nil
	}
	advice := fmt.Sprintf("use a frequency below %.3g Hz or a spacing below %.3g m", p.Frequency*points/needed, spacing*points/needed)
	if order := math.Ceil(2 * minPoints / cells); order <= maxOrder {
		advice += fmt.Sprintf(", or set the order to %g or more", order)
	} else {
		advice += ", and check that the speed is in m/s"
	}
	return fmt.Errorf("helmholtz: too few points a wavelength: %.3g %s, and at least %g are needed (the slowest speed, %g m/s, has a wavelength of %.3g m at %g Hz, and the spacing is %g m); %s",
		points, where, needed, slowest, wavelength, p.Frequency, spacing, advice)
}
