package randfield

import (
	"cmp"
	"context"
	"fmt"
	"math"
)

// Matern is the stationary Gaussian field with mean 0 and covariance
//
//	σ²·2^(1−ν)/Γ(ν)·r^ν·K_ν(r),   r = √(2ν)·d/λ,
//
// at distance d, on a grid of one or two axes. ν = ½ gives σ²·e^(−d/λ), and as ν
// grows the covariance tends to σ²·e^(−d²/2λ²). Samples are flat, with the last
// axis running fastest.
type Matern struct {
	Nu    float64 `zero:"1"` // the smoothness ν > 0; zero means 1
	Sigma float64 `zero:"1"` // the standard deviation σ; zero means 1

	Length  float64    `zero:"0.1"` // the correlation length λ; zero means 0.1
	Lengths [2]float64 // λ for each axis, in the order of the shape; zero means Length

	// Spacing is the distance between neighbouring points. Zero means 1/n along
	// an axis of n points, so that λ is a fraction of that side.
	Spacing float64

	Scaling Scaling // zero means Sqrt2Nu
}

// A Scaling is a convention for the Matérn argument r. Both are in common use.
type Scaling int

const (
	// Sqrt2Nu is r = √(2ν)·d/λ, as in Rasmussen and Williams.
	Sqrt2Nu Scaling = iota
	// TwoSqrtNu is r = 2√ν·d/λ, as in Handcock and Wallis. It equals Sqrt2Nu with
	// a length of λ/√2.
	TwoSqrtNu
)

// Sample returns samples 0 to n−1 of the seed, on a grid of the given shape.
func (m Matern) Sample(ctx context.Context, seed uint64, n int, shape ...int) ([][]float64, error) {
	s, err := m.Prepare(shape...)
	if err != nil {
		return nil, err
	}
	return s.Sample(ctx, seed, n)
}

// Prepare returns a sampler for a grid of the given shape, by circulant
// embedding. Its covariance is the formula's to 1e-7·σ², and a draw of P points
// costs O(P log P). The cost grows when λ nears the size of the grid.
func (m Matern) Prepare(shape ...int) (*Sampler, error) {
	g, err := m.on(shape)
	if err != nil {
		return nil, err
	}
	c, err := embed(g)
	if err != nil {
		return nil, err
	}
	return &Sampler{draw: c.draw}, nil
}

// Expand returns the field's Karhunen–Loève expansion on a grid of at most
// 4,096 points, largest variance first. The modes have a mean square of 1, so
// the variances add up to σ². For P points it costs O(P³).
func (m Matern) Expand(shape ...int) (Expansion, error) {
	g, err := m.on(shape)
	if err != nil {
		return Expansion{}, err
	}
	rows, columns := g.shape[0], g.shape[1]
	if err := checkDense(rows * columns); err != nil {
		return Expansion{}, err
	}
	byLag, weights := make([]float64, rows*columns), make([]float64, rows*columns)
	for p := range byLag {
		byLag[p], weights[p] = g.covariance(p/columns, p%columns), 1/float64(len(weights))
	}
	gap := func(a, b int) int { return max(a-b, b-a) }
	return decompose(weights, func(p, q int) float64 {
		return byLag[gap(p/columns, q/columns)*columns+gap(p%columns, q%columns)]
	})
}

// Covariance returns the covariance of two points that lie the given distance
// apart along each axis. It is NaN for settings that Prepare refuses, and for
// more than two axes.
func (m Matern) Covariance(distance ...float64) float64 {
	m, err := m.resolved()
	if err != nil || len(distance) > len(m.Lengths) {
		return math.NaN()
	}
	r := 0.0
	for axis, d := range distance {
		r = math.Hypot(r, d*m.rate(axis))
	}
	return m.Sigma * m.Sigma * maternCorrelation(m.Nu, r)
}

func (m Matern) resolved() (Matern, error) {
	err := cmp.Or(
		resolve(setting{"Nu", &m.Nu, 1}, setting{"Sigma", &m.Sigma, 1}, setting{"Length", &m.Length, 0.1}),
		resolve(setting{"Lengths[0]", &m.Lengths[0], m.Length}, setting{"Lengths[1]", &m.Lengths[1], m.Length}))
	if err == nil && m.Scaling != Sqrt2Nu && m.Scaling != TwoSqrtNu {
		err = fmt.Errorf("there is no scaling %d; choose Sqrt2Nu or TwoSqrtNu", m.Scaling)
	}
	return m, err
}

// rate returns r/d along an axis.
func (m Matern) rate(axis int) float64 {
	if m.Scaling == TwoSqrtNu {
		return 2 * math.Sqrt(m.Nu) / m.Lengths[axis]
	}
	return math.Sqrt(2*m.Nu) / m.Lengths[axis]
}

// on places the field on a grid. A grid of one axis becomes a single row.
func (m Matern) on(shape []int) (stationary, error) {
	m, err := m.resolved()
	if err = cmp.Or(err, checkShape(shape)); err != nil {
		return stationary{}, err
	}
	g := stationary{shape: [2]int{1, 1}}
	var steps [2]float64
	for axis, n := range shape {
		spacing := m.Spacing
		if err := resolve(setting{"Spacing", &spacing, 1 / float64(n)}); err != nil {
			return stationary{}, err
		}
		place := axis + 2 - len(shape)
		g.shape[place], steps[place] = n, spacing*m.rate(axis)
	}
	g.covariance = func(i, j int) float64 {
		return m.Sigma * m.Sigma * maternCorrelation(m.Nu, math.Hypot(float64(i)*steps[0], float64(j)*steps[1]))
	}
	return g, nil
}

func checkShape(shape []int) error {
	if len(shape) < 1 || len(shape) > 2 {
		return fmt.Errorf("the shape %v has %d axes; give 1 or 2 sizes", shape, len(shape))
	}
	points := 1
	for _, n := range shape {
		if n < 1 || n > maxEmbedding/4/points {
			return fmt.Errorf("the shape is %v; it must hold from 1 to %d points", shape, maxEmbedding/4)
		}
		points *= n
	}
	return nil
}
